"""Searching, sorting and printing the report, and its size on screen and on disk."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from monoopt.pages.report import lists, packing
from tests.pages.reports import answer, entries, printed, reporter
from tests.shared_data import ROOT, shared

LOANS = ROOT / "models" / "loans.toml"

report_of = pytest.fixture(reporter, name="report_of")


def test_any_id_gets_a_clear_answer(report_of):
    table = "id,x,y\nSociété Müller,1,2\nŁódź,2,1\nc,3,1\ngap,,1\ntwin,4,2\ntwin,5,2\n"
    page = report_of("t.csv --id id --missing skip", t_csv=table)
    assert answer(page, " SOCIETE  muller") == "Société Müller (line 2) was lowered from 2 to 1."
    assert len(entries(page, "changes")) == 1
    assert answer(page, "lodz") == "Łódź (line 3) is unchanged: it keeps its label 1."
    assert answer(page, "gap") == "gap (line 5) was skipped, because it has no value for x."
    assert answer(page, "twin").count("is unchanged") == 2
    assert "These ids contain it:\n\nSociété Müller" in answer(page, "mull")
    assert answer(page, "nobody") == "No row of the table has the id “nobody”."
    assert page.inner_text("#changes-pages span") == "No change matches."


def test_changes_are_sorted_and_filtered_by_size_and_back_keeps_the_filter(report_of):
    page = report_of(LOANS)
    every = entries(page, "changes")
    size = {row["name"]: int(row["steps"][1:]) for row in every}
    page.select_option("#sort", "largest")
    assert [size[row["name"]] for row in entries(page, "changes")] == sorted(size.values(), reverse=True)
    page.select_option("#size", label="2 steps or more")
    page.select_option("#kind", "raised")
    expected = {row["name"] for row in every if row["steps"] in ("+2", "+3")}
    assert {row["name"] for row in entries(page, "changes")} == expected != set()

    page.goto("about:blank")
    page.go_back()
    assert page.input_value("#kind") == "raised"
    assert {row["name"] for row in entries(page, "changes")} == expected
    page.click("#clear")
    assert entries(page, "changes") == every


def test_paper_holds_every_change_the_costs_and_the_filter(report_of, tmp_path):
    page = report_of(LOANS)
    text = printed(page, tmp_path)
    assert len(re.findall(r"L\d+ [A-D] ?→ ?[A-D]", text)) == 52
    assert "D 0 3 5 7" in text
    assert "filtered" not in text
    assert page.locator("#changes > tbody").count() == 25
    page.select_option("#kind", "tie-break")
    assert "The list is filtered (tie-breaks). It shows 3 of 52 changes." in printed(page, tmp_path)


def test_long_ids_and_many_levels_and_criteria_fit_on_screen_and_on_paper(report_of, tmp_path):
    rng, levels = np.random.default_rng(0), [f"notch{rank}" for rank in range(21)]
    table = pd.DataFrame({f"a_criterion_with_a_long_name_{at}": np.arange(21) / 8 for at in range(14)})
    table = table.assign(id=[f"{'Ü' * 90}{row}" for row in range(21)], y=rng.permutation(levels))
    page = report_of(f"t.csv --id id --levels {','.join(levels)}", t_csv=table.to_csv(index=False))
    page.get_by_role("button", name="Compare").first.click()
    assert f"notch0 {' '.join(map(str, range(21)))}" in printed(page, tmp_path)
    overflowing = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.id)"
    # Only on a phone may a table of levels scroll, inside its own box.
    for media, width, boxes in (
        ("screen", 1200, ", .scrolls"),
        ("screen", 360, ""),
        ("print", 688, ", .scrolls"),
    ):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(f"html, .card{boxes}").evaluate_all(overflowing) == []


def test_diamonds_make_a_small_page_that_still_holds_every_change(report_of):
    page = report_of(shared("data/clean/diamonds.csv"), "--loss zero-one")
    assert Path("report.html").stat().st_size < 1_000_000
    assert page.locator("*").count() < 1_000
    assert page.inner_text("#changes-pages span") == "1 to 25 of 4,845"
    assert "A separate checker" in page.inner_text("#proof")
    assert answer(page, "53941").startswith("line 53941 ")


def test_a_page_that_is_cut_short_says_so(report_of, monkeypatch):
    monkeypatch.setattr(lists, "MAX_LISTED", 2)
    monkeypatch.setattr(packing, "MAX_HELD", 2)
    table = "id,x,y\n" + "".join(f"r{row},{row},{int(row < 3)}\n" for row in range(12))
    page = report_of("t.csv --id id", t_csv=table)
    assert "first 2 of 3" in page.inner_text("#change-list")
    assert [row["name"] for row in entries(page, "changes")] == ["r0", "r1"]
    assert "too long for this page" in answer(page, "r2")
