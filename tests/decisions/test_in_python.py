"""Decisions as a table in Python."""

import pandas as pd
import pytest

import monoopt

X = pd.DataFrame({"income": [10, 20, 30, 40]}, index=list("pqrs"))


def problem(lines, y="BCBC", **options):
    return monoopt.Problem(X, list(y), levels=list("CBA"), decisions=pd.DataFrame(lines), **options)


def labels(lines, **options):
    return "".join(problem(lines, **options).solve().labels)


@pytest.mark.parametrize(
    ("decision", "expected"), [("accept", "AAAA"), (" Keep", "BBBB"), ("exempt", "BCCC"), (None, "CCCC")]
)
def test_what_each_decision_does(decision, expected):
    assert labels([{"id": "p", "decision": decision, "new": "A"}]) == expected


def test_an_open_line_keeps_its_proposal_where_an_optimum_allows():
    lines = [{"id": "q", "decision": "", "new": "B"}]
    assert {"".join(problem(lines).solve(solver).labels) for solver in ("flow", "networkx")} == {"BBBB"}
    assert [list(each) for each in problem(lines).intervals()] == [list("CCCC"), list("BBBB")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([("p", "reject", None)], "Line 1.*keep.*exempt"),
        ([("p", None, None), ("q", "acept", "B")], "Line 2.*Did you mean 'accept'"),
        ([("p", "keep", None), ("p", None, None)], "Line 2.*duplicate"),
        ([("p", "accept", "Z")], "Line 1.*needs a level"),
        ([(None, "keep", None)], "Line 1.*no id"),
        ([("x", "keep", None)], "No id of the decisions"),
    ],
)
def test_bad_lines_are_refused_by_line(lines, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        problem(pd.DataFrame(lines, columns=["id", "decision", "new"]))


def test_last_quarters_decisions_still_serve():
    lines = pd.DataFrame(
        [
            ("gone", "keep", "B", "B", 5),
            ("p", "accept", "A", "B", 10),
            ("q", "keep", "C", "B", 25),
            ("s", "keep", "A", "B", 40),
        ],
        columns=["id", "decision", "old", "new", "income"],
    )
    decided = problem(lines).statement.rules.decisions
    assert (decided.by_row(), [line.id for line in decided.set_aside]) == ({0: "accept"}, ["gone"])
    assert {row: decided.lines[row].earlier for row in decided.reopened} == {
        1: "keep; since then, income was 25 and is 20",
        3: "keep; since then, the label was A and is C",
    }
    assert labels(lines) == "BBBB"


def test_all_clashes_are_named_at_once_with_their_ways_out():
    with pytest.raises(monoopt.InfeasibleError) as caught:
        labels([{"id": each, "decision": "keep"} for each in "pqrs"])
    assert [clash.rows for clash in caught.value.clashes] == [(0, 1), (0, 3), (2, 3)]
    assert str(caught.value).count("Ways out") == 3
    assert "accept row 'p' at 'C' or lower" in caught.value.clashes[0].text


def test_a_model_file_takes_its_decisions_from_a_file():
    with pytest.raises(monoopt.MonooptError, match="path as decisions"):
        monoopt.open_model("m.toml", decisions=pd.DataFrame({"id": ["p"], "decision": ["keep"]}))
