"""The front door: state a problem, then ask it questions.

Solvers and analyses are imported where they are used, so that checking a certificate loads none of them.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from monoopt.arrays import Array, Bools, Floats, Ints
from monoopt.decisions.binding import with_decisions
from monoopt.model.as_is import read_as_is
from monoopt.model.result import Result
from monoopt.model.rows import Rows
from monoopt.model.stated_order import state_order
from monoopt.model.statement import state_problem, with_previous
from monoopt.model.summary import describe, headline
from monoopt.model.types import ColumnNames, Labels, Level, Levels, LossLike, PerRow, Table
from monoopt.model.values import listed
from monoopt.storage.guard import check_targets, guarded

if TYPE_CHECKING:
    from fractions import Fraction

    import networkx as nx
    import pandas as pd
    from numpy.typing import ArrayLike

    from monoopt.model.constraints import Constraint
    from monoopt.optima.enumeration import Functions
    from monoopt.optima.frequencies import Frequencies
    from monoopt.optima.intervals import LabelSets
    from monoopt.optima.subset import Subset
    from monoopt.optima.sweep import ConstraintState
    from monoopt.order.base import Order
    from monoopt.prediction.rating.fitting import Validation
    from monoopt.prediction.rating.predictor import Predictor
    from monoopt.report.origin import Origin
    from monoopt.review.conflicts import Violations
    from monoopt.solvers.formulation.instance import Instance
    from monoopt.solvers.integer.pulp_model import PulpModel
    from monoopt.solvers.lp.closure import LinearProgram
    from monoopt.solvers.proving.crosscheck import Crosscheck


class Problem:
    """Rows with labels, and the question which labels that never fall as the criteria rise are cheapest.

    The problem and the conditions on its loss are those of Rademaker, De Baets and De Meyer (2009). A problem
    does not change once it is stated. Its methods solve it, explain the answer and prove it.

    Parameters
    ----------
    X : Table
        The criteria and any segment columns, or a graph. A graph's results follow `list(X)`.
    y : PerRow, optional
        The observed labels. They may be left out if `votes` or `costs` are given.
    loss : LossLike
        The price of a change: "l1", "zero-one", "squared", a sum of those, a matrix or a function.
    weights : PerRow, optional
        What each row's loss is multiplied by: 0 or more, whole or decimal.
    levels : Levels, optional
        The scale, from lowest to highest. By default it is the sorted numbers in `y`, or its categories.
    decreasing : ColumnNames
        The criteria with which the label falls.
    lower, upper : PerRow or Level, optional
        The lowest and the highest label that each row may get. A blank sets no bound.
    constraints : MaxChanges, ClassCount, ClassSizes, Parity, Linear, or a list of them
        Rules across rows. They make the problem an integer program.
    pins : PerRow, optional
        For each row, whether it must keep its label. The other rows must then fit it.
    max_up, max_down : int, optional
        The most steps by which any label may rise, and fall.
    segments : ColumnNames
        Columns on which two rows must agree to be compared at all.
    unlabelled : {"refuse", "skip", "infer", "predict"}
        What happens to a row without a label: it is refused, it stays blank, it gets the lowest label that
        fits, or it gets the label that `fit` predicts.
    costs : array or DataFrame, optional
        In place of a loss: a whole number for each row and level.
    votes : array or DataFrame, optional
        In place of `y`: for each row and level, how many raters chose it. Each vote pays the loss.
    then : LossLike, or a list of them
        Further losses. Each chooses among the optima of those before it.
    ids : PerRow, optional
        What messages and decisions call the rows. By default that is the index, or the position.
    missing : {"as-lowest-label", "as-highest-label", "apart"} or mapping, optional
        How a blank criterion compares, for all criteria or by criterion. By default it is refused.
    exempt : PerRow, optional
        For each row, whether it keeps its label, costs nothing and binds no other row.
    exceptions : {"none", "fewest"}
        With "fewest", as few further rows are exempted as it takes to meet the pins, bounds and caps.
    previous : PerRow, optional
        The labels of an earlier run, or blanks. Among the optima, the fewest rows leave them.
    decisions : DataFrame, optional
        A table with the columns `id`, `decision` ("accept", "keep", "exempt", "dismiss" or blank) and `new`.
    as_is : ColumnNames or True
        Columns that are what they seem: they rise, unless `decreasing` names them, and hold no id and no code
        such as -999. True stands for all, and the label goes by its name or as "y". Of other columns this is
        assumed, and a question is refused if the data plainly say otherwise.

    Raises
    ------
    MonooptError
        If an argument cannot be used. The message names the row or column, and the way out.

    Examples
    --------
    >>> problem = Problem([1, 2, 3], ["high", "low", "low"], levels=["low", "high"], pins=[1, 0, 0])
    >>> problem.solve().labels.tolist()
    ['high', 'high', 'high']
    """

    def __init__(
        self,
        X: Table,
        y: PerRow | None = None,
        loss: LossLike = "l1",
        weights: PerRow | None = None,
        levels: Levels | None = None,
        decreasing: ColumnNames = (),
        lower: PerRow | Level | None = None,
        upper: PerRow | Level | None = None,
        constraints: Constraint | Iterable[Constraint] = (),
        *,
        pins: PerRow | None = None,
        max_up: int | None = None,
        max_down: int | None = None,
        segments: ColumnNames = (),
        unlabelled: str = "refuse",
        costs: ArrayLike | pd.DataFrame | None = None,
        votes: ArrayLike | pd.DataFrame | None = None,
        then: LossLike | Iterable[LossLike] = (),
        ids: PerRow | None = None,
        missing: str | Mapping[Hashable, str] | None = None,
        exempt: PerRow | None = None,
        exceptions: str = "none",
        previous: PerRow | None = None,
        decisions: pd.DataFrame | None = None,
        as_is: ColumnNames = (),
    ) -> None:
        order = state_order(X, decreasing, segments, ids, missing)
        self._built_order = cast("Order", X) if getattr(X, "stated", None) is order else None
        statement = state_problem(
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
            as_is=read_as_is(as_is, order, X, y),
            lower=lower,
            upper=upper,
            pins=pins,
            max_up=max_up,
            max_down=max_down,
            exempt=exempt,
            exceptions=exceptions,
        )
        self.statement = with_decisions(statement, decisions)
        self.n_rows, self.scale, self.levels = statement.n_rows, statement.scale, statement.scale.levels
        self.observed, self.constraints = statement.observed, constraints
        self.loss_matrix = statement.losses[0].matrix if costs is None else None

    def __repr__(self) -> str:
        return f"Problem({headline(self.statement)})"

    def _repr_html_(self) -> str:
        from monoopt.display import as_html

        return as_html("Problem", {"Rows": f"{self.n_rows:,}"} | self.describe())

    def __getstate__(self) -> dict[str, Any]:
        """What was derived from the statement is derived again."""
        return {name: value for name, value in vars(self).items() if name != "instance"}

    def revised(self, previous: PerRow | None = None, decisions: object = None) -> Self:
        """Internal: this problem with other previous labels or decisions, sharing an order that is built."""
        other = copy.copy(self)
        other.statement = with_decisions(with_previous(self.statement, previous), decisions)
        if "instance" in vars(self):
            other._built_order = self.order  # noqa: SLF001
        return other

    @cached_property
    def instance(self) -> Instance:
        """Internal: the statement as the solvers take it. Every question comes this way, but not `verify`."""
        from monoopt.assumptions.refusals import check_statement
        from monoopt.solvers.formulation.instance import Instance

        check_statement(self.statement)
        return Instance(self.statement, self._built_order)

    @property
    def order(self) -> Order:
        """The compiled order, which learners can share. Its methods are not public."""
        return self.instance.order

    @property
    def weights(self) -> Array:
        """The weight of each row, as it is used."""
        return self.statement.weights.values()

    def time_limit(self, given: float | None) -> float | None:
        """Internal: the limit that was given. A model file can supply a default."""
        return given

    def row_name(self, row: int) -> str:
        """Return what messages call a row.

        Parameters
        ----------
        row : int
            Its position, from 0.
        """
        return self.statement.rows.name(row)

    def describe(self) -> dict[str, str]:
        """Return the settings in words, by heading, with costs and caps in the names of the levels."""
        return describe(self.statement)

    def check(self) -> Violations:
        """Count the comparable and the violating pairs, and warn of settings that look wrong.

        Returns
        -------
        Violations

        Examples
        --------
        >>> Problem([1, 2, 3], [1, 0, 0]).check()
        Violations(comparable_pairs=3, violating_pairs=2)
        """
        from monoopt.assumptions.advice import warn_fully
        from monoopt.review.conflicts import count_violations

        warn_fully(self.statement)
        return count_violations(self.instance)

    def conflicts(self, row: int) -> Ints:
        """Return the positions of all the rows that form a violating pair with one row.

        Parameters
        ----------
        row : int
            Its position, from 0.
        """
        from monoopt.review.conflicts import list_conflicts

        return list_conflicts(self.instance, row)

    def solve(self, solver: str = "auto", pick: str = "closest", time_limit: float | None = None) -> Result:
        """Find the monotone labels of least loss.

        Parameters
        ----------
        solver : {"auto", "flow", "highs", "pulp", "networkx"}
            "auto" takes "flow", or "highs" if there are constraints.
        pick : {"closest", "lowest", "highest"}
            Which optimum to return. "closest" takes the fewest steps from `y`, and then the lowest.
        time_limit : float, optional
            Seconds. Under constraints, the best labels found by then are returned as "feasible".

        Returns
        -------
        Result

        Raises
        ------
        InfeasibleError
            If no labeling meets the rules.
        TimeLimitError
            If the time ran out before any labeling was found.
        """
        from monoopt.assumptions.advice import warn_quickly
        from monoopt.solvers import unlabelled
        from monoopt.solvers.solve import solve

        warn_quickly(self.statement)
        result, statement = replace(solve(self.instance, solver, pick, time_limit), pick=pick), self.statement
        if (
            statement.observed.min() >= 0
            or statement.unlabelled in ("refuse", "skip")
            or statement.constraints
        ):
            return result
        if statement.unlabelled == "infer":
            unlabelled.warn_of_room(self.instance, result)
            return result
        from monoopt.prediction.rating.fitting import predicted_ranks

        return unlabelled.nearest_to(self.instance, result, predicted_ranks(self.instance, result))

    def crosscheck(
        self, solvers: Iterable[str] | None = None, pick: str = "closest", time_limit: float | None = None
    ) -> Crosscheck:
        """Solve with several solvers, and hold their answers against an independent check.

        Parameters
        ----------
        solvers : list of str, optional
            By default, all that suit the size. Unless "networkx" is among them, "certificate" is added.
        pick : str
            As for `solve`.
        time_limit : float, optional
            Seconds for each solver, and for a certificate under constraints.

        Returns
        -------
        Crosscheck
        """
        from monoopt.solvers.proving.crosscheck import crosscheck

        return crosscheck(self.instance, solvers, pick, self.time_limit(time_limit))

    def intervals(self, solver: str = "auto", time_limit: float | None = None) -> tuple[Labels, Labels]:
        """Return, for each row, the lowest and the highest label that some optimum gives it.

        Parameters
        ----------
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.
        time_limit : float, optional
            Seconds, for the searches that constraints need. If they run out, `TimeLimitError` names the rows
            that are unsettled.

        Examples
        --------
        >>> [labels.tolist() for labels in Problem([1, 2], [1, 0]).intervals()]
        [[0, 0], [1, 1]]
        """
        from monoopt.optima.intervals import intervals

        return intervals(self.instance, solver, self.time_limit(time_limit))

    def optimal_labels(self, solver: str = "auto", time_limit: float | None = None) -> Bools:
        """Return, for each row and level, whether some optimum gives the row that level.

        Parameters
        ----------
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.
        time_limit : float, optional
            Seconds, for the searches that constraints need. If they run out, `TimeLimitError` names the rows
            that are unsettled.

        Examples
        --------
        >>> Problem([1, 2], [2, 0], "zero-one", levels=[0, 1, 2]).optimal_labels().tolist()
        [[True, False, True], [True, False, True]]
        """
        from monoopt.optima.intervals import optimal_labels

        return optimal_labels(self.instance, solver, self.time_limit(time_limit))

    def label_sets(self, solver: str = "auto", time_limit: float | None = None) -> LabelSets:
        """Internal: as `optimal_labels`, but what a limit leaves unsettled is marked, and raises no error."""
        from monoopt.optima.intervals import label_sets

        return label_sets(self.instance, solver, self.time_limit(time_limit))

    def explain(
        self, result: Result | None = None, solver: str = "auto", time_limit: float | None = None
    ) -> pd.DataFrame:
        """List the changes with their reasons: the solver's exceptions first, then the surest changes.

        Parameters
        ----------
        result : Result, optional
            What `solve` returned. By default the problem is solved.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.
        time_limit : float, optional
            Seconds, for the searches that constraints need. Without it, they stop at a fixed effort.

        Returns
        -------
        DataFrame
            Its columns are `row`, `id`, `old`, `new`, `forced`, `lowest`, `highest`, `conflicts`,
            `conflicts_with`, `reason`, `support` (the row that the reason cites first, or -1) and
            `exception`. Where a limit leaves `forced`, `lowest` or `highest` unsettled, it is blank.
        """
        from monoopt.review.changes import changes_of
        from monoopt.review.reasons import explain

        result = result or self.solve(solver, time_limit=time_limit)
        return explain(self.instance, changes_of(self.instance, result, solver, self.time_limit(time_limit)))

    def agenda(self, result: Result | None = None) -> pd.DataFrame:
        """Order the changes so that each in turn leaves the fewest violating pairs.

        Parameters
        ----------
        result : Result, optional
            What `solve` returned. By default the problem is solved.

        Returns
        -------
        DataFrame
            A line for each change, with `row`, `id`, `old`, `new` and `pairs_left`. Of more than 20,000
            changes only the first 1,000 are ranked; the rest follow in row order, without `pairs_left`.
        """
        from monoopt.review.agenda import agenda

        return agenda(self.instance, result)

    def report(
        self,
        result: Result | None = None,
        path: str | PathLike[str] | None = None,
        *,
        time_limit: float | None = None,
        force: bool = False,
    ) -> str:
        """Return the report on a repair: one HTML page that loads nothing. A notebook shows it.

        Parameters
        ----------
        result : Result, optional
            What `solve` returned. By default the problem is solved.
        path : str or path, optional
            Where to write the page. It ends in .html.
        time_limit : float, optional
            Seconds, for each search that constraints need. The page says what is then left unsettled.
        force : bool
            Also replace a file that is no earlier report.
        """
        from monoopt.storage.atomic import write_text
        from monoopt.storage.kinds import REPORT

        target = None if path is None else Path(path)
        with guarded(force):
            check_targets([(target, REPORT)], self.inputs())
            page = self.report_page(result or self.solve(time_limit=time_limit), time_limit=time_limit)
            if target:
                write_text(target, page, REPORT)
        return page

    def report_page(
        self,
        result: Result,
        solver: str = "auto",
        time_limit: float | None = None,
        certificate: dict[str, Any] | None = None,
    ) -> str:
        """Internal: the report, with the result's packed certificate if that has been made already."""
        from monoopt.report.page import report_on
        from monoopt.review.changes import changes_of

        return report_on(
            self.instance,
            changes_of(self.instance, result, solver, self.time_limit(time_limit)),
            self.describe(),
            list(map(str, self.constraint_states(result))),
            lambda: certificate or self.packed_certificate(result, solver, time_limit),
            self.origin(),
        )

    def inputs(self) -> list[Path]:
        """Internal: the files that the problem was read from. No output is more widely readable."""
        return []

    def origin(self) -> Origin | None:
        """Internal: what the report says of those files."""
        return None

    def monotone_subset(self, solver: str = "auto") -> Subset:
        """Find a heaviest set of rows that is monotone as it is labelled.

        Parameters
        ----------
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.

        Returns
        -------
        Subset
        """
        from monoopt.optima.subset import monotone_subset

        return monotone_subset(self.instance, solver)

    def enumerate(self, within: float = 0, solver: str = "auto") -> Iterator[Result]:
        """Yield each optimal or near-optimal labeling once, lazily, in order of loss.

        Parameters
        ----------
        within : float
            Also take the labelings whose loss is at most this much above the optimum.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.
        """
        from monoopt.optima.enumeration import results

        return results(self.instance, within, solver)

    def functions(
        self, within: float = 0, limit: int = 1000, seed: int = 0, solver: str = "auto"
    ) -> Functions:
        """Return what `enumerate` yields as one table of ranks, or a sample of it.

        Parameters
        ----------
        within : float
            Also take the labelings whose loss is at most this much above the optimum.
        limit : int
            If there are more labelings than this, so many are sampled.
        seed : int
            The same seed gives the same answer.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.

        Returns
        -------
        Functions
        """
        from monoopt.optima.enumeration import functions

        return functions(self.instance, within, limit, seed, solver)

    def count(self, within: float = 0, solver: str = "auto") -> int:
        """Count exactly the labelings that `enumerate` would yield.

        Parameters
        ----------
        within : float
            Also take the labelings whose loss is at most this much above the optimum.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.

        Raises
        ------
        LimitError
            If the rows that can move are too entangled to count.

        Examples
        --------
        >>> Problem([1, 2, 3], [2, 1, 0], "zero-one").count()
        6
        """
        from monoopt.optima.frequencies import count

        return count(self.instance, within, solver)

    def frequencies(
        self,
        within: float = 0,
        weight: Callable[[float], float | Fraction] | None = None,
        samples: int = 1000,
        seed: int = 0,
        solver: str = "auto",
    ) -> Frequencies:
        """Find how often each row gets each level among the optimal or near-optimal labelings.

        Parameters
        ----------
        within : float
            Also take the labelings whose loss is at most this much above the optimum.
        weight : callable, optional
            Each labeling counts `weight(loss - optimum)` times.
        samples : int
            The size of the sample that is drawn if the labelings cannot be counted.
        seed : int
            The same seed gives the same answer.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.

        Returns
        -------
        Frequencies
        """
        from monoopt.optima.frequencies import frequencies

        return frequencies(self.instance, within, weight, samples, seed, solver)

    def certificate(
        self, result: Result | None = None, solver: str = "auto", time_limit: float | None = None
    ) -> dict[str, Any]:
        """Return a proof that a result is optimal, as a dict that is ready for JSON. `verify` checks it.

        Parameters
        ----------
        result : Result, optional
            What `solve` returned. By default the problem is solved.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.
        time_limit : float, optional
            Seconds, for a proof under constraints. If they run out, it proves a lower bound on the loss.
        """
        from monoopt.proof.certificate_format import as_json

        return as_json(self.packed_certificate(result, solver, time_limit))

    def packed_certificate(
        self, result: Result | None, solver: str, time_limit: float | None = None
    ) -> dict[str, Any]:
        """Internal: the certificate with arrays in place of lists, to be written in pieces."""
        from monoopt.solvers.proving.certificate import certificate

        if result is None and self.statement.unlabelled == "predict":
            result = self.solve(solver)
        return certificate(self.instance, result, solver, self.time_limit(time_limit))

    def trade_off(self, time_limit: float | None = None) -> list[Result]:
        """Return the cheapest labeling for each number of changes at which the loss falls, fewest first.

        Parameters
        ----------
        time_limit : float, optional
            Seconds. If they run out, a warning gives the range in which points may be missing.
        """
        from monoopt.optima.trade_off import trade_off

        return trade_off(self.instance, time_limit)

    def sweep(
        self,
        name: str,
        at_most: Iterable[float] | None = None,
        at_least: Iterable[float] | None = None,
        solver: str = "auto",
        time_limit: float | None = None,
    ) -> pd.DataFrame:
        """Solve for each of several values of one constraint's bound, to see what the constraint costs.

        Parameters
        ----------
        name : str
            The constraint's name, as in `Result.slack`.
        at_most, at_least : list of float
            The values to try, for one of the two bounds. For `ClassSizes`, `at_most` varies `within`.
        solver : str
            As for `solve`.
        time_limit : float, optional
            Seconds for each value.

        Returns
        -------
        DataFrame
            A line for each value, with `value`, `status`, `loss` and `changed`. The status is that of a
            result, or "infeasible" if nothing meets the value, or "unsettled" if the time ran out first.

        Examples
        --------
        >>> from monoopt import MaxChanges
        >>> problem = Problem([1, 2, 3], [2, 0, 0], "squared", levels=range(3), constraints=MaxChanges(1))
        >>> problem.sweep("MaxChanges", at_most=[0, 1, 3])["loss"].tolist()
        [nan, 4.0, 3.0]
        """
        from monoopt.optima.sweep import sweep

        limits = {"at_most": at_most, "at_least": at_least}
        return sweep(self.instance, name, limits, solver, self.time_limit(time_limit))

    def constraint_states(self, result: Result) -> list[ConstraintState]:
        """Internal: each constraint in words, with its slack and whether it binds."""
        if not self.constraints:
            return []
        from monoopt.optima.sweep import constraint_states

        return constraint_states(self.instance, result)

    def fit(self, seed: int = 0) -> Predictor:
        """Learn a monotone predictor that agrees with the repair. This needs the extra `sklearn`.

        Parameters
        ----------
        seed : int
            The same seed gives the same answer.

        Returns
        -------
        Predictor
        """
        from monoopt.prediction.rating.fitting import fit

        return fit(self.instance, seed)

    def cross_validate(self, seed: int = 0) -> Validation:
        """Estimate the error of `fit` on unseen rows, beside that of a constant.

        Parameters
        ----------
        seed : int
            The same seed gives the same answer.

        Returns
        -------
        Validation
        """
        from monoopt.prediction.rating.fitting import cross_validate

        return cross_validate(self.instance, seed)

    def suspects(
        self,
        features: ArrayLike | pd.DataFrame | None = None,
        probabilities: ArrayLike | pd.DataFrame | None = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Estimate which labels are wrong, by models that did not see them. This needs the extra `sklearn`.

        Parameters
        ----------
        features : array or DataFrame, optional
            Further columns, with no direction. With them the suggestions need not be monotone.
        probabilities : array or DataFrame, optional
            For each row and level, an out-of-fold probability from a model of your own.
        seed : int
            The same seed gives the same answer.

        Returns
        -------
        DataFrame
            A line for each row, with `id`, `label`, `probability_wrong` and `suggested`.
        """
        from monoopt.prediction.cleaning.suspects import find_suspects

        return find_suspects(self.instance, features, probabilities, seed)

    def distributions(self) -> Floats:
        """Return each row's distribution over the levels, in stochastic order.

        This is isotonic distributional regression (arXiv 1909.03725). The loss plays no part in it.

        Returns
        -------
        array
            Rows by levels. Each row sums to 1.
        """
        from monoopt.regression.distributions import distributions

        return distributions(self.instance)

    def violation_graph(self) -> nx.DiGraph:
        """Return a networkx.DiGraph on the rows' positions, with a -> b where a <= b and y[a] > y[b]."""
        from monoopt.review.graphs import violation_graph

        return violation_graph(self.instance)

    def order_graph(self) -> nx.DiGraph:
        """Return a networkx.DiGraph on the rows' positions, with a path from a to b exactly where a <= b."""
        from monoopt.review.graphs import order_graph

        return order_graph(self.instance)

    def to_lp(self) -> LinearProgram:
        """Write the problem out as a totally unimodular LP, in arrays.

        Returns
        -------
        LinearProgram
        """
        from monoopt.solvers.lp.closure import closure_lp

        return closure_lp(self.instance)

    def to_pulp(self) -> PulpModel:
        """Write the problem out in PuLP, to extend with constraints of your own.

        Returns
        -------
        PulpModel
        """
        from monoopt.solvers.integer.pulp_model import PulpModel

        return PulpModel(self.instance)

    def export(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model for any LP or ILP solver. Its objective is the loss.

        Parameters
        ----------
        path : str or path
            It ends in .lp, or in .mps for free-format MPS.
        force : bool
            Also replace a file that is no exported model.
        """
        from monoopt.solvers.integer.export import export

        with guarded(force, self.inputs()):
            export(self.instance, path)


def relabel(
    X: Table,
    y: PerRow | None = None,
    loss: LossLike = "l1",
    *,
    solver: str = "auto",
    pick: str = "closest",
    time_limit: float | None = None,
    **options: Any,
) -> Result:
    """Return the cheapest labels that never fall as the criteria rise.

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    y : PerRow, optional
        The observed labels.
    loss : LossLike
        The price of a change.
    solver, pick : str
        As for `Problem.solve`.
    time_limit : float, optional
        As for `Problem.solve`.
    **options
        Further arguments of `Problem`.

    Returns
    -------
    Result

    Examples
    --------
    >>> result = relabel([[1], [2], [3], [4]], [0, 2, 1, 1])
    >>> result.labels.tolist(), result.loss, result.status
    ([0, 1, 1, 1], 1, 'optimal')
    """
    return Problem(X, y, loss, **options).solve(solver, pick, time_limit)


def count_lower_sets(X: Table, decreasing: ColumnNames = ()) -> tuple[int, list[int]]:
    """Count the lower sets of an order, and for each row those that hold it.

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    decreasing : ColumnNames
        The criteria with which the label falls.

    Examples
    --------
    >>> count_lower_sets([[0, 0], [0, 1], [1, 0], [1, 1]])
    (6, [5, 3, 3, 1])
    """
    from monoopt.optima.frequencies import lower_sets
    from monoopt.order.build import make_order

    return lower_sets(make_order(X, decreasing))


def sample_monotone(
    X: Table, n_levels: int, size: int = 1, seed: int = 0, decreasing: ColumnNames = ()
) -> Ints:
    """Draw monotone labelings exactly uniformly, by coupling from the past (Propp and Wilson, 1996).

    Parameters
    ----------
    X : Table
        The criteria, or a graph.
    n_levels : int
        The number of levels.
    size : int
        The number of labelings.
    seed : int
        The same seed gives the same answer.
    decreasing : ColumnNames
        The criteria with which the label falls.

    Returns
    -------
    array of int
        A line of ranks for each labeling.
    """
    from monoopt.optima.sampling import sample_uniformly
    from monoopt.order.build import make_order

    return sample_uniformly(make_order(X, decreasing), n_levels, size, seed)
