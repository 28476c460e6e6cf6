"""What is to be labelled in a run: generated rows, rows from a user's function, or a user's table.

A pool's ``definition`` goes into the journal as a digest, so it must stay the same from release to release.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from monoopt.active.strategies import find_function
from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.experiments.generators import GENERATORS, Design
from monoopt.experiments.own_code import as_ranks, call
from monoopt.modelfile.opening import ModelProblem
from monoopt.order.base import Order
from monoopt.order.build import make_order
from monoopt.problem import Problem


@dataclass(frozen=True)
class Draw:
    """The rows of one run. ``recorded`` holds the ranks that a table gave them, with -1 for a blank."""

    order: Order
    truth: Ints
    n_levels: int
    recorded: Ints | None = None

    def make_X(self) -> Floats | Order:
        """The criteria, turned so that all rise. With a graph or segments, only the order itself will do."""
        order: Any = self.order
        return _rising_values(order) if order.has_criteria and not order.segment_columns else self.order

    def take(self, rows: Ints) -> "Draw":
        return Draw(self.order.take(rows), self.truth[rows], self.n_levels)


def _rising_values(order: Any) -> Floats:
    columns = []
    for column in order.columns:
        values = column.values.astype(float) * (-1 if column.decreasing else 1)
        if column.blank is not None and column.missing != "apart":
            step = np.ptp(values) or max(abs(values[0]), 1)
            is_low = column.missing == "as-lowest-label"
            values[column.blank] = values.min() - step if is_low else values.max() + step
        columns.append(values)
    return np.column_stack(columns)


@dataclass(frozen=True)
class GeneratedPool:
    """New rows and a new truth for each run."""

    design: Design

    @property
    def definition(self) -> Any:
        design = self.design
        basics = [design.name, design.rows, design.levels]
        is_usual = design == Design.of(design.name, design.rows, design.levels)
        return basics if is_usual else [*basics, design.dimensions, design.correlation, design.truth]

    def draw(self, seed: int) -> Draw:
        X, truth = self.design.generate(seed)
        return Draw(make_order(X), truth, self.design.levels)


@dataclass(frozen=True)
class OwnPool:
    """The rows and the truth that a user's function returns for each run."""

    generator: str | Callable[..., Any]
    rows: int
    levels: int
    options: dict[str, Any]

    @property
    def definition(self) -> Any:
        return [self.generator, self.rows, self.levels, self.options]

    def draw(self, seed: int) -> Draw:
        function = find_function(self.generator, "generator", GENERATORS)
        drawn = call(function, {"rows": self.rows, "levels": self.levels}, self.options | {"seed": seed})
        if not isinstance(drawn, tuple | list) or len(drawn) != 2:
            raise MonooptError("The generator must return a pair: the rows X, and the true rank of each.")
        order = make_order(drawn[0])
        truth = as_ranks(drawn[1], order.n_rows, self.levels, "The generator's truth")
        if Problem(order, truth, as_is=True).check().violating_pairs:
            raise MonooptError(
                "The generator's truth is not monotone. Make all criteria rise, "
                "or repair it with monoopt.relabel(X, y).ranks."
            )
        return Draw(order, truth, self.levels)


@dataclass(frozen=True)
class TablePool:
    """The same rows and truth in each run."""

    drawn: Draw
    inputs: Sequence[Path] = ()  # the files that it was read from

    @classmethod
    def of(cls, problem: Problem) -> "TablePool":
        """The truth is the problem's lowest optimum."""
        if len(problem.levels) < 2:
            raise MonooptError("Its labels have only one level, so there is nothing to learn. Give levels.")
        truth = np.asarray(problem.solve(pick="lowest").ranks, dtype=np.int64)
        inputs = problem.data.inputs if isinstance(problem, ModelProblem) else ()
        return cls(Draw(problem.order, truth, len(problem.levels), problem.observed), inputs)

    @property
    def definition(self) -> Any:
        """Follows the values as read, so that the file may move, and may not change."""
        order: Any = self.drawn.order
        if order.has_criteria:
            shape = [_rising_values(order), *(each.values for each in order.segment_columns)]
        else:
            shape = list(order.edges)
        return [fingerprint(*shape, self.drawn.truth), self.drawn.n_levels]

    def draw(self, seed: int) -> Draw:
        return self.drawn


def fingerprint(*arrays: Any) -> str:
    return hashlib.sha256(b"".join(np.asarray(array, dtype="<f8").tobytes() for array in arrays)).hexdigest()


AnyPool = GeneratedPool | OwnPool | TablePool
