"""How many wrong labels one learner leaves, as a multiple of another's."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from monoopt.arrays import Floats
from monoopt.experiments.plan import Plan
from monoopt.experiments.sections import Comparison

ERROR_FLOOR = 0.001
_RESAMPLES = 1000


def compare(comparison: Comparison, runs: pd.DataFrame, plan: Plan) -> dict[str, Any]:
    """The geometric mean of the ratio of wrong labels, with a 95% interval from resampling whole runs."""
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

    def log_ratios(weights: Floats) -> Floats:
        """By setting and checkpoint, given a weight for each pool's each run."""
        above, below = (
            np.einsum("sr,src->sc", weights[pool_of_setting], wrong).clip(ERROR_FLOOR)
            for wrong in (ours, theirs)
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
