"""From the outcomes of all runs to the tables that an experiment writes."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Floats
from monoopt.errors import MonooptError
from monoopt.experiments.measures import CALIBRATION_BINS, as_quality
from monoopt.experiments.plan import Plan, Trial
from monoopt.experiments.spec import HELD_OUT, Comparison
from monoopt.experiments.trial import RunRecord

TABLES = ("runs", "summary", "curves", "comparisons", "calibration")

LEAST_MEAN = 0.001  # so that a learner without wrong labels has a ratio
_RESAMPLES = 1000


def tabulate(plan: Plan, outcomes: Mapping[Trial, Mapping[str, RunRecord]]) -> dict[str, pd.DataFrame]:
    """Lines follow the spec's order, whatever the order in which the runs finished."""
    spec = plan.spec
    runs, summary, curves, calibration = [], [], [], []
    checkpoints, at_checkpoints = np.array(spec.checkpoints), np.searchsorted(spec.steps, spec.checkpoints)
    for (pool, error_rate), learner in itertools.product(plan.settings, spec.variants):
        cell = {"pool": pool, "error_rate": error_rate, "learner": learner}
        found = [outcomes[Trial(pool, error_rate, run)][learner] for run in range(spec.runs)]
        measures = _measures(found, spec.losses)
        curves.append(pd.DataFrame(cell | {"questions": spec.steps} | _statistics(measures)))
        measures = {name: values[:, at_checkpoints] for name, values in measures.items()}
        asked = np.minimum.outer([len(outcome["asked"]) for outcome in found], checkpoints)
        per_run = {"asked": asked, **measures, "sampled": np.array([outcome["sampled"] for outcome in found])}
        line = cell | {"questions": checkpoints, "runs": spec.runs} | _statistics(measures)
        line["sampled_runs"] = per_run["sampled"].sum(axis=0)
        if "restarts" in found[0]:
            per_run["restarts"] = np.array([outcome["restarts"] for outcome in found])
            line["restarts"] = per_run["restarts"].mean(axis=0)
        if found[0]["calibration"]:
            brier, rows, claimed, right = (
                np.array([[at[key] for at in outcome["calibration"]] for outcome in found])
                for key in ("brier", "rows", "claimed", "right")
            )
            per_run |= {"brier": brier, "expected_wrong": 1 - claimed.sum(axis=2) / rows.sum(axis=2)}
            line |= {name: per_run[name].mean(axis=0) for name in ("brier", "expected_wrong")}
            rows, claimed, right = rows.sum(axis=0), claimed.sum(axis=0), right.sum(axis=0)
            line["calibration_error"] = abs(claimed - right).sum(axis=1) / rows.sum(axis=1)
            calibration.append(_reliability(cell, checkpoints, rows, claimed, right))
        summary.append(pd.DataFrame(line))
        place = {
            "run": np.arange(spec.runs).repeat(len(checkpoints)),
            "questions": np.tile(checkpoints, spec.runs),
        }
        runs.append(pd.DataFrame(cell | place | {name: values.ravel() for name, values in per_run.items()}))
    every_run = _stacked(runs)
    comparisons = pd.DataFrame([compare(comparison, every_run, plan) for comparison in spec.compare])
    tables = every_run, _stacked(summary), _stacked(curves), comparisons, _stacked(calibration)
    return dict(zip(TABLES, tables, strict=True))


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _measures(outcomes: list[RunRecord], losses: list[str]) -> dict[str, Floats]:
    """Each measure, by run and step."""

    def stacked(key: str) -> Array:
        return np.array([outcome[key] for outcome in outcomes])

    n_rows, n_levels = np.hsplit(stacked("size"), 2)
    recall, precision, q = as_quality(stacked("excluded"), stacked("exact"), n_rows, n_levels)
    measures = {"Q": q, "recall": recall, "precision": precision, "wrong": stacked("wrong") / n_rows}
    if "held_out" in outcomes[0]:
        measures["held_out_wrong"] = stacked("held_out_wrong") / stacked("held_out")
    for name in losses:
        if name not in measures:
            measures[name] = np.array([outcome["measures"][name] for outcome in outcomes])
    return measures


