"""Conflicts, and the reasons for changes."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import monoopt
from tests.brute_force import feasible_cases


def test_pairs_conflicts_and_explanations():
    for case in feasible_cases(range(300)):
        problem, labelled = case.problem(), case.y >= 0
        if not labelled.any():
            continue
        pairs = np.outer(labelled, labelled) & ~np.eye(len(case.y), dtype=bool)
        violating = pairs & case.below & (case.y[:, None] > case.y)
        violating |= violating.T
        found = problem.check()
        assert found.comparable_pairs == (pairs & (case.below | case.below.T)).sum() // 2
        assert found.violating_pairs == violating.sum() // 2
        assert found.conflicts.tolist() == violating.sum(axis=1).tolist()
        assert all(
            violating[row, other] if other >= 0 else not violating[row].any()
            for row, other in enumerate(found.partner)
        )
        assert problem.conflicts(0).tolist() == np.flatnonzero(violating[0]).tolist()
        changes = problem.explain()
        assert sorted(changes["row"]) == np.flatnonzero(problem.solve().changed).tolist()
        assert changes["forced"].tolist() == sorted(changes["forced"], reverse=True)
        for change in changes.itertuples():
            assert change.forced == (case.optima()[:, change.row] != change.old).all()
            assert len(set(change.conflicts_with)) == min(3, violating[change.row].sum())
            assert violating[change.row, list(change.conflicts_with)].all()


def test_an_explanation_speaks_in_ids_and_levels():
    problem = monoopt.Problem([1, 2, 3], ["A", "B", "B"], levels=["B", "A"], ids=["x", "y", "z"])
    assert problem.explain()["reason"].tolist() == [
        "Forced: row 'y' is at least as good but is labelled 'B' (column 0: 2 against 1); "
        "row 'z' is at least as good but is labelled 'B'."
    ]


def test_a_reason_first_cites_a_row_that_supports_the_new_label():
    X = [(9, 9), *[(8, 8)] * 3, *[(9, 0)] * 2, *[(10, 0)] * 2]
    line = monoopt.Problem(X, list("DCCCAABB"), levels=list("DCBA")).explain().set_index("row").loc[0]
    assert (line.new, line.support, line.conflicts_with[0]) in [("B", 4, 4), ("B", 5, 5)]
    assert f"(index {line.support}) is no better but is labelled 'A' (column 1: 0 against 9)" in line.reason
    assert "'C'" not in line.reason


def test_every_reason_cites_a_supporting_row_where_there_is_one():
    for seed, case in enumerate(feasible_cases(range(300))):
        sizes = [monoopt.ClassCount(seed % 2, at_least=2)] * (seed % 5 == 0)
        try:
            changes = case.problem(constraints=sizes).explain()
        except monoopt.InfeasibleError:
            continue
        for row, old, new, support, reason in changes[["row", "old", "new", "support", "reason"]].to_numpy():
            side, way = (case.below[:, row], 1) if new > old else (case.below[row], -1)
            supporters = side & (case.y >= 0) & (way * (case.y - new) >= 0)
            assert ("at least as good" if new > old else "no better") not in reason
            if supporters.any():
                assert supporters[support]
            elif support >= 0:
                assert side[support]
                assert (case.lows if new > old else case.highs)[support] == new


def test_a_change_that_no_label_supports_names_the_bound_that_moved_it():
    problem = monoopt.Problem([1, 2], [0, 0], levels=[0, 1], lower=[1, None], ids=["p", "q"])
    assert problem.explain()["reason"].tolist() == [
        "Forced: this row must be at least 1.",
        "Forced: row 'p' must be at least 1, and is no better (column 0: 1 against 2).",
    ]


def test_a_change_that_only_a_constraint_asks_for_names_that_one():
    rules = [monoopt.ClassCount(1, at_least=1), monoopt.MaxChanges(2)]
    assert monoopt.Problem([1, 2], [0, 0], levels=[0, 1], constraints=rules).explain()["reason"].tolist() == [
        "Forced: with its old label, a constraint would fail (the number of rows at 1 is at least 1)."
    ]


def test_a_change_for_parity_names_the_two_groups():
    parity = monoopt.Parity(list("nnss"), 1, at_most=0.5)
    (reason,) = monoopt.Problem(
        [1, 2, 3, 4], [0, 0, 1, 1], weights=[1, 1, 2, 2], constraints=parity
    ).explain()["reason"]
    assert "the lead of 's' over 'n' in the share at 1 or above" in reason


def decided(*lines):
    return pd.DataFrame(lines, columns=["id", "decision", "new"])


def test_a_decision_is_the_reason_of_its_change_and_of_those_that_it_brings():
    problem = monoopt.Problem(
        [1, 2, 3, 4, 5],
        [2, 2, 0, 2, 2],
        levels=[0, 1, 2],
        ids=list("abcde"),
        decisions=decided(("b", "accept", 1)),
    )
    reasons = problem.explain().set_index("id")["reason"]
    assert reasons["b"] == "Decided: the review accepted the label 1."
    assert (
        reasons["a"] == "Forced: row 'b' is accepted at 1, and is at least as good (column 0: 2 against 1)."
    )


@pytest.mark.parametrize(
    ("rule", "word"),
    [({"pins": [0, 0, 0, 0, 1]}, "pinned"), ({"decisions": decided((4, "keep", None))}, "kept")],
)
def test_a_row_that_must_keep_its_label_is_cited_first_and_as_such(rule, word):
    line = monoopt.Problem([1, 2, 3, 4, 5], [1, 0, 0, 0, 0], **rule).explain().iloc[0]
    assert line.support == 4
    assert f"(index 4) is at least as good but is labelled 0 and {word} (" in line.reason


def test_values_read_as_their_cells_show_them(tmp_path):
    (tmp_path / "t.csv").write_text(
        "id,share,day,y\na,25%,01/31/2024,2\nb,30%,02/01/2024,1\nc,40%,02/01/2024,1\n"
    )
    problem = monoopt.open_model(tmp_path / "t.csv", id="id")
    assert "(share: 30% against 25%, day: 02/01/2024 against 01/31/2024)" in problem.explain()["reason"][0]
    book = openpyxl.Workbook()
    for line in [("share", "pin", "y"), (0.25, "yes", 2), (0.3, "yes", 1)]:
        book.active.append(line)
        book.active.cell(book.active.max_row, 1).number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(monoopt.InfeasibleError, match="30% against 25%"):
        monoopt.open_model(tmp_path / "t.xlsx", pin="pin").solve()


def test_the_changes_of_one_result_are_not_taken_for_those_of_another():
    problem = monoopt.Problem([1, 2], [1, 0])
    assert [problem.explain(problem.solve(pick=pick))["row"][0] for pick in ("lowest", "highest")] == [0, 1]


def test_a_bound_that_sets_the_label_comes_before_a_row_that_ends_elsewhere():
    problem = monoopt.Problem([1, 2, 3], [2, 0, 0], levels=range(3), lower=[None, None, 2], weights=[1, 5, 1])
    reason = problem.explain().set_index("row")["reason"][2]
    assert reason.startswith("Forced: this row must be at least 2; row 1 (index 0) is no better")
    assert "though it changes to 0" in reason
