"""Grow monotone boosted trees with LightGBM. No other module needs it."""

from typing import Any

import numpy as np

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError
from monoopt.prediction.forecasting.sample import Sample, sigmoid
from monoopt.prediction.forecasting.trees import Trees
from monoopt.progress import checkpoint, in_threads

_MOST_ENSEMBLES = 12
_BINS = 128
_ROUNDS = 60
_LEAST_CASES_IN_LEAF = 5
_SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.1,
    "min_data_in_bin": 1,
    "lambda_l2": 1,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "num_threads": 1,  # the thresholds share the cores, so the result does not depend on their number
    "verbose": -1,
}


def require_lightgbm() -> Any:
    try:
        import lightgbm
    except ModuleNotFoundError:
        raise MonooptError(
            "Fitting a predictor and finding suspects need LightGBM. Install monoopt with its extra "
            "sklearn, or run: pip install lightgbm"
        ) from None
    except OSError as error:
        raise MonooptError(
            f"LightGBM cannot be loaded ({error}). It needs OpenMP: install libgomp1 on Debian and Ubuntu, "
            "or libomp on macOS."
        ) from None
    return lightgbm


def choose_thresholds(sample: Sample) -> tuple[Ints, Ints]:
    """The thresholds that get trees of their own, and for each threshold the nearest of those, by position.

    Only a long scale has to share. A threshold that parts no rows is never chosen.
    """
    seen = np.unique(sample.ranks)[:-1]
    if len(seen) > _MOST_ENSEMBLES:
        shares = np.linspace(0, 1, _MOST_ENSEMBLES + 2)[1:-1]
        seen = np.unique(np.quantile(sample.ranks, shares, method="lower").clip(max=seen[-1]))
    return seen, np.searchsorted((seen[1:] + seen[:-1]) / 2, np.arange(sample.n_levels - 1))


def boost(sample: Sample, targets: Floats, starts: Floats, seed: int) -> list[Trees]:
    """An ensemble for each column of the probabilities ``targets``. It adds to the log odds ``starts``."""
    lightgbm, inputs = require_lightgbm(), sample.finite_inputs()
    edges = [_edges(values) for values in inputs]
    bins = np.empty(inputs.shape[::-1], dtype=np.float32)
    for at, values in enumerate(inputs):
        bins[:, at] = np.searchsorted(edges[at], values)
    depth = int(np.clip(np.log2(len(sample)) - 8, 4, 6))
    settings = _SETTINGS | {
        "monotone_constraints": [int(role == "rising") for role in sample.roles],
        "min_data_in_leaf": int(_LEAST_CASES_IN_LEAF / sample.weights.mean() + 0.5),
        "max_depth": depth,
        "num_leaves": 2**depth,
        "seed": seed % 2**31,
    }

    def grow(at: int) -> Trees:
        def report(state: Any) -> None:
            checkpoint("Growing trees", at * _ROUNDS + state.iteration, targets.shape[1] * _ROUNDS)

        target, intercept = targets[:, at].copy(), _intercept(targets[:, at], starts[:, at], sample.weights)
        start = starts[:, at] + intercept
        data = lightgbm.Dataset(bins, target, weight=sample.weights, init_score=start)
        model = lightgbm.train(settings, data, _ROUNDS, callbacks=[report]).dump_model()
        trees = _as_arrays([tree["tree_structure"] for tree in model["tree_info"]], edges, depth)
        trees.leaves[0] += intercept
        return trees

    return in_threads(grow, range(targets.shape[1]), len(sample))


def _intercept(targets: Floats, starts: Floats, weights: Floats) -> float:
    """The shift that makes the mean right. LightGBM would find it only if it found a split too."""
    shift = 0.0
    for _ in range(6):
        chances = sigmoid(starts + shift)
        shift += min(max(float(weights @ (targets - chances) / (weights @ (chances * (1 - chances)))), -1), 1)
    return shift


def _edges(values: Floats) -> Floats:
    """Points halfway between neighbouring values, which part the rows into bins of about equal size."""
    distinct, counts = np.unique(values, return_counts=True)
    last = np.arange(len(distinct) - 1)
    if len(distinct) > _BINS:
        last = np.searchsorted(counts.cumsum(), np.arange(1, _BINS) * len(values) / _BINS)
        last = np.unique(last.clip(max=len(distinct) - 2))
    return distinct[last] / 2 + distinct[last + 1] / 2


def _as_arrays(roots: list[dict[str, Any]], edges: list[Floats], depth: int) -> Trees:
    inner = 2**depth - 1
    columns, splits = np.zeros((len(roots), inner), dtype=np.uint32), np.zeros((len(roots), inner))
    leaves = np.zeros((len(roots), inner + 1))
    for tree, root in enumerate(roots):
        pending = [(root, 0, inner + 1)]
        while pending:
            node, at, width = pending.pop()
            if "leaf_value" in node:
                first = (at + 1) * width - 1 - inner  # a leaf that is not at the bottom fills all below it
                leaves[tree, first : first + width] = node["leaf_value"]
                continue
            columns[tree, at] = column = node["split_feature"]
            splits[tree, at] = edges[column][int(node["threshold"])]
            pending += [(node["left_child"], 2 * at + 1, width // 2)]
            pending += [(node["right_child"], 2 * at + 2, width // 2)]
    return Trees(columns, splits, leaves)
