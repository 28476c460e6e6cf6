"""Made-up rows with a monotone truth: normal clouds, and two pools that are built to mislead SMAL."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.limits import check_size
from monoopt.model.values import whole_number
from monoopt.problem import sample_monotone

Rng = np.random.Generator

# Table 6.1 of Kolkman (2015): the correlation of the two criteria, and the number of levels.
_THESIS = {"Chain": (1.0, 2), "Chain3": (1.0, 3), "High": (0.9, 2), "Middle": (0.0, 2), "Low": (-0.9, 2)}


def generate(
    name: str,
    rows: int = 100,
    levels: int | None = None,
    seed: int = 0,
    *,
    dimensions: int | None = None,
    correlation: float | None = None,
    truth: str = "uniform",
) -> tuple[Floats, Ints]:
    """Draw rows, and true ranks that are monotone in them.

    Parameters
    ----------
    name : str
        "Normal"; one of the pools of Kolkman (2015), table 6.1: "Chain", "Chain3", "High", "Middle" and
        "Low"; or one that is built to mislead SMAL: "Lopsided" and "Hourglass".
    rows : int
        The number of rows.
    levels : int, optional
        The number of levels. By default 2, and 3 for "Chain3".
    seed : int
        The same seed gives the same rows and ranks.
    dimensions : int, optional
        The number of criteria, for "Normal" and "Hourglass". By default 2.
    correlation : float, optional
        The correlation of each two criteria, for "Normal" and "Hourglass". By default 0.
    truth : {"uniform", "additive"}
        Whether the ranks are drawn exactly uniformly from all monotone functions, or cut a randomly weighted
        sum of the criteria into classes of equal size.

    Returns
    -------
    X : ndarray of float
        Rows by criteria. All criteria rise.
    truth : ndarray of int
        The rank of each row, from 0.

    Raises
    ------
    MonooptError
        If there is no such generator, or a setting does not suit it.

    Examples
    --------
    >>> X, truth = generate("Chain3", rows=5)
    >>> bool((np.diff(truth[X[:, 0].argsort()]) >= 0).all())
    True
    >>> X, truth = generate("Normal", rows=9, levels=3, dimensions=5, correlation=0.4, truth="additive")
    >>> X.shape, np.bincount(truth).tolist()
    ((9, 5), [3, 3, 3])
    """
    return Design.of(name, rows, levels, dimensions, correlation, truth).generate(seed)


@dataclass(frozen=True)
class Design:
    """The checked arguments of `generate`."""

    name: str
    rows: int
    levels: int
    dimensions: int
    correlation: float
    truth: str

    @classmethod
    def of(
        cls,
        generator: str,
        rows: int = 100,
        levels: int | None = None,
        dimensions: int | None = None,
        correlation: float | None = None,
        truth: str = "uniform",
    ) -> "Design":
        if generator not in GENERATORS:
            raise MonooptError(f"There is no generator {generator!r}. Choose from: {', '.join(GENERATORS)}.")
        if generator not in ("Normal", "Hourglass") and (dimensions, correlation) != (None, None):
            raise MonooptError(
                f"The generator {generator!r} has its own dimensions and correlation. Use 'Normal' to choose."
            )
        if truth not in _TRUTHS:
            raise MonooptError(f"There is no truth {truth!r}. Choose from: {', '.join(_TRUTHS)}.")
        usual_correlation, usual_levels = _THESIS.get(generator, (float(generator == "Lopsided"), 2))
        rows = whole_number(rows, "rows", least=1 if generator != "Hourglass" else 3)
        levels = usual_levels if levels is None else whole_number(levels, "levels", least=2)
        dimensions = 2 if dimensions is None else whole_number(dimensions, "dimensions", least=1)
        check_size(rows, dimensions, levels)
        correlation = usual_correlation if correlation is None else correlation
        least = -1 / max(dimensions - 1, 1)
        if not isinstance(correlation, Real) or not least <= correlation <= 1:
            raise MonooptError(
                f"With {dimensions} dimensions, the correlation of each two must lie from {least:.3g} to 1; "
                f"it is {correlation!r}."
            )
        return cls(generator, rows, levels, dimensions, float(correlation), truth)

    def generate(self, seed: int) -> tuple[Floats, Ints]:
        return GENERATORS[self.name](self, np.random.default_rng(whole_number(seed, "seed", least=0)))

    def draw_rows(self, rows: int, rng: Rng) -> Floats:
        """Cholesky's factor, a column at a time. NumPy's refuses the singular matrix of a chain."""
        X = rng.standard_normal((rows, self.dimensions))
        shared, explained = np.zeros(rows), 0.0
        for column in X.T:
            own = np.sqrt(max(1 - explained, 0))
            loading = (self.correlation - explained) / own if own else 0
            column[:], shared = shared + own * column, shared + loading * column
            explained += loading**2
        return X

    def draw_truth(self, X: Floats, rng: Rng) -> Ints:
        return _TRUTHS[self.truth](X, self.levels, rng)


def _uniform_truth(X: Floats, levels: int, rng: Rng) -> Ints:
    return np.asarray(sample_monotone(X, levels, seed=int(rng.integers(2**31)))[0], dtype=np.int64)


def _additive_truth(X: Floats, levels: int, rng: Rng) -> Ints:
    score = (X * rng.dirichlet(np.ones(X.shape[1]))).sum(axis=1)
    return np.searchsorted(np.sort(score), score) * levels // len(X)


def _normal(design: Design, rng: Rng) -> tuple[Floats, Ints]:
    X = design.draw_rows(design.rows, rng)
    return X, design.draw_truth(X, rng)


def _lopsided(design: Design, rng: Rng) -> tuple[Floats, Ints]:
    """A sorted chain whose truth rises only in its last tenth, after example 5.1 of Kolkman (2015).

    A wrong answer settles all rows above it. SMAL's ties go to the first row, so it gets to those last.
    """
    X = np.sort(design.draw_rows(design.rows, rng), axis=0)
    truth, start = np.zeros(design.rows, dtype=np.int64), design.rows * 9 // 10
    truth[start:] = design.draw_truth(X[start:], rng)
    return _perhaps_mirrored(X, truth, design.levels, rng)


def _hourglass(design: Design, rng: Rng) -> tuple[Floats, Ints]:
    """Two clouds with one row between them. The truth rises only in the second.

    SMAL asks about that row first. A wrong answer settles the second cloud, and sends SMAL into the first.
    """
    X, waist = design.draw_rows(design.rows, rng), design.rows // 2
    X[:waist] -= X[:waist].max() + 1
    X[waist] = 0
    X[waist + 1 :] -= X[waist + 1 :].min() - 1
    truth = np.zeros(design.rows, dtype=np.int64)
    truth[waist + 1 :] = design.draw_truth(X[waist + 1 :], rng)
    return _perhaps_mirrored(X, truth, design.levels, rng)


def _perhaps_mirrored(X: Floats, truth: Ints, levels: int, rng: Rng) -> tuple[Floats, Ints]:
    """Upside down in half of the runs, so that a learner gains nothing by guessing low."""
    return (-X, levels - 1 - truth) if rng.random() < 0.5 else (X, truth)


_TRUTHS = {"uniform": _uniform_truth, "additive": _additive_truth}
GENERATORS: dict[str, Callable[[Design, Rng], tuple[Floats, Ints]]] = {
    **dict.fromkeys([*_THESIS, "Normal"], _normal),
    "Lopsided": _lopsided,
    "Hourglass": _hourglass,
}
