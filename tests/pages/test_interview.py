import numpy as np
import openpyxl
import pytest

import monoopt
from monoopt.pages.labelling.journal import Keep, Skip, Undo
from monoopt.pages.labelling.outputs import write_labels
from monoopt.pages.labelling.view import describe_case, describe_state
from tests.pages.labelling import LEVELS, answer, interviewing, read_table, write_table


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path)


def test_undo_brings_back_the_question_and_reopens_what_was_inferred(table):
    with interviewing(table) as interview:
        before = describe_state(interview)
        interview.act(answer(row := interview.ask(), "high"))
        assert describe_state(interview)["expectedWrong"] < before["expectedWrong"]
        interview.act(Undo())
        assert describe_state(interview) == before | {
            "revision": 2,
            "last": f"Undid the answer high for c{row}.",
        }


def test_skips_and_corrections_cost_nothing_of_the_budget(table):
    with interviewing(table, budget=2) as interview:
        skipped = interview.ask()
        interview.act(Skip(row=skipped))
        first = interview.ask()
        assert first != skipped
        interview.act(answer(first, "low"))
        interview.act(answer(first, "mid"))
        assert interview.answers == {first: (1, 1)}
        interview.act(answer(interview.ask(), "mid"))
        assert describe_state(interview)["stage"] == "spent"
    with interviewing(table, budget=2) as interview:
        assert interview.ask() is None
    with interviewing(table, budget=3) as interview:
        assert interview.ask() is not None


def test_a_contradiction_holds_the_next_question_until_it_is_kept_or_corrected(table):
    with interviewing(table) as interview:
        for action in answer(1, "mid"), answer(2, "mid", "high"), answer(8, "high"), answer(5, "low"):
            interview.ask()
            interview.act(action)
        assert (interview.contradiction(), interview.ask()) == ((5, [1, 2]), None)
        interview.act(answer(1, "low"))
        assert interview.contradiction() == (5, [2])
        interview.act(Keep())
        assert interview.ask() is not None
        interview.act(Undo())
        assert interview.contradiction() == (5, [2])
        interview.act(answer(5, "mid"))
        assert interview.contradiction() is None


def test_the_replay_restores_the_state_after_any_actions(tmp_path):
    rng = np.random.default_rng(0)
    table = write_table(
        tmp_path, [("name", "a", "b"), *((f"c{i}", *rng.integers(4, size=2)) for i in range(25))]
    )
    stages = set()
    state = None
    for _ in range(6):
        with interviewing(table) as interview:
            assert state in (None, describe_state(interview))
            for _ in range(4):
                state = describe_state(interview)
                row, (low, high) = state["focus"]["case"]["row"], sorted(rng.integers(3, size=2))
                other = Keep() if state["stage"] == "contradiction" else Skip(row=row)
                choices = [answer(row, LEVELS[low], LEVELS[high]), answer(row, LEVELS[low]), other]
                interview.act(Undo() if interview.steps and rng.random() < 0.2 else rng.choice(choices))
                stages.add(state["stage"])
            state = describe_state(interview)
    assert stages == {"question", "contradiction"}


def test_the_nearest_answered_cases_are_shown_and_only_comparable_ones(tmp_path):
    rows = {"own": (5, 5), "far": (1, 9), "near": (4, 5), "between": (3, 6), "twin": (5, 5)}
    rows |= {"better": (7, 2), "apart": (6, 8)}
    lines = [("name", "gain", "cost", "grade"), *((name, *values, "mid") for name, values in rows.items())]
    with interviewing(write_table(tmp_path, lines), label="grade", decreasing=["cost"]) as interview:
        shown = describe_case(interview, 0)
    names = {side: [card["name"] for card in shown[side]] for side in ("below", "equal", "above")}
    assert names == {"below": ["near", "between"], "equal": ["twin"], "above": ["better"]}
    assert (shown["case"]["cells"], shown["hidden"]) == (["5", "5"], 1)


def test_labels_in_the_table_count_as_answers_but_not_against_the_budget(tmp_path):
    lines = [("name", "size", "grade"), ("a", 1, " LOW"), ("b", 5, ""), ("c", 9, "high")]
    with interviewing(write_table(tmp_path, lines), budget=5, label="grade") as interview:
        assert (interview.answers, interview.ask()) == ({0: (0, 0), 2: (2, 2)}, 1)
        interview.act(answer(2, "mid"))
        assert (interview.answers[2], interview.spent) == ((1, 1), 0)
        interview.act(Undo())
        assert interview.answers[2] == (2, 2)
        interview.act(answer(1, "mid"))
        assert describe_state(interview)["stage"] == "exhausted"


def test_only_cases_of_one_segment_contradict_each_other(tmp_path):
    lines = [("name", "region", "size"), ("a", "east", 1), ("b", "west", 2), ("c", "east", 4)]
    with interviewing(write_table(tmp_path, lines), segments=["region"]) as interview:
        interview.act(answer(0, "high"))
        interview.act(answer(1, "low"))
        assert interview.contradiction() is None
        interview.ask()
        interview.act(answer(2, "low"))
        assert describe_state(interview)["focus"]["below"][0]["cells"] == ["1", "east"]


