"""From the outcomes of all runs to the tables that an experiment writes."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Array, Floats
from monoopt.experiments.measures import CALIBRATION_BINS, as_quality
from monoopt.experiments.spec import Comparison, Spec
from monoopt.experiments.trial import Outcome, Trial

MEASURES = ("Q", "recall", "precision", "wrong")
ERROR_FLOOR = 0.001
_RESAMPLES = 1000


@dataclass(frozen=True)
class Tables:
    runs: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame
    comparisons: pd.DataFrame
    calibration: pd.DataFrame


def tabulate(spec: Spec, outcomes: Mapping[Trial, Mapping[str, Outcome]]) -> Tables:
    """Lines follow the spec's order, whatever the order in which the runs finished."""
    runs, summary, curves, calibration = [], [], [], []
    checkpoints, at_checkpoints = np.array(spec.checkpoints), np.searchsorted(spec.steps, spec.checkpoints)
    for pool, error_rate, learner in itertools.product(spec.pools, spec.error_rates, spec.contestants):
        cell = {"pool": pool, "error_rate": error_rate, "learner": learner}
        found = [outcomes[Trial(pool, error_rate, run)][learner] for run in range(spec.runs)]
        measures = _measures(found)
        curves.append(pd.DataFrame(cell | {"questions": spec.steps} | _statistics(measures)))
        measures = {name: values[:, at_checkpoints] for name, values in measures.items()}
        asked = np.minimum.outer([len(outcome["asked"]) for outcome in found], checkpoints)
        per_run = {"asked": asked, **measures, "sampled": np.array([outcome["sampled"] for outcome in found])}
        line = cell | {"questions": checkpoints, "runs": spec.runs} | _statistics(measures)
        line["sampled_runs"] = per_run["sampled"].sum(axis=0)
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
    comparisons = pd.DataFrame([_compare(comparison, every_run, spec) for comparison in spec.compare])
    return Tables(every_run, _stacked(summary), _stacked(curves), comparisons, _stacked(calibration))


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _measures(outcomes: list[Outcome]) -> dict[str, Floats]:
    """Each measure, by run and step."""
    n_rows, n_levels = outcomes[0]["size"]
    excluded, exact, wrong = (
        np.array([one[key] for one in outcomes]) for key in ("excluded", "exact", "wrong")
    )
    recall, precision, q = as_quality(excluded, exact, n_rows, n_levels)
    return dict(zip(MEASURES, (q, recall, precision, wrong / n_rows), strict=True))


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


def _compare(comparison: Comparison, runs: pd.DataFrame, spec: Spec) -> dict[str, Any]:
    """The geometric mean of the ratio of wrong labels, with a 95% interval from resampling whole runs."""
    pools = [pool for pool in spec.pools if pool in (comparison.pools or spec.pools)]
    shape = len(pools), len(spec.error_rates), spec.runs, len(spec.checkpoints)
    ours, theirs = (
        runs["wrong"][(runs["learner"] == name) & runs["pool"].isin(pools)].to_numpy().reshape(shape)
        for name in (comparison.learner, comparison.against)
    )

    def log_ratios(weights: Floats) -> Floats:
        """By pool, error rate and checkpoint, given a weight for each pool's each run."""
        above, below = (
            np.einsum("pr,perc->pec", weights, wrong).clip(ERROR_FLOOR) for wrong in (ours, theirs)
        )
        return np.log(above / below)

    even = np.full((len(pools), spec.runs), 1 / spec.runs)
    rng = np.random.default_rng(spec.seed)
    resampled = [log_ratios(rng.multinomial(spec.runs, even) / spec.runs).mean() for _ in range(_RESAMPLES)]
    low, high = np.exp(np.quantile(resampled, [0.025, 0.975]))
    logs = log_ratios(even)
    if comparison.per == "pool":
        parts, names = logs.mean(axis=(1, 2)), pools
    else:
        settings = itertools.product(pools, spec.error_rates, spec.checkpoints)
        parts, names = logs.ravel(), [f"{pool}, e = {e}, {asked} questions" for pool, e, asked in settings]
    ratio, worst = float(np.exp(logs.mean())), float(np.exp(parts.max()))
    targets = (ratio, comparison.at_most), (worst, comparison.each_at_most)
    verdicts = [value <= target for value, target in targets if target is not None]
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
    }
