"""Overruled answers, insisting, and experts who take turns."""

import shutil
from pathlib import Path

import pytest

from monoopt import MonooptError, MonooptWarning
from monoopt.pages.labelling.journal import Skip, Undo
from monoopt.pages.labelling.outputs import write_labels
from monoopt.pages.labelling.view import describe_findings, describe_state
from tests.pages.labelling import OPTIONS, answer, events, interviewing, journal_of, read_table, write_table


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path)


def take_turn(table, expert, *actions, **options):
    with interviewing(table, expert=expert, **options) as interview:
        for action in actions:
            interview.act(action)


def test_an_answer_that_contradicts_nothing_is_listed_when_overruled_and_stands_when_insisted_on(tmp_path):
    # No two of these rows are comparable, and the label follows the first criterion but for one row.
    grades = ["low"] * 20 + ["high"] * 20
    grades[8] = "high"
    lines = [("name", "a", "b", "grade"), *((f"c{i}", 10 * i, 0.5 - i, grades[i]) for i in range(40))]
    output = tmp_path / "out.csv"
    with interviewing(write_table(tmp_path, lines), label="grade", error_rate=0.3) as interview:
        [entry] = describe_findings(interview)["overruled"]
        assert (entry["name"], entry["label"], "contradicts no answer" in entry["reason"]) == ("c8", 0, True)
        write_labels(interview, output)
        assert [row["name"] for row in read_table(output) if row["grade_source"] != "answered"] == ["c8"]
        assert read_table(output)[8]["grade_source"] == "overruled"

        interview.act(answer(8, "high", certain=True))
        write_labels(interview, output)
        assert [read_table(output)[8][f"grade_{end}"] for end in ("monotone", "source")] == [
            "high",
            "insisted",
        ]
        interview.act(Undo())
        state = describe_state(interview)
        assert (state["overruled"], state["last"]) == (1, "Undid insisting on high for c8.")


def test_two_answers_that_contradict_each_other_cannot_both_be_insisted_on(table):
    take_turn(table, "Ann", answer(2, "high", certain=True))
    with pytest.raises(MonooptError, match="low for c5 contradicts high for c2, which Ann has"):
        take_turn(table, "Bob", answer(5, "low", certain=True))
    assert len(events(table, "answer")) == 1
    take_turn(table, "Ann", answer(2, "low", certain=True), answer(5, "high", certain=True))
    with (
        pytest.warns(MonooptWarning, match="plain answer"),
        interviewing(table, decreasing=["size"]) as turned,
    ):
        assert [each.certain for each in turned.learner.answers] == [True, False]


def test_the_budget_skips_undoing_and_the_answers_in_sight_are_each_experts_own(table):
    take_turn(table, "Ann", answer(1, "high"), *(Skip(row=row) for row in range(9)))
    with interviewing(table, expert="Bob", budget=1) as bob:
        state = describe_state(bob)
        assert (state["stage"], state["canUndo"], bob.answers) == ("question", False, {})
        with pytest.raises(MonooptError, match="nothing to undo"):
            bob.act(Undo())
        bob.act(answer(1, "low"))
        assert (describe_state(bob)["stage"], bob.answers) == ("spent", {1: (0, 0)})
    with interviewing(table, expert="ANN") as ann:
        assert (ann.expert, ann.answers, ann.ask(), ann.n_answers) == ("Ann", {1: (2, 2)}, None, 2)


def test_the_result_shows_where_experts_disagree_and_how_often_each_errs(table, monoopt):
    take_turn(table, "Ann", *(answer(row, "low") for row in (0, 2, 3, 4)), answer(8, "high"))
    take_turn(table, "Bob", answer(2, "high"), answer(8, "high"))
    printed = monoopt("label", table, *OPTIONS, "--export -o out.csv").out
    with interviewing(table) as interview:
        rates = interview.learner.error_rates()
        assert describe_findings(interview)["experts"] == [("Ann", 5, rates["Ann"]), ("Bob", 2, rates["Bob"])]
    assert rates["Bob"] > rates["Ann"]
    assert f"Bob: an estimated {rates['Bob']:.0%} of 2 answers" in printed
    assert "high for c2 (Bob) against low for c4 (Ann)" in printed
    rows = read_table(Path("out.csv"))
    assert [row["name"] for row in rows if row["label_disagreement"]] == ["c2", "c3", "c4"]
    assert rows[3]["label_disagreement"] == "against high for c2 (Bob)"
    assert [rows[2][f"label_{end}"] for end in ("answer", "experts", "source")] == [
        "low; high",
        "Ann: low; Bob: high (overruled)",
        "answered",
    ]


def test_a_journal_of_version_1_takes_further_answers(tmp_path):
    table = shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "copy") / "cases.csv"
    options = {"order": {"finish": ["rough", "fine"]}, "segments": ["region"]}
    released = journal_of(table).read_text()

    take_turn(table, None, answer(0, "low"), **options)
    take_turn(table, "Ann", answer(3, "mid"), **options)
    assert journal_of(table).read_text().startswith(released)
    with interviewing(table, **options) as interview:
        assert (sorted(interview.answers), interview.answered_by("Ann")) == ([0, 1, 2], [3])


def test_without_errors_the_questions_end_when_every_row_is_settled(tmp_path):
    table = write_table(tmp_path, [("name", "size"), *((f"c{row}", row * row) for row in range(60))])
    with interviewing(table, error_rate=0) as interview:
        while (state := describe_state(interview))["stage"] == "question":
            assert state["settled"] < 60
            interview.act(answer(interview.question, ["low", "mid", "high"][interview.question // 20]))
    assert (state["settled"], state["spent"] < 20) == (60, True)


def test_a_named_expert_replaces_a_label_of_the_table(tmp_path):
    table = write_table(tmp_path, [("name", "size", "label"), ("a", 1, "low"), ("b", 5, "low"), ("c", 9, "")])
    take_turn(table, "Ann", answer(1, "high"))
    with interviewing(table, expert="Ann") as ann:
        assert [(each.ranks, each.expert) for each in ann.learner.answers if each.row == 1] == [
            ((2, 2), "Ann")
        ]
        assert (ann.learner.predict()[1], ann.spent) == (2, 0)
        ann.act(Undo())
        assert ann.answers[1] == (0, 0)


def test_an_expert_sees_the_others_answers_only_on_finishing(table):
    take_turn(table, "Ann", *(answer(row, "low") for row in (1, 2, 3, 4)), answer(0, "high"))
    with interviewing(table, expert="Bob") as bob:
        bob.act(answer(1, "high"))
        own, whole = describe_findings(bob, own_only=True), describe_findings(bob)
        assert describe_state(bob)["overruled"] == len(own["overruled"]) == 1
    assert ("Ann" in str(own), own["isWhole"], own["disagreements"]) == (False, False, [])
    assert {entry["author"] for entry in whole["overruled"]} == {"Ann", "Bob"}
