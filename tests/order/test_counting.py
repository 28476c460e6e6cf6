import numpy as np
import pytest

from monoopt.order.counting import sum_dominating


@pytest.mark.parametrize("seed", range(12))
def test_sums_over_many_blocks_match_comparing_every_pair(seed):
    rng = np.random.default_rng(seed)
    ends = rng.choice([3, 40, 2**30], size=1 + seed % 5)
    places, queries = (
        rng.integers(ends, size=(count, len(ends)), dtype=np.int32) for count in (1024 + 600 * seed, 300)
    )
    weights = rng.integers([2, 5, 10**12][seed % 3], size=len(places))
    expected = (places >= queries[:, None]).all(axis=2) @ weights
    assert sum_dominating(places, weights, queries).tolist() == expected.tolist()
