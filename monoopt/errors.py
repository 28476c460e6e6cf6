"""What monoopt raises and warns about."""

from collections.abc import Iterable


class MonooptError(Exception):
    """Bad input, or a request that cannot be served. The message names the cause and the way out."""


class InfeasibleError(MonooptError):
    """No monotone labeling meets the rules. ``rules`` clash, and the clash needs every one of them."""

    def __init__(self, message: str, rules: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.rules = tuple(rules)


class LimitError(MonooptError):
    """The request is past one of the stated size limits."""


class TimeLimitError(MonooptError):
    """The time ran out before any monotone labeling was found."""


class SolverError(MonooptError):
    """A solver failed, or its answer did not pass the checks."""


class CertificateError(MonooptError):
    """A certificate does not prove what it claims."""


class MonooptWarning(UserWarning):
    """The input was usable, but deserves a second look."""
