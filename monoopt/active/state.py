"""The answers so far, and what the solver layer makes of them."""

import copy
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from monoopt.active.events import Answer
from monoopt.active.gains import Gains
from monoopt.active.pool import Pool
from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.problem import Problem

Value = TypeVar("Value")


class Relabeler:
    """A learner's way to the solver layer: its loss, its solver, and how many functions it will list."""

    def __init__(
        self, pool: Pool, n_levels: int, loss: Any = "l1", solver: str = "auto", max_functions: int = 1000
    ) -> None:
        self.pool, self.n_levels, self.solver, self.max_functions = pool, n_levels, solver, max_functions
        self.loss = loss
        self.sampled = False

    @cached_property
    def loss_matrix(self) -> Ints:
        matrix = Problem([[0]], [0], self.loss, levels=range(self.n_levels)).loss_matrix
        assert matrix is not None
        return matrix

    @cached_property
    def settings(self) -> tuple[bytes, str, int]:
        """Learners with equal settings get equal results from equal answers."""
        return self.loss_matrix.tobytes(), self.solver, self.max_functions

    def check(self) -> None:
        """Refuse a bad loss or solver now, and not after the first answer."""
        problem = Problem([[0]], costs=self.loss_matrix[:1])
        if self.solver != "auto":
            problem.intervals(solver=self.solver)

    def note_sample(self, what: str) -> None:
        if not self.sampled:
            message = f"There are too many {what} to list, so the learner uses a seeded sample of them."
            warnings.warn(message, MonooptWarning, stacklevel=2)
        self.sampled = True


