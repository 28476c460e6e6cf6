"""Start again when a run seems to have gone wrong, as Kolkman (2015) proposes in closing."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from monoopt.active import State, create
from monoopt.active.strategies import find_function
from monoopt.errors import MonooptError
from monoopt.model.types import Level, Levels, Table
from monoopt.model.values import whole_number


class AskAndTell(Protocol):
    """The least that a learner must offer."""

    def ask(self) -> int | None: ...

    def tell(self, row: int, label: Level) -> object: ...

    def predict(self) -> ArrayLike: ...


def unconfirmed(state: State, patience: int, share: float) -> bool:
    """After ``patience`` further answers, one answer that none contradicts still bounds many rows alone."""
    old = len(state.answers) - patience
    if old <= 0:
        return False
    order = state.order
    points = order.point_of_row[state.rows]
    alone = np.zeros((len(points), order.n_points), dtype=bool)
    for side, steps in (order.above, state.lows), (order.below, state.n_levels - 1 - state.highs):
        excluded = np.array([side(point) for point in points]) * steps[:, None]
        alone |= excluded > np.partition(excluded, -2, axis=0)[-2]
    suspects = np.flatnonzero(alone[:old] @ order.rows_per_point >= share * state.n_rows)
    return any(not state.contradicted_by(state.answers[index]) for index in suspects)


def contradiction(state: State) -> bool:
    """The latest answer contradicts an earlier one."""
    return bool(state.contradicted_by(state.answers[-1]))


CONDITIONS = {"unconfirmed": unconfirmed, "contradiction": contradiction}


class RestartingLearner:
    """Wrap a learner, and replace it with one that has no answers when the run seems to have gone wrong.

    The idea is from the closing pages of Kolkman (2015); the conditions are monoopt's own. Whatever is not
    listed here, such as ``predict`` and ``intervals``, is that of the current learner.

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    levels : Levels
        The scale, from lowest to highest.
    base : str or callable
        A name that `monoopt.active.create` takes, or a function ``f(X, levels, seed=..., **options)`` that
        returns an object with ``ask``, ``tell`` and ``predict``.
    when : {"unconfirmed", "contradiction"} or callable
        The condition, which is tried after each answer. "unconfirmed" holds when, ``patience`` answers after
        it was given, one answer alone still bounds at least ``share`` of the rows. "contradiction" holds
        when the latest answer contradicts an earlier one. A function gets the `State` of the answers since
        the last restart.
    patience : int
        See ``when``.
    share : float
        See ``when``.
    max_restarts : int
        After so many restarts the learner carries on.
    ask_again : bool
        Whether a new learner may ask about the rows of the earlier ones. If not, it needs ``skip``.
    seed : int
        The seed of the first learner. Each later one gets the next number.
    **options
        Passed on to ``base``.

    Attributes
    ----------
    restarts : int
        How often it has started again.

    Examples
    --------
    >>> learner = RestartingLearner([[x] for x in range(9)], ["low", "high"], patience=2)
    >>> for label in ["high", "low", "low"]:  # the first answer is never confirmed
    ...     learner.tell(learner.ask(), label)
    >>> learner.restarts, learner.answers
    (1, ())
    """

    def __init__(
        self,
        X: Table,
        levels: Levels,
        *,
        base: str | Callable[..., AskAndTell] = "smal",
        when: str | Callable[[State], bool] = "unconfirmed",
        patience: int = 4,
        share: float = 0.2,
        max_restarts: int = 2,
        ask_again: bool = True,
        seed: int = 0,
        **options: object,
    ) -> None:
        self._condition = find_function(when, "restart condition", CONDITIONS)
        if not isinstance(share, int | float) or not 0 < share <= 1:
            raise MonooptError(f"share must be above 0 and at most 1, not {share!r}.")
        if not isinstance(ask_again, bool):
            raise MonooptError(f"ask_again must be True or False, not {ask_again!r}.")
        patience = whole_number(patience, "patience", least=1)
        if self._condition is unconfirmed:
            self._condition = partial(unconfirmed, patience=patience, share=share)
        self._max_restarts = whole_number(max_restarts, "max_restarts", least=0)
        self._ask_again, self._seed, levels = ask_again, whole_number(seed, "seed", least=0), list(levels)
        self._make = partial(base if callable(base) else partial(create, base), X, levels, **options)
        self._learner: Any = self._make(seed=seed)
        if not ask_again and not hasattr(self._learner, "skip"):
            raise MonooptError("Without ask_again, the base learner needs a method skip(row). Add one.")
        # Holds the answers since the last restart as a State, which the wrapped learner need not have.
        directions = {key: options[key] for key in ("decreasing", "segments") if key in options}
        self._attempt = create("random", X, levels, as_is=True, **directions)
        self._closed: list[int] = []
        self.restarts = 0

    def ask(self) -> int | None:
        """Return the position of the row to ask about next, or None when nothing is left to ask."""
        return self._learner.ask()

    def tell(self, row: int, label: Level) -> None:
        """Record an answer, and start again if the condition then holds.

        Parameters
        ----------
        row : int
            The row's position, from 0.
        label : Level
            The expert's answer.
        """
        self._attempt.tell(row, label)
        if not self._ask_again:
            self._closed.append(row)
        if self.restarts < self._max_restarts and self._condition(self._attempt.state):
            self._restart()
            return
        try:
            self._learner.tell(row, label)
        except MonooptError:
            self._attempt.undo()
            raise

    def skip(self, row: int) -> None:
        """Never ask about a row, not after a restart either.

        Parameters
        ----------
        row : int
            The row's position, from 0.
        """
        self._learner.skip(row)
        self._closed.append(row)

    def _restart(self) -> None:
        self.restarts += 1
        self._attempt = create("random", self._attempt.pool, self._attempt.levels, as_is=True)
        self._learner = self._make(seed=self._seed + self.restarts)
        for row in self._closed:
            self._learner.skip(row)

    def __getattr__(self, name: str) -> Any:
        # These would change the wrapped learner's answers and not the ones that the condition reads.
        if name.startswith("_") or name in ("undo", "retract"):
            raise AttributeError(f"A RestartingLearner has no {name!r}.")
        return getattr(self._learner, name)
