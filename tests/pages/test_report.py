"""The report as its reader sees it, in Chromium."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import monoopt
from monoopt.cli import run
from monoopt.pages.report import changes, render_report
from monoopt.pages.report.conflicts import contributions, describe_conflicts
from tests.pages.labelling import read_table, write_table
from tests.shared_data import ROOT, shared


@pytest.fixture
def report_of_file(tabs, tmp_path):
    def open_report(*arguments):
        path = tmp_path / "report.html"
        assert run(["relabel", *map(str, arguments), "--report", str(path)]) == 0
        return tabs(path.as_uri())

    return open_report


@pytest.fixture
def report_of(tabs, tmp_path):
    def open_report(problem, result=None):
        path = tmp_path / "report.html"
        path.write_text(render_report(problem, result or problem.solve()), encoding="utf-8")
        return tabs(path.as_uri())

    return open_report


def lines(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.locator(f"{table} > tbody > tr").evaluate_all(script)


def every_change(page):
    found = lines(page, "#changes")
    while page.is_enabled("#next"):
        page.click("#next")
        found += lines(page, "#changes")
    return found


def test_the_page_agrees_with_the_files_written_beside_it(report_of_file, tmp_path):
    output, listed = tmp_path / "out.csv", tmp_path / "changes.csv"
    page = report_of_file(ROOT / "models" / "loans.toml", "-o", output, "--changes", listed)
    table, expected = pd.read_csv(output), read_table(listed)

    moves = pd.crosstab(table["rating"], table["rating_monotone"]).loc[list("DCBA"), list("DCBA")]
    assert [list(map(int, line[1:-1])) for line in lines(page, "#heat-map")] == moves.to_numpy().tolist()
    assert [(line[0], line[1], line[2], line[5].split()[0]) for line in every_change(page)] == [
        (row["id"], f"{row['old']} → {row['new']}", row["kind"], row["conflicts_with"].split(";")[0])
        for row in expected
    ]
    assert "debt (less is better)" in page.inner_text("#asked")
    assert lines(page, "#costs")[1] == ["D", "0", "3", "5", "7"]
    assert {line[0] for line in lines(page, "#criteria table")} == {"income", "debt", "arrears", "collateral"}
    assert "A separate checker" in page.inner_text("#proof")

    page.select_option("#kind", "tie-break")
    ties = [row["id"] for row in expected if row["kind"] == "tie-break"]
    assert [line[0] for line in every_change(page)] == ties != []
    page.select_option("#kind", "all")
    page.fill("#search", f" {ties[0].lower()}")
    assert lines(page, "#changes")[0][0] == ties[0]
    page.get_by_role("button", name="Compare").first.click()
    own = table.set_index("loan").loc[ties[0], ["income", "debt", "arrears", "collateral", "rating"]]
    assert page.locator(".pair tr").nth(1).locator("td").all_inner_texts() == list(map(str, own))
    page.fill("#search", "no such loan")
    assert (lines(page, "#changes"), page.inner_text("#shown")) == ([], "No change matches.")


def test_diamonds_make_a_small_page_that_still_holds_every_change(report_of_file, tmp_path):
    page = report_of_file(shared("data/clean/diamonds.csv"), "--loss", "zero-one")
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    assert page.locator("*").count() < 1_000
    assert page.inner_text("#shown") == "1 to 25 of 4,845"
    assert "A separate checker" in page.inner_text("#proof")


def test_text_stays_text(report_of_file, tmp_path):
    markup = "</script><i class=injected>{{ 1 }}&amp;<!--"
    rows = [("name", f"size {markup}", "grade"), (f"{markup}1", 1, markup), (f"{markup}2", 5, "low")]
    page = report_of_file(write_table(tmp_path, rows), "--id", "name", "--levels", f"low,{markup}")
    page.get_by_role("button", name="Compare").click()
    for part in "#asked dl", "#costs", "#heat-map", "#inconsistency", "#criteria", "#changes", ".pair":
        assert markup in page.text_content(part)
    assert page.locator(".injected").count() == 0


CHAIN = [1, 2, 3]


@pytest.mark.parametrize(
    ("X", "options", "part", "text"),
    [
        (CHAIN, {"y": [0, 1, 1]}, "#summary", "none was changed"),
        (CHAIN, {"y": [0, 0, 1], "lower": [1, None, None]}, "#changes", "the costs or rules move it"),
        (CHAIN, {"y": [1, None, 0], "unlabelled": "infer"}, "#heat-map", "no label"),
        (CHAIN, {"costs": [[3, 0], [0, 1], [0, 1]], "levels": [0, 1]}, "#summary", "no labels of their own"),
        (CHAIN, {"y": [1, 0, 0], "weights": [0.25, 1, 1]}, "#proof", "The sum is 0.25"),
        (CHAIN, {"y": [2, 0, 0], "loss": "zero-one", "then": ["l1"]}, "#proof", "The sum is 1,"),
        (CHAIN, {"y": [127, 0, 5], "levels": range(128)}, "#heat-map", "0 to 5"),
        (nx.DiGraph(["ab"]), {"y": {"a": 1, "b": 0}}, "#criteria", "given as a graph"),
    ],
)
def test_each_kind_of_problem_is_told_truly(report_of, X, options, part, text):
    assert text in report_of(monoopt.Problem(X, **options)).inner_text(part)


def test_it_claims_no_more_than_was_proved(report_of):
    problem = monoopt.Problem(CHAIN, [1, 0, 0], constraints=[monoopt.ClassCount(1, at_least=2)])
    page = report_of(problem)
    assert "holds no proof of optimality that can be checked" in page.inner_text("#proof")
    assert "cannot say which changes are forced" in page.inner_text("#change-list")
    assert [line[1] for line in lines(page, "#changes")] == ["0 → 1", "0 → 1"]

    page = report_of(problem, replace(problem.solve(), status="feasible", bound=1))
    assert "a cheaper repair may exist" in page.inner_text("#summary")
    assert "none costs less than 1." in page.inner_text("#proof")


def test_a_list_that_is_cut_short_says_so(report_of, monkeypatch):
    monkeypatch.setattr(changes, "MAX_LISTED", 2)
    page = report_of(monoopt.Problem(range(7), [1, 1, 1, 0, 0, 0, 0]))
    assert "first 2 of 3 changes" in page.inner_text("#change-list")
    assert len(lines(page, "#changes")) == 2


@pytest.mark.parametrize("seed", range(12))
def test_each_criterions_conflicts_are_those_of_a_count_by_pairs(seed):
    rng = np.random.default_rng(seed)
    count = 1 + seed % 3
    X, y, segment = rng.integers(3, size=(25, count)), rng.integers(-1, 3, size=25), rng.integers(2, size=25)
    problem = monoopt.Problem(
        pd.DataFrame(X).add_prefix("c").assign(c0=-X[:, 0], segment=segment),
        np.where(y < 0, None, y),
        decreasing=["c0"],
        segments=["segment"],
        unlabelled="infer",
    )
    expected, between_equals = np.zeros((count, 3), dtype=int), 0
    for low, high in itertools.permutations(np.flatnonzero(y >= 0), 2):
        if segment[low] == segment[high] and (X[low] <= X[high]).all():
            better, conflict = X[low] < X[high], y[low] > y[high]
            expected[better] += [1, conflict, conflict and better.sum() == 1]
            between_equals += conflict and not better.any()
    found = {each.name: [each.differing, each.against, each.alone] for each in contributions(problem)}
    assert found == {f"c{dim}": expected[dim].tolist() for dim in range(count)}
    assert describe_conflicts(problem, problem.check(), str)["between_equals"] == between_equals
