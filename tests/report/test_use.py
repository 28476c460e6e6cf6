"""Searching, sorting and printing the report, and its size on screen and on disk."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from monoopt.report import origin
from tests.pages.reports import answer, entries, printed
from tests.shared_data import ROOT, shared

LOANS = ROOT / "models" / "loans.toml"


def test_any_id_gets_a_clear_answer(report_of):
    table = "id,x,y\nSociété Müller,1,3\nŁódź,2,1\nc,3,1\ngap,,1\ntwin,4,2\ntwin,5,2\n"
    page = report_of("t.csv --id id --missing skip", t_csv=table)
    assert answer(page, " SOCIETE  muller").startswith("Société Müller (line 2) was lowered from 3 to 1.")
    assert len(entries(page, "changes")) == 1
    assert answer(page, "lodz").startswith("Łódź (line 3) is unchanged: it keeps its label 1.")
    assert answer(page, "gap").startswith("gap (line 5) was skipped, because it has no value for x.")
    assert answer(page, "twin").count("is unchanged") == 2
    assert "These ids contain it:\n\nSociété Müller" in answer(page, "mull")
    assert answer(page, "nobody").startswith("No row called “nobody” was changed.")
    assert page.inner_text("#changes-pages span") == "Nothing matches."


@pytest.mark.parametrize(("last", "held"), [(1, []), (0, [36, 37, 38, 39])])
def test_the_page_holds_only_the_rows_that_it_lists_or_cites(report_of, last, held):
    labels = [0] * 36 + [1, 1, 1, last]
    table = "id,x,y\n" + "".join(f"p{row}@example.org,{row},{y}\n" for row, y in enumerate(labels))
    page = report_of("t.csv --id id", t_csv=table)
    assert (
        sorted({int(row) for row in re.findall(r"p(\d+)@", Path("report.html").read_text("utf-8"))}) == held
    )
    assert answer(page, "p5@example.org").startswith("No row called “p5@example.org” was changed.")


def test_a_search_takes_whole_words_and_narrows_every_list(report_of):
    table = "id,x,y\nLA1,2.5,A\nLA2,12,B\nLA3,13,B\nLA4,20,AA\nLA5,21,A\nLA6,22,A\n"
    decided = "id,decision,note,approved by\nLA2,keep,has a guarantor.,Zoë Ng\nold,keep,,Zoë Ng\n"
    page = report_of("t.csv --id id --levels B,A,AA --decisions d.csv", t_csv=table, d_csv=decided)

    def found(query):
        page.fill("#search", query)
        return [row["name"] for name in ("changes", "decisions", "set-aside") for row in entries(page, name)]

    assert (found("AA"), found("B"), found("2"), found("2.5")) == (["LA4"], ["LA1", "LA2"], [], ["LA1"])
    assert (found("guarantor"), found("guar"), found("zoe ng")) == (["LA2"], [], ["LA2", "old"])
    assert "The decisions" in page.inner_text("#answer")


def test_next_shows_the_top_of_the_next_page(report_of):
    page = report_of(LOANS)
    page.click("#changes-pages button:last-child")
    assert abs(page.locator("#changes").bounding_box()["y"]) < 2


def test_a_level_never_breaks_beside_a_long_id(report_of):
    table = "id,x,y\n" + "".join(
        f"{name * 60},2024-01-0{x},{y}\n"
        for name, x, y in zip("abc", "123", ["BBB-", "BB", "BB"], strict=True)
    )
    page = report_of("t.csv --id id --levels BB,BBB-", t_csv=table)
    page.set_viewport_size({"width": 390, "height": 750})
    page.get_by_role("button", name="Compare").click()
    boxes = page.locator(".pair table td > *").evaluate_all(
        "all => all.map(each => each.getClientRects().length)"
    )
    assert boxes == [1] * 6
    assert page.evaluate("document.documentElement.scrollWidth") == 390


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
    page.click("#changes-filtered button")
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
    assert "was changed" in answer(page, "53942")


def test_a_page_that_is_cut_short_says_so(report_of, monkeypatch):
    monkeypatch.setattr(origin, "MAX_LISTED", 2)
    table = "id,x,y\n" + "".join(f"r{row},{row},{int(row < 3)}\n" for row in range(12))
    page = report_of("t.csv --id id", t_csv=table)
    assert "first 2 of 3" in page.inner_text("#change-list")
    assert [row["name"] for row in entries(page, "changes")] == ["r0", "r1"]
    assert "cut short" in answer(page, "r11")
