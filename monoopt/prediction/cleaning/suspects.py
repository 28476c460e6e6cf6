"""Estimate which labels are wrong, also where no conflict reveals them. docs/suspects.md gives the method."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats, Ints
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.limits import check_table
from monoopt.model.result import Result
from monoopt.model.values import whole_number
from monoopt.model.weights import Weights
from monoopt.order import dominance
from monoopt.order.criteria import index
from monoopt.order.tree import TOP
from monoopt.prediction.cases import Cases
from monoopt.prediction.cleaning.features import read_features, read_probabilities
from monoopt.prediction.cleaning.pooling import fit_pool
from monoopt.prediction.forecasting.boosting import require_lightgbm
from monoopt.prediction.forecasting.forecast import MOST_ROWS, boost_logit
from monoopt.prediction.forecasting.logit import fit_logit
from monoopt.prediction.forecasting.sample import level_shares, sigmoid
from monoopt.prediction.training import TrainingData, repair
from monoopt.progress import in_slices, step
from monoopt.schema.precedents import SLICE, Precedents
from monoopt.solvers.formulation.instance import Instance

_MODELS = 4
_LEAST_SHARE = 1e-4  # no model may rule a level out on its own
_SHARPENING = 3  # a user's model forecasts noisy labels, so it is flatter than an opinion on the truth
_MOST_COUNTED = 16  # conflicts with the rows of one level
_COST_STEPS, _DEAREST = 100, 30  # log probabilities become whole costs, in so many steps and down to this
IMPLAUSIBLE_SHARE = 1 / 3
_LONG_SCALE = 128  # levels
_RARE = 20  # cases at an end of the scale


def find_suspects(instance: Instance, features: Any, probabilities: Any, seed: int) -> pd.DataFrame:
    seed, data = whole_number(seed, "seed"), _training_data(instance, features)
    own = [] if probabilities is None else [read_probabilities(probabilities, instance.rows, instance.scale)]
    opinions, ranks_from_ends, changed = _held_out_opinions(data, seed)
    for shares in own:
        opinions = np.concatenate([opinions, [_SHARPENING * np.log(shares + _LEAST_SHARE)]])

    labels, least = instance.observed, _least_priors(data.cases, ranks_from_ends, instance.n_levels)
    sample = data.cases.take(np.random.default_rng(seed).permutation(len(data.cases))[:MOST_ROWS])
    # Monotone true labels take about as many errors as a repair makes changes, at the least.
    pool = fit_pool(
        opinions[:, sample.rows], sample.ranks, sample.weights, changed if features is None else None
    )
    posterior = pool.log_posterior(opinions, labels, least)
    del opinions
    wrong = np.where(labels < 0, np.nan, -np.expm1(posterior[np.arange(len(labels)), labels]) + 0.0)
    if (share := np.average(wrong[sample.rows], weights=sample.weights)) > IMPLAUSIBLE_SHARE:
        warnings.warn(
            f"About {share:.0%} of the labels would have to be wrong. More likely the labels do not follow "
            "the criteria closely, and then the suspects mean little. Check the directions, or add the "
            "columns that are missing as features.",
            MonooptWarning,
            stacklevel=3,
        )
    monotone = _monotone_labels(instance, posterior) if features is None else None
    suggested = np.array(monotone.ranks) if monotone else _likeliest(instance, posterior)
    columns = {
        "id": list(instance.rows.all_ids()),
        "label": instance.rows.wrap_labels(labels.astype(np.int64), instance.scale.array),
        "probability_wrong": wrong,
        "suggested": instance.rows.wrap_labels(suggested, instance.scale.array),
    }
    table = pd.DataFrame(columns, index=instance.rows.index)
    table.attrs["monotone"] = features is None
    if monotone and instance.seeks_exceptions:
        table.attrs["exceptions"] = tuple(np.flatnonzero(monotone.exceptions).tolist())
    return table


def _training_data(instance: Instance, features: Any) -> TrainingData:
    statement, data = instance.statement, TrainingData.of(instance, "suspects")
    if statement.votes is not None:
        raise MonooptError("suspects judges one label for each row, so it cannot honour votes. Give y.")
    if features is not None and statement.constraints:
        raise MonooptError(
            f"suspects cannot honour {statement.constraints[0].kind} with features. Drop one of them."
        )
    check_table(statement.n_rows, _MODELS * instance.n_levels, "Finding suspects")
    require_lightgbm()
    _ = instance.box  # rules that clash are reported before any model is fitted
    if features is not None:
        data = replace(data, features=read_features(features, instance.rows))
    if len(data.cases) < 2 or instance.n_levels < 2:
        raise MonooptError("suspects needs at least two labelled rows, and a scale of at least two levels.")
    return data


def _held_out_opinions(data: TrainingData, seed: int) -> tuple[Floats, Floats, float]:
    """`_opinions` for all rows, by models that have not seen them, and the share that a repair changes."""
    cases, n_rows = data.cases, len(data.labels)
    if cases.weights.mean() > 1.5:  # the other cases of a count are evidence, as equal rows are
        cases = replace(cases, groups=None)
    is_large = len(cases) > 50_000 or data.instance.n_levels > _LONG_SCALE
    folds = cases.folds(3 if is_large else 5 if len(cases) > 5_000 else 10, seed)
    opinions, ranks_from_ends = np.zeros((_MODELS, n_rows, data.instance.n_levels)), np.ones((2, n_rows))
    changed, unused = [], np.flatnonzero(~data.usable)
    for done, (training, held_out) in enumerate(folds):
        with step("Judging the labels", done, len(folds)):
            training = training.take(
                np.sort(np.random.default_rng(seed).permutation(len(training))[:MOST_ROWS])
            )
            repaired = data.repair_among(training)
            changed.append(np.average(repaired != training.ranks, weights=training.weights))
            judged = held_out.rows if done else np.r_[held_out.rows, unused]
            opinions[:, judged], ranks_from_ends[:, judged] = _opinions(
                data, training, repaired, judged, seed
            )
    copies = np.flatnonzero(data.originals != np.arange(n_rows))
    for each in (opinions, ranks_from_ends):
        each[:, copies] = each[:, data.originals[copies]]
    return opinions, ranks_from_ends, float(np.mean(changed))


def _opinions(
    data: TrainingData, training: Cases, repaired: Ints, judged: Ints, seed: int
) -> tuple[Floats, Floats]:
    """Each model's log probabilities, and each row's rank among the cases by score, from either end."""
    sample, count_conflicts = (
        data.sample(training),
        _conflict_counter(data.precedents(training.rows, repaired)),
    )
    straight, curved = fit_logit(sample, seed, straight=True), fit_logit(sample, seed)
    # Trees would learn the slips, which the repair has thinned out. But it also erases what features explain.
    trees = boost_logit(curved, sample if data.features else replace(sample, ranks=repaired), seed)

    def judge(start: int, stop: int) -> Floats:
        rows = judged[start:stop]
        inputs = data.inputs(rows)
        logits = curved.logits(inputs)
        above = np.array([sigmoid(straight.logits(inputs)), sigmoid(logits), trees.boosted(inputs, logits)])
        conflicts = count_conflicts(data.values[:, rows])
        return np.concatenate([np.log(level_shares(above) + _LEAST_SHARE), [-2 * np.log1p(conflicts)]])

    known, scores = straight.scores(sample.inputs), straight.scores(data.inputs(judged))
    rising = np.argsort(known)
    up_to = np.r_[0, sample.weights[rising].cumsum()]
    below = (
        up_to[known[rising].searchsorted(scores)] + up_to[known[rising].searchsorted(scores, "right")]
    ) / 2
    opinions = np.concatenate(in_slices("Judging held-out rows", len(judged), judge, SLICE), axis=1)
    return opinions, 1 + np.array([below, up_to[-1] - below])


def _least_priors(cases: Cases, ranks_from_ends: Floats, n_levels: int) -> dict[int, Floats]:
    """For each rare level at an end of the scale, the least chance that a row has it.

    A model that has seen few rows of such a level, or none, cannot place it. If m cases have it or lie beyond
    it, it is likely for the m rows nearest to that end, and ever less so for the others.
    """
    sizes, least = np.bincount(cases.ranks, cases.weights, n_levels), {}
    for beyond, ranks in zip((sizes.cumsum(), sizes[::-1].cumsum()[::-1]), ranks_from_ends, strict=True):
        for level in np.flatnonzero((sizes > 0) & (beyond <= min(_RARE, sizes.sum() / 5))).tolist():
            least[level] = sizes[level] / beyond[level] / 3 * np.minimum(beyond[level] / ranks, 1) ** 2
    return least


def _conflict_counter(precedents: Precedents) -> Callable[[Floats], Ints]:
    """A function that counts, for each row and rank, the precedents that contradict that rank there."""
    ranks, firsts = np.unique(np.sort(precedents.ranks), return_index=True)
    members = np.split(np.argsort(precedents.ranks, kind="stable"), firsts[1:])
    sides = [
        [(index(precedents.places[each]), np.append(precedents.counts[each], 0)) for each in members],
        [
            (index(precedents.places[each[::-1]] ^ TOP), np.append(precedents.counts[each[::-1]], 0))
            for each in members
        ],
    ]

    def count(values: Floats) -> Ints:
        places = precedents.place(values)
        above, below = counts = np.zeros((2, precedents.n_levels, len(places)), dtype=np.int64)
        for side, queries, totals in zip(sides, (places, places ^ TOP), counts, strict=True):
            for rank, (tree, sizes) in zip(ranks, side, strict=True):
                found = np.full((len(places), _MOST_COUNTED), -1, dtype=np.int32)
                dominance.list_above(tree, queries, found)
                totals[rank] = sizes[found].sum(axis=1)
        return (above.cumsum(axis=0) - above + below[::-1].cumsum(axis=0)[::-1] - below).T

    return count


def _monotone_labels(instance: Instance, posterior: Floats) -> Result:
    """The likeliest monotone labeling that meets the problem's rules."""
    statement = instance.statement
    weights = statement.weights.units / np.mean(statement.weights.units, dtype=np.float64)
    costs = -posterior.clip(-_DEAREST) * _COST_STEPS * weights[:, None]
    if instance.n_levels > _LONG_SCALE:
        # Costs that are convex take far less work: the distance from the likeliest level, times its chance.
        slopes = np.ceil(np.exp(posterior.max(axis=1)) * _COST_STEPS * weights)
        costs = slopes[:, None] * abs(np.arange(instance.n_levels) - posterior.argmax(axis=1)[:, None])
    costs = np.rint(costs).astype(np.int64)
    priced = replace(statement, losses=(), cost_table=costs, weights=Weights.ones(statement.n_rows))
    return repair(Instance(priced, instance.order))


def _likeliest(instance: Instance, posterior: Floats) -> Ints:
    """Each row's likeliest level within its own bounds."""
    (lows, highs), ranks = instance.bounds.of_rows(), np.arange(instance.n_levels)
    best = np.where((lows[:, None] <= ranks) & (ranks <= highs[:, None]), posterior, -np.inf).argmax(axis=1)
    return best if instance.exempt is None else np.where(instance.exempt, instance.observed, best)
