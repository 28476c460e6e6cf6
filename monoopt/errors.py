"""What monoopt raises and warns about."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Clash(NamedTuple):
    rows: tuple[int, int]
    rules: tuple[str, str]
    text: str


class MonooptError(Exception):
    """Bad input, or a request that cannot be served. The message names the cause and the way out."""


class InfeasibleError(MonooptError):
    """No monotone labeling meets the rules.

    Attributes
    ----------
    rules : tuple of str
        Rules that clash. The clash needs every one of them.
    clashes : tuple of Clash
        The clashes among pins, bounds, caps and decisions. Each has its two `rows` by position, its two
        `rules`, and a `text` that ends with the ways out.
    """

    def __init__(self, message: str, rules: Iterable[str] = (), clashes: Iterable[Clash] = ()) -> None:
        super().__init__(message)
        self.rules, self.clashes = tuple(rules), tuple(clashes)


class LimitError(MonooptError):
    """The request is past one of the stated size limits."""


class TimeLimitError(MonooptError):
    """The time ran out before any monotone labeling was found."""


class SolverError(MonooptError):
    """A solver failed, or its answer did not pass the checks."""


class CertificateError(MonooptError):
    """A certificate does not prove what it claims."""


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped an integer program that had found labels. They are in ``result``, with a bound."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


class MonooptWarning(UserWarning):
    """The input was usable, but deserves a second look."""
