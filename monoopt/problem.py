"""The front door: state a problem, then ask it questions.

Solvers and analyses are imported where they are used, so that checking a certificate loads none of them.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from monoopt.arrays import Array, Bools, Ints
from monoopt.model.result import Result
from monoopt.model.rows import Rows
from monoopt.model.stated_order import state_order
from monoopt.model.statement import revised, state_problem
from monoopt.model.summary import describe, headline
from monoopt.model.types import PerRow
from monoopt.model.values import listed

if TYPE_CHECKING:
    import pandas as pd

    from monoopt.optima.enumeration import Functions
    from monoopt.optima.frequencies import Frequencies
    from monoopt.optima.subset import Subset
    from monoopt.order.base import Order
    from monoopt.review.conflicts import Violations
    from monoopt.solvers.crosscheck import Crosscheck
    from monoopt.solvers.instance import Instance
    from monoopt.solvers.integer.pulp_model import PulpModel


class Problem:
    """The cheapest labels that never fall as the criteria rise.

    ``X`` is an array or DataFrame of criteria, or a networkx.DiGraph in which a -> b means a <= b. For a
    graph, per-row inputs are mappings from node, and outputs follow ``list(X)``. See docs/modelling.md.

    >>> problem = Problem([1, 2, 3], ["high", "low", "low"], levels=["low", "high"], pins=[1, 0, 0])
    >>> problem.solve().labels.tolist()
    ['high', 'high', 'high']
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        loss: Any = "l1",
        weights: Any = None,
        levels: Iterable[Any] | None = None,
        decreasing: Any = (),
        lower: Any = None,
        upper: Any = None,
        constraints: Any = (),
        *,
        pins: Any = None,
        max_up: int | None = None,
        max_down: int | None = None,
        segments: Any = (),
        unlabelled: str = "refuse",
        costs: Any = None,
        votes: Any = None,
        then: Any = (),
        ids: Any = None,
        missing: Any = None,
        exempt: Any = None,
        exceptions: str = "none",
        previous: Any = None,
        decisions: Any = None,
    ) -> None:
        order = state_order(X, decreasing, segments, ids, missing)
        self._built_order = X if getattr(X, "stated", None) is order else None
        self._statement = statement = state_problem(
            order,
            Rows(X, order.n_rows, y, ids),
            y=y,
            levels=levels,
            unlabelled=unlabelled,
            loss=loss,
            then=then,
            costs=costs,
            votes=votes,
            weights=weights,
            constraints=(constraints := tuple(listed(constraints))),
            previous=previous,
            decisions=decisions,
            lower=lower,
            upper=upper,
            pins=pins,
            max_up=max_up,
            max_down=max_down,
            exempt=exempt,
            exceptions=exceptions,
        )
        self.n_rows, self.scale, self.levels = statement.n_rows, statement.scale, statement.scale.levels
        self.observed, self.constraints = statement.observed, constraints
        self.loss_matrix = statement.losses[0].matrix if costs is None else None

    def __repr__(self) -> str:
        return f"Problem({headline(self._statement)})"

    def __getstate__(self) -> dict[str, Any]:
        """What was derived from the statement is derived again."""
        return {name: value for name, value in vars(self).items() if name != "_instance"}

    def _revised(self, previous: PerRow | None = None, decisions: Any = None) -> Problem:
        """This problem with other previous labels or decisions. It shares an order that is already built."""
        other = copy.copy(self)
        other._statement = revised(self._statement, previous, decisions)
        other._built_order = self.order if "_instance" in vars(self) else self._built_order
        return other

    @cached_property
    def _instance(self) -> Instance:
        from monoopt.solvers.instance import Instance

        return Instance(self._statement, self._built_order)

    @property
    def order(self) -> Order:
        return self._instance.order

    @property
    def weights(self) -> Array:
        return self._statement.weights.values()

    def row_name(self, row: int) -> str:
        """What messages call the row at this position."""
        return self._statement.rows.name(row)

    def describe(self) -> dict[str, str]:
        """The settings in words, with costs and caps in level names."""
        return describe(self._statement)

    def check(self) -> Violations:
        """Count the comparable and the violating pairs, without listing them."""
        from monoopt.review.advice import warn_fully
        from monoopt.review.conflicts import count_violations

        warn_fully(self._statement)
        return count_violations(self._instance)

    def conflicts(self, row: int) -> Ints:
        """The positions of all the rows whose labels conflict with this row's."""
        from monoopt.review.conflicts import list_conflicts

        return list_conflicts(self._instance, row)

    def solve(self, solver: str = "auto", pick: str = "closest", time_limit: float | None = None) -> Result:
        """One optimum: the closest to the observed labels and then the lowest, the lowest, or the highest."""
        from monoopt.review.advice import warn_quickly
        from monoopt.solvers import unlabelled
        from monoopt.solvers.solve import solve

        warn_quickly(self._statement)
        result, statement = solve(self._instance, solver, pick, time_limit), self._statement
        if (
            statement.observed.min() >= 0
            or statement.unlabelled in ("refuse", "skip")
            or statement.constraints
        ):
            return result
        if statement.unlabelled == "infer":
            unlabelled.warn_of_room(self._instance, result)
            return result
        from monoopt.prediction.fitting import predicted_ranks

        return unlabelled.nearest_to(self._instance, result, predicted_ranks(self._instance, result))

    def crosscheck(self, solvers: Iterable[str] | None = None, pick: str = "closest") -> Crosscheck:
        """Solve with the named solvers, or with all that suit the size, and compare losses and labels."""
        from monoopt.solvers.crosscheck import crosscheck

        return crosscheck(self._instance, solvers, pick)

    def intervals(self, solver: str = "auto") -> tuple[Any, Any]:
        """The lowest and the highest optimum.

        >>> [labels.tolist() for labels in Problem([1, 2], [1, 0]).intervals()]
        [[0, 0], [1, 1]]
        """
        from monoopt.optima.intervals import intervals

        return intervals(self._instance, solver)

    def optimal_labels(self, solver: str = "auto") -> Bools:
        """For each row and level: does some optimum give the row that level?

        >>> Problem([1, 2], [2, 0], "zero-one", levels=[0, 1, 2]).optimal_labels().tolist()
        [[True, False, True], [True, False, True]]
        """
        from monoopt.optima.intervals import optimal_labels

        return optimal_labels(self._instance, solver)

    def explain(self, result: Result | None = None, solver: str = "auto") -> pd.DataFrame:
        """A line for each changed row, surest first: forced or tie-break, and what it conflicts with."""
        from monoopt.review.changes import explain

        return explain(self._instance, result, solver)

    def agenda(self, result: Result | None = None) -> pd.DataFrame:
        from monoopt.review.agenda import agenda

        return agenda(self._instance, result)

    def monotone_subset(self, solver: str = "auto") -> Subset:
        """A heaviest set of rows that is monotone as labelled, and the rows that all or some of them keep."""
        from monoopt.optima.subset import monotone_subset

        return monotone_subset(self._instance, solver)

    def enumerate(self, within: float = 0, solver: str = "auto") -> Iterator[Result]:
        """Each monotone labeling with a loss up to optimum + ``within``, lazily, in order of loss."""
        from monoopt.optima.enumeration import results

        return results(self._instance, within, solver)

    def functions(
        self, within: float = 0, limit: int = 1000, seed: int = 0, solver: str = "auto"
    ) -> Functions:
        """What `enumerate` gives, as one table of ranks; if that is more than ``limit``, a seeded sample."""
        from monoopt.optima.enumeration import functions

        return functions(self._instance, within, limit, seed, solver)

    def count(self, within: float = 0, solver: str = "auto") -> int:
        """How many labelings `enumerate` would give.

        >>> Problem([1, 2, 3], [2, 1, 0], "zero-one").count()
        6
        """
        from monoopt.optima.frequencies import count

        return count(self._instance, within, solver)

    def frequencies(
        self,
        within: float = 0,
        weight: Callable[[Any], Any] | None = None,
        samples: int = 1000,
        seed: int = 0,
        solver: str = "auto",
    ) -> Frequencies:
        """How often each row gets each level, with each labeling counted ``weight(loss - optimum)`` times."""
        from monoopt.optima.frequencies import frequencies

        return frequencies(self._instance, within, weight, samples, seed, solver)

    def certificate(self, result: Result | None = None, solver: str = "auto") -> dict[str, Any]:
        """A proof that the result is optimal, ready for JSON. `monoopt.verify` checks it."""
        from monoopt.solvers.certificate import certificate

        return certificate(self._instance, result, solver)

    def trade_off(self, time_limit: float | None = None) -> list[Result]:
        """The cheapest labeling for each number of changes at which the loss falls, fewest changes first."""
        from monoopt.optima.trade_off import trade_off

        return trade_off(self._instance, time_limit)

    def fit(self, seed: int = 0) -> Any:
        from monoopt.prediction.fitting import fit

        return fit(self._instance, seed)

    def cross_validate(self, seed: int = 0) -> Any:
        from monoopt.prediction.validation import cross_validate

        return cross_validate(self._instance, seed)

    def suspects(self, features: Any = None, probabilities: Any = None, seed: int = 0) -> pd.DataFrame:
        from monoopt.prediction.suspects import find_suspects

        return find_suspects(self._instance, features, probabilities, seed)

    def distributions(self) -> Array:
        from monoopt.regression.distributions import distributions

        return distributions(self._instance)

    def violation_graph(self) -> Any:
        from monoopt.review.graphs import violation_graph

        return violation_graph(self._instance)

    def order_graph(self) -> Any:
        from monoopt.review.graphs import order_graph

        return order_graph(self._instance)

    def to_lp(self) -> Any:
        from monoopt.solvers.lp.closure import closure_lp

        return closure_lp(self._instance)

    def to_pulp(self) -> PulpModel:
        """The whole model in PuLP, to extend with constraints of your own."""
        from monoopt.solvers.integer.pulp_model import PulpModel

        return PulpModel(self._instance)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the model as an .lp or .mps file, whose objective is the loss."""
        from monoopt.solvers.integer.export import export

        export(self._instance, path)


def relabel(
    X: Any,
    y: Any = None,
    loss: Any = "l1",
    *,
    solver: str = "auto",
    pick: str = "closest",
    time_limit: float | None = None,
    **options: Any,
) -> Result:
    """Return the cheapest labels that never fall as the criteria rise. ``options`` are those of `Problem`.

    >>> result = relabel([[1], [2], [3], [4]], [0, 2, 1, 1])
    >>> result.labels.tolist(), result.loss, result.status
    ([0, 1, 1, 1], 1, 'optimal')
    """
    return Problem(X, y, loss, **options).solve(solver, pick, time_limit)


def count_lower_sets(X: Any, decreasing: Any = ()) -> tuple[int, list[int]]:
    """How many lower sets the order has, and for each row how many of them hold it.

    >>> count_lower_sets([[0, 0], [0, 1], [1, 0], [1, 1]])
    (6, [5, 3, 3, 1])
    """
    from monoopt.optima.frequencies import lower_sets
    from monoopt.order.build import make_order

    return lower_sets(make_order(X, decreasing))


def sample_monotone(X: Any, n_levels: int, size: int = 1, seed: int = 0, decreasing: Any = ()) -> Ints:
    """``size`` lines of ranks, each drawn exactly uniformly from all monotone labelings of the rows."""
    from monoopt.optima.uniform import sample_uniformly
    from monoopt.order.build import make_order

    return sample_uniformly(make_order(X, decreasing), n_levels, size, seed)
