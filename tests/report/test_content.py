"""What the report says, as its reader sees it in Chromium."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from monoopt import LimitError, Problem, __version__
from tests.pages.labelling import read_table, write_table
from tests.pages.reports import answer, entries, lines
from tests.shared_data import ROOT

MODELS = ROOT / "models"
CHAIN = "id,x,y\na,1,2\nb,2,1\nc,3,1\n"


def test_the_page_agrees_with_the_files_written_beside_it(report_of):
    started = datetime.now(UTC).replace(microsecond=0)
    page = report_of(MODELS / "loans.toml", "-o out.csv --changes list.csv --certificate proof.json")
    table, expected = pd.read_csv("out.csv"), read_table(Path("list.csv"))

    moves = pd.crosstab(table["rating"], table["rating_monotone"]).loc[list("DCBA"), list("DCBA")]
    assert [list(map(int, line[1:-1])) for line in lines(page, "#heat-map")] == moves.to_numpy().tolist()
    shown = entries(page, "changes")
    assert [
        (row["name"], row["move"], row["kind"].split()[0], row["reason"].split()[0]) for row in shown
    ] == [
        (row["id"], f"{row['old']} → {row['new']}", row["kind"], row["conflicts_with"].split(";")[0])
        for row in expected
    ]
    assert lines(page, ".costs table")[0] == ["D", "0", "3", "5", "7"]
    assert {line[0] for line in lines(page, "#criteria table")} == {"income", "debt", "arrears", "collateral"}
    assert "A separate checker" in page.inner_text("#proof")

    certificate = json.loads(Path("proof.json").read_text())
    assert page.inner_text("#fingerprint") == certificate["data_sha256"]
    assert page.inner_text("#values-fingerprint") == certificate["source"]["values"]
    assert started <= datetime.fromisoformat(page.get_attribute("time", "datetime")) <= datetime.now(UTC)
    assert f"monoopt {__version__}" in page.inner_text("#origin")


@pytest.mark.parametrize("model", ["pins.toml", "budget.toml"])
def test_no_cited_row_points_the_wrong_way(report_of, model):
    page = report_of(MODELS / model, "-o out.csv")
    table = pd.read_csv("out.csv", index_col="loan").replace({"none": 0, "partial": 1, "full": 2})
    table["debt"] = table["debt"].str.rstrip("%").astype(float)
    values = table[["income", "debt", "arrears", "collateral"]].astype(float) * [1, -1, -1, 1]
    old, new = (table[name].map("DCBA".index) for name in ("rating", "rating_monotone"))
    cited = {row["name"]: row["reason"] for row in entries(page, "changes") if "is labelled" in row["reason"]}
    assert len(cited) > 20
    for name, reason in cited.items():
        other, way = re.search(r"L\d+", reason)[0], 1 if new[name] > old[name] else -1
        assert ("no better" in reason) == (way == 1)
        assert (way * (values.loc[name] - values.loc[other]) >= 0).all()
        assert way * (old[other] - new[name]) >= 0


def test_compare_says_what_it_shows(report_of):
    page = report_of("t.csv --id id", t_csv="id,x,z,y\na,1,5,2\nb,2,5,1\nc,3,6,1\n")
    page.get_by_role("button", name="Compare").click()
    assert page.inner_text(".pair p").startswith(
        "b is at least as good as a on every criterion, so its label should be no lower. Yet it was"
    )
    assert lines(page, ".pair table")[:2] == [["x", "1", "2"], ["z", "5", "5"]]
    assert page.locator(".pair .differs th").all_inner_texts() == ["x", "Old label"]


def test_a_graph_is_explained_by_its_edges_and_paths(report_of):
    model = 'format=1\ndata="t.csv"\nid="id"\nunlabelled="infer"\n[graph]\nedges=[["a","b"],["b","c"]]'
    model = model.replace("]]", '],["c","apart"]]')
    page = report_of("m.toml", m_toml=model, t_csv="id,y\na,2\nb,\nc,1\napart,2\n")
    assert "criterion" not in page.inner_text("body")
    assert [(row["tail"][0], row["head"][0]) for row in entries(page, "edges")] == [("a", "b"), ("b", "c")]
    page.get_by_role("button", name="Compare").click()
    assert "c lies above a in the graph" in page.inner_text(".pair")
    assert "a → b → c" in page.inner_text(".pair")


def test_weights_and_pins_can_be_seen(report_of):
    table = "id,x,w,p,y\na,1,7,yes,2\nb,2,0.25,,1\nc,3,1500,,1\n"
    page = report_of("t.csv --id id --weight w --pin p", t_csv=table)
    page.select_option("#sort", "heaviest")
    shown = entries(page, "changes")
    assert [(row["name"], row["weight"]) for row in shown] == [("c", "1,500"), ("b", "0.25")]
    assert "is labelled 2 (pinned)" in shown[0]["reason"]
    assert lines(page, "#bounded") == [["a", "2", "pinned", "7"]]
    assert "Rule: pinned. Weight: 7." in answer(page, "a")


def test_a_change_that_no_row_supports_cites_the_bound(report_of):
    model = 'format=1\ndata="t.csv"\nid="id"\nlower="l"'
    page = report_of("m.toml", m_toml=model, t_csv="id,x,l,y\na,1,2,1\nb,2,,1\nc,3,,2\n")
    own, other = (row["reason"] for row in entries(page, "changes"))
    assert "This row must be at least 2" in own
    assert "'a' must be at least 2, and is no better" in other
    assert lines(page, "#bounded") == [["a", "1 → 2", "at least 2"]]


def test_declarations_are_counted(report_of):
    model = """format = 1
        data = "t.csv"
        id = "id"
        missing_codes = ["NR"]
        [label]
        levels = ["lo", "hi"]
        aliases = { top = "hi" }
        [criteria.x]
        bands = [10]
        [criteria.z]
        missing = "apart"
    """
    page = report_of("m.toml", m_toml=model, t_csv="id,x,z,y\na,9,1,top\nb,2,2,lo\nc,1,2,lo\nd,20,NR,lo\n")
    for text in "blank in 1 cell of z", "'top' as hi (1 cell of y)", "equal (4 cells)", "of z (1 cell)":
        assert text in page.inner_text("#asked")
    assert "the same blanks. Values of x count as equal within a band." in page.inner_text("#summary")
    assert "3 of 6 pairs" in page.inner_text("#inconsistency")
    assert entries(page, "changes")[0]["reason"].endswith("(z: 2 against 1)")


@pytest.mark.parametrize(
    ("table", "options", "part", "text"),
    [
        ("id,x,y\na,1,1\nb,2,2\n", "", "#summary", "none was changed"),
        (CHAIN + "d,2.5,\n", "--unlabelled infer", "#heat-map", "no label"),
        (CHAIN + "d,2.5,\n", "--unlabelled predict", "#labelled-list", "estimates"),
        (CHAIN, "--loss zero-one --then l1", "#meaning", "same loss may still avoid a forced change"),
        ("id,x,s,y\na,1,n,2\nb,2,s,1\n", "--segments s", "#summary", "with the same s that it equals"),
        ("id,x,s,y\na,1,n,2\nb,2,s,1\n", "--segments s", "#warnings", "Hardly any rows are comparable"),
        ("id,x,e,y\na,1,1,2\nb,2,0,1\nc,2,0,1\n", "--exempt e", "#inconsistency", "1 of 1 pair"),
        ("id,x,e,y\na,1,1,2\nb,2,1,1\n", "--exempt e", "#summary", "Leaving the exempt rows aside"),
        (CHAIN, "--max-changes 1", "#proof", "A separate checker"),
        (CHAIN, "--max-changes 1", "#changes", "forced 1 only"),
        (CHAIN, "--max-changes 1", "#constraints", "binds, with no slack"),
        (CHAIN, "--pick highest", "#asked", "the one with the highest labels"),
        (CHAIN, f"--levels {','.join(map(str, range(128)))}", "#heat-map", "0 to 5"),
    ],
    ids=lambda value: value[:20],
)
def test_each_kind_of_problem_is_told_truly(report_of, table, options, part, text):
    assert text in report_of("t.csv --id id", options, t_csv=table).inner_text(part)


def test_rows_with_only_costs_are_told_truly(report_of):
    model = 'format=1\ndata="t.csv"\n[label]\ncosts=["lo","hi"]'
    page = report_of("m.toml", m_toml=model, t_csv="x,lo,hi\n1,3,0\n2,0,1\n")
    assert "no labels of their own" in page.inner_text("#summary")
    assert lines(page, "#labelled") == [["line 2", "hi"], ["line 3", "hi"]]


def test_an_unproved_repair_is_not_called_the_cheapest(report_of, monkeypatch):
    solve = Problem.solve
    monkeypatch.setattr(Problem, "solve", lambda *given: replace(solve(*given), status="feasible", bound=0))
    monkeypatch.setattr(Problem, "packed_certificate", Mock(side_effect=LimitError("It is too large.")))
    page = report_of("t.csv --id id --max-changes 1", t_csv=CHAIN)
    assert "a cheaper repair may exist" in page.inner_text("#summary")
    assert "none costs less than 0." in page.inner_text("#proof")
    assert "without a solver. It is too large." in page.inner_text("#proof")
    assert "Not known" in page.inner_text("#forced")
    assert [row["kind"].strip() for row in entries(page, "changes")] == ["unsettled"]


def test_text_stays_text(report_of, tmp_path):
    markup = "</script><i/class=injected>{{1}}&amp;<!--"
    rows = [("name", f"size {markup}", "grade"), (f"{markup}1", 1, markup), (f"{markup}2", 5, "low")]
    decisions = f"id,decision,note,{markup}\n{markup}2,keep,{markup},x\n{markup}3,keep,{markup},x\n"
    page = report_of(
        write_table(tmp_path, rows), f"--id name --levels low,{markup} --decisions d.csv", d_csv=decisions
    )
    page.get_by_role("button", name="Compare").click()
    page.fill("#search", markup)
    parts = (
        "#asked dl",
        ".costs",
        "#heat-map",
        "#inconsistency",
        "#criteria",
        "#changes",
        ".pair",
        "#decisions",
    )
    for part in (*parts, "#set-aside", "#answer", "#changes-filtered"):
        assert markup in page.text_content(part)
    assert page.locator(".injected").count() == 0