def test_a_graph_orders_the_cases(tmp_path):
    write_table(tmp_path, [("name", "note"), ("top", "x"), ("left", "y"), ("right", "z")])
    model = tmp_path / "model.toml"
    model.write_text(
        'format = 1\ndata = "cases.csv"\nid = "name"\n[graph]\nedges = [["left", "top"], ["right", "top"]]'
    )
    with interviewing(model) as interview:
        interview.act(answer(1, "high"))
        interview.ask()
        interview.act(answer(0, "low"))
        shown = describe_state(interview)["focus"]
    assert ([card["name"] for card in shown["below"]], shown["details"]) == (["left"], [("note", "x")])


def test_the_export_labels_every_row_monotonely_and_keeps_what_the_expert_said(tmp_path):
    sizes = ["007", 10, "", 20, 30, 40, 55, 60]
    table = write_table(tmp_path, [("name", "size"), *((f"c{row}", size) for row, size in enumerate(sizes))])
    with interviewing(table, missing="skip") as interview:
        for action in answer(0, "high"), answer(1, "low"), answer(2, "low"), answer(5, "mid", "high"):
            interview.act(action)
        write_labels(interview, tmp_path / "out.csv")
        shares = interview.learner.probabilities()
    rows = read_table(tmp_path / "out.csv")
    assert [row["size"] for row in rows] == list(map(str, sizes))
    assert set(rows.pop(2).values()) == {"c2", ""}
    assert [row["label_answer"] for row in rows] == ["high", "low", "low", "", "", "mid to high", ""]
    sources = ["overruled", "answered", "answered", "inferred", "inferred", "answered", "inferred"]
    assert [row["label_source"] for row in rows] == sources
    ranks = {
        end: [LEVELS.index(row[f"label_{end}"]) for row in rows] for end in ("lowest", "monotone", "highest")
    }
    assert monoopt.Problem(range(7), ranks["monotone"]).check().monotone
    assert (np.diff(list(ranks.values()), axis=0) >= 0).all()
    probabilities = [float(row["label_probability"]) for row in rows]
    assert probabilities == pytest.approx(shares[range(7), ranks["monotone"]], abs=1e-3)


def test_declared_codes_aliases_bands_and_blanks_order_the_cases_and_are_shown_as_typed(tmp_path):
    lines = [("name", "age", "care"), ("a", 31, "gd"), ("b", 39, "good"), ("c", -999, "poor"), ("d", 50, "")]
    write_table(tmp_path, lines)
    model = tmp_path / "model.toml"
    text = """format = 1\ndata = "cases.csv"\nmissing_codes = ["-999"]
        [criteria.age]\nbands = [30, 40]\nmissing = "as-lowest-label"
        [criteria.care]\nlevels = ["poor", "good"]\naliases = { gd = "good" }\nmissing = "apart"
    """
    model.write_text(text)
    with interviewing(model) as interview:
        for row in range(1, 4):
            interview.act(answer(row, "mid"))
        shown = describe_case(interview, 0)
    cells = {side: [card["cells"] for card in shown[side]] for side in ("below", "equal", "above")}
    assert cells == {"below": [["-999", "poor"]], "equal": [["39", "good"]], "above": []}
    assert (shown["case"]["cells"], shown["below"][0]["places"][0]) == (["31", "gd"], None)
    model.write_text(text.replace("[30, 40]", "[35]"))
    with interviewing(model) as interview:
        assert [card["name"] for card in describe_case(interview, 0)["above"]] == ["b"]


def test_a_workbooks_numbers_are_shown_in_their_format(tmp_path):
    book = openpyxl.Workbook()
    for line in ("name", "share"), ("a", 0.1534), ("b", 0.5):
        book.active.append(line)
    book.active["B2"].number_format = "0.0%"
    book.save(tmp_path / "cases.xlsx")
    with interviewing(tmp_path / "cases.xlsx") as interview:
        assert describe_case(interview, 0)["case"]["cells"] == ["15.3%"]


def test_probabilities_are_written_with_the_tables_decimal_comma(tmp_path):
    table = tmp_path / "cases.csv"
    table.write_text("name;size\na;1,5\nb;2,25\nc;7\n")
    with interviewing(table) as interview:
        write_labels(interview, tmp_path / "out.csv")
    written = (tmp_path / "out.csv").read_text()
    assert (written.count(";0,"), "." in written) == (3, False)


def test_overruled_labels_stop_no_answer_and_new_cases_come_first(tmp_path):
    grades = ["high", *["low"] * 5, *["high"] * 6]
    lines = [("name", "size", "label"), *((f"c{i}", i * i, grade) for i, grade in enumerate(grades))]
    lines += [*((f"twin{i}", 0, "") for i in range(30)), ("new", 7, ""), ("top", 500, "")]
    table = write_table(tmp_path, lines)
    with interviewing(table) as interview:
        for _ in range(2):
            row = interview.ask()
            assert row >= 42
            interview.act(answer(row, "low"))
            if row == 42:  # it contradicts only the first label
                assert (interview.contradicted_by(row, (0, 0)) != (), interview.contradiction()) == (
                    True,
                    None,
                )
            else:
                assert interview.contradiction() == (43, list(range(6, 12)))
                interview.act(Keep())
