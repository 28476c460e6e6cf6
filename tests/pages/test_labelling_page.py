"""The page as an expert uses it, in Chromium."""

import re

import pytest

from tests.pages.labelling import answer, events, interviewing, read_table, serving, write_table


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path)


def settled(page):
    page.wait_for_selector("#interview[aria-busy=false][data-ready=true]:not([data-waiting=true])")
    return page


def press(page, *keys):
    for key in keys:
        settled(page).keyboard.press(key)
    return settled(page)


def click(page, name):
    settled(page).locator("#levels").get_by_role("button", name=name, exact=True).click()
    return settled(page)


def said(table):
    return [(event["lowest"], event["highest"]) for event in events(table, "answer")]


def test_answering_by_key_and_click_with_ranges_skip_and_undo_to_the_end(tabs, table):
    output = table.with_name("out.csv")
    with interviewing(table, budget=4) as interview, serving(interview, output) as address:
        page = settled(tabs(address))
        first = page.inner_text("#heading")
        assert first == f"Which label for c{interview.question}?"
        assert page.inner_text("#counter") == "Question 1 of 4"
        assert f"{interview.learner.expected_errors():.1f}." in page.inner_text("#expected")

        assert press(page, "s").inner_text("#heading") != first
        assert press(page, "u").inner_text("#heading") == first
        assert page.inner_text("#status") == f"Undid skipping c{interview.question}."
        assert "{} to {}".format(*interview.learner.expected_error_range()) in page.inner_text("#range-wrong")
        press(page, "2")
        assert re.search(r"c\d", first)[0] in page.inner_text("#comparison thead")
        click(page, "mid")
        click(page, "mid to high")
        press(page, "r", "2", "1")
        assert said(table) == [("mid", "mid"), ("mid", "mid"), ("mid", "high"), ("low", "mid")]
        assert page.inner_text("#heading") == "That was the last of 4 questions"
        assert page.inner_text("#settled").startswith(f"{interview.learner.settled().sum()} of 9")

        with page.expect_download() as download:
            page.click("#download")
        assert download.value.suggested_filename == "cases-labelled.csv"
        settled(page).click("#finish")
        page.wait_for_selector("#farewell:visible")
    assert read_table(output) == read_table(download.value.path())
    assert [row["label_source"] for row in read_table(output)].count("inferred") == 5


def test_a_contradiction_is_shown_beside_the_earlier_answer_to_keep_or_correct(tabs, table):
    with interviewing(table) as interview:
        interview.act(answer(0, "mid"))
        with serving(interview) as address:
            page = press(tabs(address), "1")
            assert "contradicts" in page.inner_text("#heading")
            assert page.locator("#comparison tfoot button").all_inner_texts() == ["mid change", "low change"]
            assert press(page, "3", "Enter").inner_text("#counter") == "Question 3"
            assert "contradicts" in press(page, "u").inner_text("#heading")

            page.get_by_title("Change the answer for c0").click()
            assert settled(page).inner_text("#heading") == "Change the label of c0"
            assert press(page, "1").inner_text("#counter") == "Question 3"
        assert set(interview.answers.values()) == {(0, 0)}


def test_a_double_click_a_held_key_and_a_second_tab_record_nothing_twice(tabs, table):
    with interviewing(table) as interview, serving(interview) as address:
        page, other = settled(tabs(address)), settled(tabs(address))
        page.get_by_role("button", name="mid", exact=True).hover()
        for count in (1, 2):  # the next question is already there when the second click comes
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            settled(page)
        assert len(said(table)) == 1
        for _ in range(3):
            page.keyboard.down("2")
            settled(page)
        page.keyboard.up("2")
        assert len(said(table)) == 2

        assert "Nothing was recorded" in press(other, "3").inner_text("#notice")
        assert other.inner_text("#heading") == page.inner_text("#heading")
        assert said(table) == [("mid", "mid")] * 2
    assert "The command has stopped" in press(page, "2").inner_text("#notice")


@pytest.mark.parametrize(
    ("levels", "keys", "level"),
    [
        ([0, 1, 2], ["1"], "1"),
        (["C", "B", "A"], ["a"], "A"),
        (["S", "M", "L"], ["1"], "S"),
        (list(range(1, 13)), ["1", "2", "Enter"], "12"),
    ],
)
def test_keys_suit_the_scale(tabs, table, levels, keys, level):
    with interviewing(table, levels=levels) as interview, serving(interview) as address:
        press(tabs(address), *keys)
    assert said(table) == [(level, level)]


