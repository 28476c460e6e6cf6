"""Learners by name."""

import inspect
import pkgutil

from monoopt.active.learner import Learner
from monoopt.errors import MonooptError
from monoopt.model.types import Levels, Table

# Imported on demand, so that nobody pays for the kernels of a learner that they do not use.
LEARNERS = {
    "random": "monoopt.active.smal:RandomLearner",
    "mal": "monoopt.active.mal:Mal",
    "expected": "monoopt.active.mal:ExpectedInference",
    "smal": "monoopt.active.smal:Smal",
    "smal+": "monoopt.active.smal:SmalPlus",
    "bayes": "monoopt.active.bayes:BayesLearner",
}


def create(name: str, X: Table, levels: Levels, **options: object) -> Learner:
    """Make a learner, which labels all rows from an expert's answers about a few.

    Parameters
    ----------
    name : str
        "bayes" suits a person, who errs. "mal" trusts every answer and "smal" relabels wrong ones (both
        Barile and Feelders, 2012). "smal+" adds repair questions (Kolkman, 2015). "expected" and "random"
        are for comparison.
    X : Table
        The rows to be labelled.
    levels : Levels
        The whole scale, from the lowest level to the highest.
    **options
        Every learner takes those of `Learner`: ``decreasing``, ``segments``, ``missing``, ``seed`` and
        ``known``. docs/bayes.md and docs/learners.md list the options of each.

    Returns
    -------
    Learner
        It has no answers yet, other than the known labels.

    Examples
    --------
    >>> learner = create("smal", [[1], [2], [3]], levels=["low", "high"])
    >>> learner.ask()
    1
    >>> learner.tell(1, "high")
    ()
    >>> learner.predict().tolist()
    ['low', 'high', 'high']
    """
    if not isinstance(name, str) or name not in LEARNERS:
        raise MonooptError(f"There is no learner {name!r}. Choose from: {', '.join(LEARNERS)}.")
    kind = pkgutil.resolve_name(LEARNERS[name])
    accepted = _options_of(kind)
    for option in options:
        if option not in accepted:
            raise MonooptError(
                f"The learner {name!r} has no option {option!r}. It takes: {', '.join(accepted)}."
            )
    return kind(X, levels, **options)


def _options_of(kind: type) -> list[str]:
    """The keyword-only arguments of the class and, where it passes ``**options`` on, of its bases."""
    names: list[str] = []
    for base in kind.__mro__:
        parameters = inspect.signature(base).parameters.values()
        names += [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.name not in names]
        if not any(p.kind is p.VAR_KEYWORD for p in parameters):
            break
    return names
