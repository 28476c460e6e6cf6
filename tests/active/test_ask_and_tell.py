"""What all learners have in common."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from monoopt.active import ContradictionError, Skip, create
from monoopt.errors import MonooptError

CHAIN = [[1], [2], [3], [4], [5]]
GRADES = ["C", "B", "A"]
every_learner = pytest.mark.parametrize("name", ["random", "mal", "expected", "smal", "smal+"])


def spans(learner):
    return " ".join(low + high for low, high in zip(*learner.intervals(), strict=True))


@every_learner
def test_nothing_left_to_ask(name):
    learner = create(name, [[1], [2]], GRADES)
    while (row := learner.ask()) is not None:
        assert learner.ask() == row
        learner.tell(row, "B")
    assert (len(learner.answers), learner.ask_batch(3)) == (2, [])


@every_learner
def test_a_batch_holds_no_equal_rows(name):
    X = [[1], [4], [4], [7]]
    learner = create(name, X, GRADES)
    assert learner.ask_batch(2)[0] == learner.ask()
    assert len({X[row][0] for row in learner.ask_batch(2)}) == 2
    assert sorted(X[row][0] for row in learner.ask_batch(9)) == [1, 4, 7]


@pytest.mark.parametrize("name", ["mal", "expected", "smal", "smal+"])
def test_a_batch_spreads_out(name):
    rows = sorted(create(name, [[x] for x in range(99)], [0, 1]).ask_batch(3))
    assert min(np.diff(rows)) >= 15


@every_learner
def test_undo_opens_the_inferred_rows_again(name):
    learner = create(name, [[1], [2], [3]], ["L", "H"])
    question = learner.ask()
    learner.tell(1, "H")
    assert spans(learner) == "LH HH HH"
    assert learner.undo().row == 1
    assert (spans(learner), learner.ask()) == ("LH LH LH", question)
    with pytest.raises(MonooptError, match="nothing to undo"):
        learner.undo()


@every_learner
def test_range_answers(name):
    learner = create(name, CHAIN, GRADES)
    learner.tell(1, at_least="B")
    learner.tell(3, at_most="B")
    assert spans(learner) == "CB BB BB BB BA"


@pytest.mark.parametrize("name", ["mal", "smal"])
def test_a_skipped_row_and_its_equals_are_not_asked_but_still_labelled(name):
    learner = create(name, [[1], [4], [4], [7]], ["L", "H"])
    learner.skip(1)
    assert sorted(learner.ask_batch(4)) == [0, 3]
    assert learner.undo() == Skip(1)
    assert learner.ask() == 1
    learner.skip(2)
    learner.tell(0, "H")
    assert spans(learner) == "HH HH HH HH"


def test_the_prediction_is_the_middle_rounded_down():
    assert create("smal", CHAIN[:3], [10, 20, 30, 40], known={1: 20}).predict().tolist() == [10, 20, 30]


def test_a_contradiction_is_reported_and_can_be_corrected():
    learner = create("smal", CHAIN, GRADES, known={0: "C", 1: "A", 2: "B"})
    assert [answer.row for answer in learner.contradictions(3, "C")] == [1, 2]
    assert learner.history == ()
    assert [answer.row for answer in learner.tell(3, at_most="B")] == [1]
    learner.retract(1)
    assert spans(learner) == "CC CB BB BB BA"
    learner.undo()
    assert [answer.row for answer in learner.answers] == [0, 1, 2, 3]


def test_mal_names_the_answer_that_a_new_one_contradicts():
    learner = create("mal", CHAIN, GRADES, known={0: "C", 1: "A"})
    with pytest.raises(
        ContradictionError, match=r"row 3 is 'B'.*row 1 is 'A', as row 3 is above row 1"
    ) as caught:
        learner.tell(3, "B")
    assert [answer.row for answer in caught.value.answers] == [1]
    assert learner.history == ()
    with pytest.raises(ContradictionError, match="row 1 is 'A'"):
        create("mal", CHAIN, GRADES, known={1: "A", 3: "B"})


@every_learner
@pytest.mark.parametrize(
    ("arguments", "ranges", "message"),
    [
        ((5, "A"), {}, "no row 5"),
        ((-1, "A"), {}, "no row -1"),
        ((None, "A"), {}, "no row None"),
        ((True, "A"), {}, "no row True"),
        ((0, "D"), {}, "Row 0: .*'D'"),
        ((0, float("nan")), {}, "Row 0"),
        ((0, ["A"]), {}, "Row 0"),
        ((0,), {}, "either a label, or a range"),
        ((0, "A"), {"at_least": "B"}, "either a label, or a range"),
        ((0,), {"at_least": "A", "at_most": "C"}, "Swap the two"),
    ],
)
def test_a_wrong_tell_changes_nothing(name, arguments, ranges, message):
    learner = create(name, CHAIN, GRADES, known={2: "B"})
    question = learner.ask()
    with pytest.raises(MonooptError, match=message):
        learner.tell(*arguments, **ranges)
    assert (learner.history, learner.ask(), spans(learner)) == ((), question, "CB CB BB BA BA")


@pytest.mark.parametrize(
    "known",
    [
        {1: 20},
        [None, 20, None],
        np.array([np.nan, 20, np.nan]),
        pd.Series([pd.NA, 20, pd.NA], index=[7, 8, 9]),
    ],
)
def test_known_labels_count_as_answers(known):
    learner = create("smal", CHAIN[:3], [10, 20], known=known)
    assert learner.predict().tolist() == [10, 20, 20]
    assert sorted(learner.ask_batch(3)) == [0, 2]


def test_known_labels_of_a_graph_go_by_node():
    graph = nx.DiGraph([("b", "c"), ("a", "b")])
    assert spans(create("smal", graph, ["L", "H"], known={"b": "H"})) == "HH HH LH"
    with pytest.raises(MonooptError, match="'z', which is not a node"):
        create("smal", graph, ["L", "H"], known={"z": "H"})


def test_a_learner_can_be_pickled():
    learner = create("smal+", CHAIN, GRADES, repair="random", known={0: "C", 3: "B"})
    question = learner.ask()
    assert pickle.loads(pickle.dumps(learner)).ask() == question


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("smol", {}, "no learner 'smol'. Choose from: random"),
        ("smal", {"repair": "midway"}, "no option 'repair'. It takes: loss"),
        ("smal", {"score": "best"}, "no score 'best'. Choose from minmax"),
        ("smal", {"score": "no_such_module:f"}, "cannot be imported"),
        ("smal", {"within": 2}, "belongs to score='wrel'"),
        ("smal", {"solver": "gurobi"}, "gurobi"),
        ("smal", {"loss": "l7"}, "l7"),
        ("smal", {"seed": -1}, "seed must be a whole number"),
        ("smal", {"known": ["A"]}, "each of the 5 rows"),
        ("smal", {"levels": ["A"]}, "at least two levels"),
        ("smal+", {"condition": "decided-many", "decided_share": 10}, "at most 1"),
    ],
)
def test_a_bad_option_is_refused_at_once(name, options, message):
    with pytest.raises(MonooptError, match=message):
        create(name, CHAIN, **({"levels": GRADES} | options))