def test_typed_text_is_never_a_shortcut(tabs, table):
    levels = ["Unacceptable", "Fair", "Strong"]
    with interviewing(table, levels=levels) as interview, serving(interview) as address:
        page = settled(tabs(address))
        for text in "Strong", "very sure", "unacceptable":
            page.click("#case")
            press(page, *text, "Enter")
        assert (said(table), interview.revision) == ([("Strong",) * 2, ("Unacceptable",) * 2], 2)


def test_a_disagreement_appears_on_finishing_with_both_cases_in_sight(tabs, table):
    with interviewing(table, expert="Ann") as ann:
        ann.act(answer(3, "high"))
    with interviewing(table, expert="Bob", budget=1) as bob:
        bob.act(answer(5, "low"))
        with serving(bob) as address:
            page = settled(tabs(address))
            assert "Ann" not in page.inner_text("body")
            page.click("#finish")
            page.wait_for_selector(".pair")
            assert page.locator(".pair td").all_inner_texts() == [
                "c5",
                "c3",
                "low (Bob)",
                "high (Ann)",
                "50",
                "30",
            ]
            assert page.eval_on_selector_all(".pair td", IS_IN_SIGHT) == [True] * 6


def test_a_key_that_comes_right_after_the_next_case_does_not_answer_it(tabs, table):
    press_on_arrival = """() => new MutationObserver((_, observer) => {
        observer.disconnect();
        const press = new KeyboardEvent("keydown", {key: "2", bubbles: true});
        setTimeout(() => document.body.dispatchEvent(press));
    }).observe(document.getElementById("heading"), {childList: true})"""
    with interviewing(table) as interview, serving(interview) as address:
        page = settled(tabs(address))
        page.evaluate(press_on_arrival)
        assert "too quickly" in press(page, "2").inner_text("#status")
    assert said(table) == [("mid", "mid")]


RATINGS = ["D", "C", "CC", "CCC", "B", "BB", "BBB", "A", "AA", "AAA"]

IS_IN_SIGHT = """(elements) => elements.map((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const isOnTop = (y) => element.contains(document.elementFromPoint((left + right) / 2, y));
    return isOnTop(top + 3) && isOnTop(bottom - 3);
})"""


def test_fourteen_criteria_and_ten_levels_fit_and_half_typed_text_is_dropped(tabs, tmp_path):
    names = [f"criterion number {column}" for column in range(14)]
    table = write_table(
        tmp_path, [("name", *names), *((f"c{row}", *[row * row + 0.5] * 14) for row in range(9))]
    )
    with interviewing(table, levels=RATINGS) as interview, serving(interview) as address:
        page = tabs(address)

        def in_sight(selector):
            return settled(page).eval_on_selector_all(selector, IS_IN_SIGHT)

        page.set_viewport_size({"width": 1366, "height": 680})
        assert in_sight("tbody .own, .pick, #undo") == [True] * 25
        page.set_viewport_size({"width": 390, "height": 400})
        press(page, "B", "B").click("#skip")
        assert in_sight("#heading") == [True]
        press(page, "B", "Enter")
    assert said(table) == [("B", "B")]


def test_finish_first_shows_an_overruled_label_and_the_expert_can_insist(tabs, tmp_path):
    grades = ["low", "high", "low", "low", "low", "", "", "high"]
    table = write_table(
        tmp_path, [("name", "size", "grade"), *((f"c{i}", i * i, grades[i]) for i in range(8))]
    )
    with interviewing(table, label="grade") as interview, serving(interview) as address:
        page = settled(tabs(address))
        assert page.inner_text("#check") == "1 doubtful answer"
        page.click("#finish")
        assert "contradicts low for c2" in settled(page).inner_text("#review")
        page.get_by_role("button", name="Insist on c1").click()
        assert "3 answers overruled" in settled(page).inner_text("#review")
        page.click("#confirm")
        page.wait_for_selector("#farewell:has-text('cases-labelled.csv')")
    rows = read_table(tmp_path / "cases-labelled.csv")
    assert [row["grade_source"] for row in rows[:5]] == ["answered", "insisted", *["overruled"] * 3]


def test_cell_text_stays_text(tabs, tmp_path):
    markup = '</script><i class="injected">{{ 1 }}&amp;</i>'
    lines = [
        ("name", f"size {markup}", f"note {markup}"),
        *((f"{markup}{row}", row * row, markup) for row in range(4)),
    ]
    table = write_table(tmp_path, lines)
    options = {"criteria": [lines[0][1]], "levels": ["no", markup]}
    with interviewing(table, **options) as interview, serving(interview) as address:
        page = press(tabs(address), "2")
        for part in "#heading", "#comparison tbody th", "#details dd", "#levels", "#answers", "#status":
            assert markup in page.text_content(part)
        assert page.locator(".injected").count() == 0
