import numpy as np
import pytest

import monoopt
from monoopt.solvers.flow import solver as flow


@pytest.mark.parametrize("pick", ["lowest", "highest"])
@pytest.mark.parametrize("passes", [0, 6])
def test_searching_downwards_gives_the_labels_of_the_pseudoflow(pick, passes, monkeypatch):
    rng = np.random.default_rng(passes)
    problem = monoopt.Problem(rng.random((6000, 3)), rng.random(6000) < 0.6)
    ways, start = [], flow._greedy_transport

    def watched(nodes, senders, takers, downwards):
        ways.append(downwards)
        return start(nodes, senders, takers, downwards)

    monkeypatch.setattr(flow, "_greedy_transport", watched)
    monkeypatch.setattr(flow, "_MOST_PASSES", passes)
    result = problem.solve(pick=pick)
    assert any(ways)
    assert monoopt.verify(problem, problem.certificate(result)).loss == result.loss
    monkeypatch.setattr(flow, "_are_uneven", lambda gains: True)
    assert np.array_equal(problem.solve(pick=pick).ranks, result.ranks)
