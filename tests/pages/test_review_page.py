"""The review page as people use it, in Chromium."""

from pathlib import Path

import pytest

from tests.pages.reviewing import TABLE, lines, reviewing, write_loans

REVIEW = "m.toml --decisions d.csv"


@pytest.fixture(autouse=True)
def loans(monoopt):
    write_loans()


def settled(page):
    page.wait_for_selector("#review[aria-busy=false][data-ready=true]")
    if page.is_visible("#line"):
        page.wait_for_selector("#review[data-previewed=true]")
    return page


def press(page, *keys):
    for key in keys:
        settled(page).keyboard.press(key)
    return settled(page)


def effect(page, decision):
    return page.inner_text(f"[data-decision={decision}] .effect")


def test_a_review_by_keyboard_from_the_first_line_to_the_files(tabs, monoopt):
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        assert page.inner_text("#heading").strip() == "a: B → C"
        assert effect(page, "keep").startswith("Keeping this label moves 2 others.")
        press(page, "n").keyboard.type("ask; keep a note")
        press(page, "Enter", "k")
        assert lines().loc["a", ["decision", "note"]].tolist() == ["keep", "ask; keep a note"]
        assert page.inner_text("#open") == "3 open"
        assert press(page, "u").input_value("#note") == "ask; keep a note"
        assert press(page, "ArrowRight").inner_text("#heading").startswith("d:")
        assert press(page, "e").inner_text("#heading").startswith("a:")
        assert press(page, "a").inner_text("#verdict") == "The table is signed off"

        with page.expect_download() as download:
            page.click("#download-output")
        assert download.value.suggested_filename == "t-reviewed.csv"
        assert lines(download.value.path(), "loan")["rating_monotone"].tolist() == list("CCCABB")
        settled(page).click("#stop")
        assert "t-report.html" in page.wait_for_selector("#farewell").inner_text()
        command = page.inner_text("#command")
    assert monoopt(command.removeprefix("monoopt ")).status == 0


def test_a_second_press_does_not_decide_the_next_line(tabs):
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        page.clock.install()
        page.clock.pause_at("2100-01-01")  # however slow the machine, no time passes for reading
        page.keyboard.press("a")
        page.keyboard.press("a")
        page.locator("#heading", has_text="d:").wait_for()
        page.wait_for_selector("#review[aria-busy=false][data-previewed=true]")
        page.keyboard.press("a")
        page.click("#accept")
        assert "not recorded" in page.inner_text("#status")
        assert lines()["decision"].tolist() == ["accept", ""]


def test_clashes_are_shown_with_their_ways_out(tabs):
    Path("d.csv").write_text("id,decision\na,keep\nb,keep\n")
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        assert "Ways out" in page.inner_text("#clashes")
        assert "ends all clashes" in effect(page, "exempt")
        assert press(page, "c").is_hidden("#clashes")
        assert (page.is_disabled("#keep"), "would clash" in effect(page, "keep")) == (True, True)
        assert "not recorded" in press(page, "k").inner_text("#status")
        page.get_by_role("button", name="Keep B all the same").click()
        settled(page)
        assert lines().loc[["a", "b"], "decision"].tolist() == ["keep", ""]


def test_any_row_is_found_and_its_text_stays_text_in_a_narrow_window(tabs):
    name = "<img src=x onerror=alert(1)></script>Crédit" + "x" * 80
    write_loans(TABLE.replace("\nf,", f"\n{name},"))
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        page.set_viewport_size({"width": 360, "height": 640})
        press(page, "/").keyboard.type("CREDIT")
        page.keyboard.press("Enter")
        page.locator("#heading", has_text=name).wait_for()
        settled(page).select_option("#level", "A")
        settled(page).click("#accept")
        assert name in settled(page).inner_text("#status")
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.fill("#search", "nobody")
        page.locator("#found", has_text="No id or note").wait_for()
    assert lines().loc[name, ["decision", "new"]].tolist() == ["accept", "A"]


def test_a_tab_that_is_behind_records_nothing(tabs):
    with reviewing(REVIEW) as address:
        first, second = settled(tabs(address)), settled(tabs(address))
        press(first, "e")
        assert "nothing was recorded" in press(second, "a").inner_text("#notice")
        assert lines().loc["a", "decision"] == "exempt"
    second.click("#after")
    second.locator("#notice", has_text="The command has stopped").wait_for()


def test_a_note_that_is_begun_while_a_decision_saves_belongs_to_that_line(tabs):
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        page.keyboard.type("anagreed with desk")
        page.locator("#heading", has_text="accepted").wait_for()
        press(page, "Enter").locator("#heading", has_text="d:").wait_for()
        assert lines()[["decision", "note"]].to_numpy().tolist() == [["accept", "agreed with desk"], ["", ""]]


def test_words_that_begin_like_two_shortcuts_decide_nothing(tabs):
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        for words in "Another look", "and a call", "known", "also":
            settled(page).keyboard.type(words)
            page.keyboard.press("Enter")
        press(page, "ArrowRight").locator("#heading", has_text="d:").wait_for()
        assert lines().loc["a", ["decision", "note"]].tolist() == ["", "Another look and a call known also"]


def test_a_chosen_level_is_accepted_by_the_key(tabs):
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        assert press(page, "l", "a").input_value("#level") == "2"
        press(page, "Escape", "ArrowRight", "l", "c", "a")
        assert lines().loc["d", ["decision", "new"]].tolist() == ["accept", "C"]


def test_many_lines_are_accepted_at_once_and_the_rest_can_be_left_unmade(tabs):
    Path("d.csv").write_text("id,decision,income\nf,keep,55\nz,keep,1\nb,,20\n")
    with reviewing(REVIEW) as address:
        page = settled(tabs(address))
        page.select_option("#kind", "gone")
        page.click("#lines >> text=z")
        assert press(page, "d").inner_text("#open") == "3 open"
        page.select_option("#kind", "")
        page.locator("#accept-all", has_text="3 lines").wait_for()
        assert "Dismiss 1 earlier decision" in press(page, "b").inner_text("#bulk")
        assert "".join(lines()["decision"]) == "dismiss"
        page.click("#confirm-all")
        assert settled(page).inner_text("#verdict") == "The table is signed off"
        assert press(page, "u").inner_text("#open") == "3 open"
        assert "nobody has agreed" in press(page, "a", "f").inner_text("#standing")
        page.check("#decided-only")
        page.wait_for_selector("#download-certificate", state="detached")
        page.click("#stop")
        page.wait_for_selector("#farewell")
    assert "".join(lines("t-reviewed.csv", "loan")["rating_partial"]) == "CCCABB"
