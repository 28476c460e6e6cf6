"""Exactly uniform monotone labelings, by coupling from the past (Propp and Wilson, 1996)."""

import numpy as np

from monoopt.arrays import Ints
from monoopt.limits import check_size, check_table
from monoopt.model.values import whole_number
from monoopt.optima.markov_chains import sweep_coupled
from monoopt.optima.random_walk import lists
from monoopt.order.base import Order
from monoopt.progress import checkpoint

_SLICE_STEPS = 1 << 24


def sample_uniformly(order: Order, n_levels: int, size: int, seed: int) -> Ints:
    top, size = whole_number(n_levels, "n_levels", least=1) - 1, whole_number(size, "size")
    check_size(levels=n_levels)
    check_table(size, order.n_rows, "So large a sample")
    lower, upper = order.cover_pairs()
    below, above = lists(upper, lower, order.n_points), lists(lower, upper, order.n_points)
    sweeps_a_slice = _SLICE_STEPS // (order.n_points + len(lower)) + 1
    keys = np.random.default_rng(whole_number(seed, "seed")).integers(2**63, size=size).tolist()
    samples = np.empty((size, order.n_rows), dtype=np.int64)
    chains = np.empty((2, order.n_points), dtype=np.int32)
    past = 8
    for done, key in enumerate(keys):
        # Any start far enough back gives the same labeling, so the last one's distance is a good first try.
        past = max(past // 4, 8)
        while True:
            chains[0], chains[1] = 0, top
            for start in range(past, 0, -sweeps_a_slice):
                checkpoint("Sampling labelings", done, size)
                sweep_coupled(below, above, top, chains, key, start, max(start - sweeps_a_slice, 0))
            if np.array_equal(*chains):
                break
            past *= 2
        samples[done] = chains[0, order.point_of_row]
    return samples