class State:
    """What a score, a repair condition or a repair strategy may read. Labels here are ranks, from 0.

    Equal rows share one *answered point*, whose answers add up as votes. A *function* gives a rank to each
    answered point, in the order of ``problem``'s rows. A learner makes its states; read ``learner.state``.

    Attributes
    ----------
    n_rows, n_levels : int
        The sizes of the pool and of the scale.
    answers : tuple of Answer
        The answers that count, oldest first.
    rows, lows, highs : array of int
        The row of each answer, and the lowest and the highest rank that it allows.
    askable : array of bool
        For each row, whether it may be asked about.
    pending : sequence of int
        The rows already chosen for this batch.
    """

    def __init__(self, relabeler: Relabeler, answers: tuple[Answer, ...], seed: int) -> None:
        self._relabeler, self._pool, self._seed = relabeler, relabeler.pool, seed
        self.order = self._pool.order
        self.n_rows, self.n_levels = self.order.n_rows, relabeler.n_levels
        self.answers = answers
        table = np.array([(each.row, *each.ranks, each.certain) for each in answers], np.int64).reshape(-1, 4)
        self.rows, self.lows, self.highs, certain = _read_only(table).T
        self._certain = certain > 0
        self._memo = self._pool.memo(table)
        self.askable: Bools = np.bincount(self.rows, minlength=self.n_rows) == 0
        self.pending: Sequence[int] = ()  # the rows already chosen for this batch

    @property
    def points(self) -> Ints:
        """Internal: the answered points of ``order``, rising."""
        return self._once("points", lambda: np.unique(self.order.point_of_row[self.rows]).astype(np.int64))

    @property
    def point_rows(self) -> Ints:
        """One row for each answered point."""
        return self._pool.row_of_bit[self._pool.first_bit[self.points]]

    def _once(self, key: Any, find: Callable[[], Value]) -> Value:
        if key not in self._memo:
            self._memo[key] = find()
        return self._memo[key]

    def _solved(self, key: Any, solve: Callable[[], Value]) -> Value:
        return self._once((key, self.n_levels, self._relabeler.settings), solve)

    def choosing(self, askable: Bools, pending: Sequence[int]) -> "State":
        """Internal: a copy for choosing one question. It shares what has been worked out."""
        state = copy.copy(self)
        state.askable, state.pending = _read_only(askable), pending
        vars(state).pop("rng", None)
        return state

    @cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers for this question. They follow from the learner's seed."""
        return np.random.default_rng([self._seed, len(self.answers), int(self.askable.sum())])

    @cached_property
    def before(self) -> "State":
        """The state without the latest answer."""
        return State(self._relabeler, self.answers[:-1], self._seed)

    @property
    def problem(self) -> Problem:
        """The relabeling of the answered points. A range costs as much as the cheapest label in it."""
        return self._solved("problem", self._relabeling)

    def _relabeling(self) -> Problem:
        lower, upper = (
            bound[self.point_rows] if self._certain.any() else None for bound in self.certain_intervals
        )
        return Problem(
            self.order.take(self.point_rows), costs=self._costs(), lower=lower, upper=upper, as_is=True
        )

    def _costs(self) -> Ints:
        loss = self._relabeler.loss_matrix
        per_answer = loss[self.lows]
        for index in (self.lows < self.highs).nonzero()[0]:
            per_answer[index] = loss[self.lows[index] : self.highs[index] + 1].min(axis=0)
        costs = np.zeros((len(self.points), self.n_levels), dtype=np.int64)
        np.add.at(costs, self.points.searchsorted(self.order.point_of_row[self.rows]), per_answer)
        return costs

    @property
    def extremes(self) -> Ints:
        """Two functions: the lowest and the highest optimum."""
        if not self.answers:
            return np.zeros((2, 0), dtype=np.int64)
        solver = self._relabeler.solver
        return self._solved("extremes", lambda: _read_only(np.array(self.problem.intervals(solver=solver))))

    def functions(self, within: int = 0) -> tuple[Ints, Floats]:
        """The functions with a loss up to optimum + ``within``, and by how much each exceeds the optimum.

        Where there are more than the learner's ``max_functions``, they are a seeded sample.

        Parameters
        ----------
        within : int
            The greatest excess over the optimum.

        Returns
        -------
        functions : array of int
            A line for each function, and a column for each answered point.
        excess : array of float
            One for each function.
        """
        if not self.answers:
            return np.zeros((1, 0), dtype=np.int64), np.zeros(1)
        limit, solver, seed = self._relabeler.max_functions, self._relabeler.solver, self._seed
        found = self._solved(
            ("functions", within, seed),
            lambda: self.problem.functions(within=within, limit=limit, seed=seed, solver=solver),
        )
        if not found.complete:
            self._relabeler.note_sample("near-optimal functions" if within else "optima")
        return _read_only(found.ranks), _read_only(found.excess)

    @property
    def intervals(self) -> tuple[Ints, Ints]:
        """For each row, the bounds that the lowest and the highest optimum put on it."""
        return self._solved("intervals", lambda: self._spread(self.points, *self.extremes))

    @property
    def trusted_intervals(self) -> tuple[Ints, Ints]:
        """Internal: each row's bounds from the answers as they were given. These may cross."""
        points = self.order.point_of_row[self.rows]
        return self._once(("trusted", self.n_levels), lambda: self._spread(points, self.lows, self.highs))

    @property
    def certain_intervals(self) -> tuple[Ints, Ints]:
        """Internal: each row's bounds from the certain answers."""
        rows, lows, highs = (column[self._certain] for column in (self.rows, self.lows, self.highs))
        points = self.order.point_of_row[rows]
        return self._once(("certain", self.n_levels), lambda: self._spread(points, lows, highs))

    def _spread(self, points: Ints, lows: Ints, highs: Ints) -> tuple[Ints, Ints]:
        """For each row, the greatest of the ``lows`` below it and the least of the ``highs`` above it."""
        floors: Ints = np.zeros(self.order.n_points, dtype=np.int64)
        ceilings: Ints = np.full(self.order.n_points, self.n_levels - 1, dtype=np.int64)
        np.maximum.at(floors, points, lows)
        np.minimum.at(ceilings, points, highs)
        point_of_row = self.order.point_of_row
        if len(points):
            floors, ceilings = self.order.max_below(floors), self.order.min_above(ceilings)
        lowest, highest = _read_only(np.array([floors[point_of_row], ceilings[point_of_row]], dtype=np.int64))
        return lowest, highest

    def gains(
        self, functions: ArrayLike, weights: ArrayLike | None = None, *, leaders_only: bool = False
    ) -> Floats:
        """For each askable row, the fewest labels that an answer excludes, summed over the functions.

        Parameters
        ----------
        functions : array of int
            A line for each function, as from `extremes` or `functions`.
        weights : array of float, optional
            One for each function, 0 or more. By default all are 1.
        leaders_only : bool
            Let rows that cannot come first get 0, which saves time on large pools.

        Returns
        -------
        array of float
            One for each row; 0 for those that are not askable.
        """
        functions = np.asarray(functions)
        weights = np.ones(len(functions)) if weights is None else np.array(weights, dtype=np.float64)
        if functions.shape != (len(weights), len(self.points)) or not (weights >= 0).all():
            raise MonooptError(
                f"gains() takes functions with one rank for each of the {len(self.points)} answered points, "
                "and one weight, 0 or more, for each function. Use `extremes` or `functions()`."
            )
        return self.gains_between(functions, functions, weights, leaders_only)

    def gains_between(self, lows: Ints, highs: Ints, weights: Floats, leaders_only: bool = False) -> Floats:
        """Internal: `gains`, for functions that leave each answered point a range."""
        gains = Gains(self._pool, self.points, lows, highs, weights, self.n_levels)
        candidates = self._pool.points_of(self.askable)
        pending = self.order.point_of_row[list(self.pending)]
        per_point = np.zeros(self.order.n_points)
        per_point[candidates] = (gains.of_leaders if leaders_only else gains.of)(candidates, pending)
        return per_point[self.order.point_of_row] * self.askable

    def count(self, among: Bools, at: Bools) -> tuple[Ints, Ints]:
        """For each row of the mask ``at``, the numbers of rows of ``among`` below it and above it.

        As in `gains`, rows do not count where the same answer about a ``pending`` row would decide them.

        Parameters
        ----------
        among, at : array of bool
            One for each row.

        Returns
        -------
        below, above : array of int
            One for each row; 0 outside ``at``.
        """
        return self._pool.count(among, at, self.order.point_of_row[list(self.pending)])

    @property
    def boundary(self) -> tuple[Bools, Bools]:
        """The askable rows below a minimal answered point, and those above a maximal one."""
        below, above = self._once("boundary", lambda: self._pool.beyond_extremes(self.points))
        return below & self.askable, above & self.askable

    def contradicted_by(self, answer: Answer) -> tuple[Answer, ...]:
        """Internal: the answers that no monotone function can meet together with this one, oldest first."""
        point, answered = self.order.point_of_row[answer.row], self.order.point_of_row[self.rows]
        below, above = self.order.below(point)[answered], self.order.above(point)[answered]
        low, high = answer.ranks
        clashes = below & (self.lows > high) | above & (self.highs < low)
        return tuple(self.answers[index] for index in clashes.nonzero()[0])


def _read_only(array: Array) -> Array:
    """A part of a user's own must not alter what later questions, and other learners, rely on."""
    array.setflags(write=False)
    return array
