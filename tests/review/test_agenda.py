import numpy as np
import pytest

import monoopt
from monoopt.review import agenda
from tests.brute_force import feasible_cases


def violating_pairs(below, labels):
    return int((below & (labels[:, None] > labels) & (labels >= 0)).sum())


def greedily(below, labels, new):
    labels, lines = labels.copy(), []
    left = np.flatnonzero((labels != new) & (labels >= 0)).tolist()
    while left:
        trials = [
            (violating_pairs(below, np.where(np.arange(len(new)) == row, new, labels)), row) for row in left
        ]
        pairs, row = min(trials)
        lines.append([row, labels[row], new[row], pairs])
        labels[row] = new[row]
        left.remove(row)
    return lines


def lines_of(table):
    return table[["row", "old", "new", "pairs_left"]].to_numpy().tolist()


def test_each_change_leaves_the_fewest_pairs_and_ties_go_to_the_earlier_row():
    for case in feasible_cases(range(250)):
        assert lines_of(case.problem().agenda()) == greedily(case.below, case.y, case.picked("closest"))


@pytest.mark.parametrize("seed", range(4))
def test_exceptions_take_no_part_in_the_pairs(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(7, size=(70, 2)), rng.integers(5, size=70)
    problem = monoopt.Problem(X, y, exempt=rng.random(70) < 0.1, max_up=2, max_down=1, exceptions="fewest")
    result = problem.solve()
    expected = greedily((X[:, None] <= X).all(axis=2), np.where(result.exceptions, -1, y), result.ranks)
    assert lines_of(problem.agenda(result)) == expected
    assert expected[-1][-1] == 0


def test_a_long_list_is_ranked_at_its_head_and_still_holds_every_change(monkeypatch):
    problem = monoopt.Problem(range(20), range(20, 0, -1))
    whole = problem.agenda()
    monkeypatch.setattr(agenda, "MOST_RANKED_IN_FULL", 10)
    monkeypatch.setattr(agenda, "RANKED_AT_LEAST", 4)
    head = problem.agenda()
    assert lines_of(head[:4]) == lines_of(whole[:4])
    assert (sorted(head["row"]), head["pairs_left"].count()) == (sorted(whole["row"]), 4)


def test_a_budget_that_cannot_be_met_points_to_the_agenda():
    with pytest.raises(monoopt.InfeasibleError, match="top of the agenda"):
        monoopt.relabel([1, 2], [1, 0], constraints=monoopt.MaxChanges(0))
