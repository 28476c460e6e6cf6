"""The worked examples of Kolkman (2015). Its x1 is row 0."""

import networkx as nx
import numpy as np
import pytest

import monoopt
from monoopt.active import create

DIAMOND = [[1, 1], [1, 2], [2, 1], [2, 2]]
CHAIN = [[x] for x in range(6)]


def figure_4_2():
    graph = nx.empty_graph(range(1, 9), nx.DiGraph)
    nx.add_path(graph, [1, 2, 4])
    nx.add_path(graph, [1, 3, 5, 6, 7, 8])
    return graph


def scores_of(learner):
    return learner.state.gains(learner.state.extremes[:1]).tolist()


def test_the_diamond_of_figure_2_1_has_six_lower_sets():
    assert monoopt.count_lower_sets(DIAMOND)[0] == 6


def test_the_exact_rule_asks_x6_of_figure_4_2():
    total, holding = monoopt.count_lower_sets(figure_4_2())
    assert (total, holding[1], holding[4], holding[5]) == (19, 12, 12, 9)
    assert create("expected", figure_4_2(), [1, 2]).ask() == 5


def test_the_exact_rule_halves_a_chain():
    assert create("expected", [[x] for x in range(9)], [1, 2]).ask() == 4


def test_example_4_1():
    learner = create("mal", figure_4_2(), [1, 2])
    assert scores_of(learner) == [1, 2, 2, 1, 3, 3, 2, 1]
    assert learner.ask() == 4
    learner.tell(4, 2)
    assert scores_of(learner) == [1, 2, 1, 1, 0, 0, 0, 0]
    assert learner.ask() == 1
    learner.tell(1, 1)
    lowest, highest = learner.intervals()
    assert (lowest.tolist(), highest.tolist()) == ([1, 1, 1, 1, 2, 2, 2, 2], [1, 1, 2, 2, 2, 2, 2, 2])
    for row, label in (2, 1), (3, 2):
        assert learner.ask() == row
        learner.tell(row, label)
    assert learner.ask() is None
    assert learner.predict().tolist() == [1, 1, 1, 2, 2, 2, 2, 2]


@pytest.mark.parametrize("rows", [1, 2, 7, 8, 100])
def test_mal_is_binary_search_on_a_chain(rows):
    for cut in range(0, rows + 1, max(1, rows // 7)):
        learner = create("mal", [[x] for x in range(rows)], [1, 2])
        while (row := learner.ask()) is not None:
            learner.tell(row, 1 + (row >= cut))
        assert learner.predict().tolist() == [1] * cut + [2] * (rows - cut)
        assert len(learner.answers) <= rows.bit_length()


def answer_example_5_1(learner, questions):
    """All labels are 1, and the expert is wrong about x3 only."""
    for _ in range(questions):
        row = learner.ask()
        learner.tell(row, 2 if row == 2 else 1)
    return [answer.row for answer in learner.answers]


def test_smal_fails_in_example_5_1():
    learner = create("smal", CHAIN, [1, 2])
    assert scores_of(learner) == [1, 2, 3, 3, 2, 1]
    assert answer_example_5_1(learner, 3) == [2, 0, 1]
    assert scores_of(learner) == [0] * 6
    assert [bound.tolist() for bound in learner.intervals()] == [[1, 1, 2, 2, 2, 2]] * 2


def test_a_conflict_in_example_5_1_gives_two_optima():
    learner = create("smal", CHAIN, [1, 2], known={2: 2, 3: 1})
    assert sorted(learner.state.functions()[0].tolist()) == [[0, 0], [1, 1]]


def test_the_conservative_repair_finds_the_mistake_of_example_5_1():
    learner = create("smal+", CHAIN, [1, 2], repair="conservative")
    assert answer_example_5_1(learner, 5) == [2, 0, 3, 1, 4]
    assert learner.predict().tolist() == [1] * 6


def test_the_boundary_of_example_5_2():
    below, above = create("smal+", figure_4_2(), [1, 2], known={3: 1, 5: 2}).state.boundary
    assert (np.flatnonzero(below).tolist(), np.flatnonzero(above).tolist()) == ([0], [5, 6, 7])