def _statistics(measures: Mapping[str, Floats]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, values in measures.items():
        sd = values.std(axis=0, ddof=1) if len(values) > 1 else np.nan
        found = {"mean": values.mean(axis=0), "sd": sd, "min": values.min(axis=0), "max": values.max(axis=0)}
        columns |= {
            f"{name}_{key}": value for key, value in (found | {"se": sd / np.sqrt(len(values))}).items()
        }
    return columns


def _reliability(
    cell: dict[str, Any], checkpoints: Array, rows: Array, claimed: Array, right: Array
) -> pd.DataFrame:
    checkpoint, tenth = used = rows.nonzero()
    place = {"questions": checkpoints[checkpoint], "bin_from": tenth / CALIBRATION_BINS, "rows": rows[used]}
    shares = {"mean_probability": claimed[used] / rows[used], "share_right": right[used] / rows[used]}
    return pd.DataFrame(cell | place | shares)


def compare(comparison: Comparison, runs: pd.DataFrame, plan: Plan) -> dict[str, Any]:
    """The geometric mean of the ratio of a measure, with a 95% interval from resampling whole runs."""
    spec = plan.spec
    pools = [pool for pool in spec.pools if pool in (comparison.pools or spec.pools)]
    settings = [(pool, rate) for pool, rate in plan.settings if pool in pools]
    pool_of_setting = np.array([pools.index(pool) for pool, _ in settings])
    shape = len(settings), spec.runs, len(spec.checkpoints)
    ours, theirs = (
        runs[comparison.measure][(runs["learner"] == name) & runs["pool"].isin(pools)]
        .to_numpy()
        .reshape(shape)
        for name in (comparison.learner, comparison.against)
    )
    floor = LEAST_MEAN
    if comparison.measure.removeprefix(HELD_OUT) in spec.measures:  # its unit is the user's own
        if min(ours.min(), theirs.min()) < 0:
            raise MonooptError(
                f"The measure {comparison.measure!r} has negative values, so it has no ratio. Remove it from "
                "compare, or give a measure that is 0 at best."
            )
        floor *= max(ours.mean(axis=1).max(), theirs.mean(axis=1).max()) or 1

    def log_ratios(weights: Floats) -> Floats:
        """By setting and checkpoint, given a weight for each pool's each run."""
        above, below = (
            np.einsum("sr,src->sc", weights[pool_of_setting], wrong).clip(floor) for wrong in (ours, theirs)
        )
        return np.log(above / below)

    even = np.full((len(pools), spec.runs), 1 / spec.runs)
    low = high = np.nan  # one run says nothing about the spread
    if spec.runs > 1:
        rng = np.random.default_rng(spec.seed)
        means = [log_ratios(rng.multinomial(spec.runs, even) / spec.runs).mean() for _ in range(_RESAMPLES)]
        low, high = np.exp(np.quantile(means, [0.025, 0.975]))
    logs = log_ratios(even)
    if comparison.per == "pool":
        parts, names = np.array([logs[pool_of_setting == place].mean() for place in range(len(pools))]), pools
    else:
        cells = itertools.product(settings, spec.checkpoints)
        parts, names = logs.ravel(), [f"{pool}, e = {e}, {asked} questions" for (pool, e), asked in cells]
    ratio, worst = float(np.exp(logs.mean())), float(np.exp(parts.max()))
    limits = (ratio, comparison.at_most), (worst, comparison.each_at_most)
    verdicts = [value <= limit for value, limit in limits if limit is not None]
    return {
        "learner": comparison.learner,
        "against": comparison.against,
        "settings": logs.size,
        "ratio": ratio,
        "ratio_low": low,
        "ratio_high": high,
        "at_most": comparison.at_most,
        "worst_ratio": worst,
        "worst": names[parts.argmax()],
        "each_at_most": comparison.each_at_most,
        "target": "" if not verdicts else "met" if all(verdicts) else "missed",
        "measure": comparison.measure,
    }
