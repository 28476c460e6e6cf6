"""Keys and small windows on all three pages, with long names and twelve criteria."""

import csv
import random
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.pages.reviewing import lines, serving

LEVELS = ["Unacceptable", "Sub-standard", "BBB", "Strong"]
NAMES = [f"criterion {n} of the committee's assessment of the borrower".ljust(80, "x") for n in range(12)]
VALUES = [["6172837.5", "7172837.5", "8172837.5"], ["2024-03-01", "2024-03-02", "2024-03-03"]] * 6
OPTIONS = f"t.csv --id id --label rating --levels {','.join(LEVELS)} --as-is all"
WINDOWS = [(1280, 800), (683, 650), (390, 750)]

# Gives the faults of the page as it is: values that break, text that is covered, and a page that is too wide.
FAULTS = """wholes => {
    const faults = new Set(), texts = [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode, parent = node.parentElement;
        if (node.data.trim() && parent.checkVisibility({visibilityProperty: true})) texts.push(node);
    }
    const boxes = (node, start, end) => {
        const range = new Range();
        range.setStart(node, start);
        range.setEnd(node, end);
        return [...range.getClientRects()].filter(box => box.width > 0);
    };
    for (const node of texts) for (const whole of wholes) {
        for (let at = -1; (at = node.data.indexOf(whole, at + 1)) >= 0; ) {
            const found = boxes(node, at, at + whole.length);
            const breaks = found.some(box => box.top >= found[0].bottom - 2);
            if (breaks) faults.add(`${whole} breaks in "${node.data}"`);
        }
    }
    const fixed = [...document.body.querySelectorAll("*")]
        .filter(each => each.checkVisibility() && /fixed|sticky/.test(getComputedStyle(each).position));
    const coverAt = (node, box) => {
        const top = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
        const isClipped = !document.elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2)
            .includes(node.parentElement);
        return !isClipped && fixed.find(each => each.contains(top) && !each.contains(node));
    };
    // Nothing is covered as the page opens, or once it is scrolled to the middle of the window.
    for (const scrolls of fixed.length ? [false, true] : []) for (const node of texts) {
        if (scrolls) node.parentElement.scrollIntoView({block: "center", inline: "center"});
        else scrollTo(0, 0);
        const cover = boxes(node, 0, node.length).map(box => coverAt(node, box)).find(Boolean);
        if (cover) faults.add(`${cover.id || cover.tagName} covers "${node.data}"`);
    }
    if (document.documentElement.scrollWidth > innerWidth) faults.add("the page is wider than the window");
    return [...faults].slice(0, 8);
}"""


@pytest.fixture(autouse=True)
def wide_table(monoopt):
    rng = random.Random(0)
    with Path("t.csv").open("w", newline="") as file:
        (table := csv.writer(file)).writerow(["id", *NAMES, "rating"])
        for row in range(18):
            places = [min(2, row // 6 + (rng.random() < 0.2)) for _ in NAMES]
            label = LEVELS[(row // 5 + 2 * (row % 6 == 1)) % 4]
            table.writerow([f"borrower{row}".ljust(60, "z"), *map(list.__getitem__, VALUES, places), label])


@contextmanager
def review_page(tabs, monoopt):
    with serving(f"review {OPTIONS} --decisions d.csv") as address:
        page = tabs(address)
        page.wait_for_selector("#review[aria-busy=false][data-ready=true][data-previewed=true]")
        yield page, lambda: [each for each in lines()["decision"] if each]


@contextmanager
def labelling_page(tabs, monoopt):
    with Path("t.csv").open(newline="") as file:
        rows = [[*cells[:-1], "" if row % 2 else cells[-1]] for row, cells in enumerate(csv.reader(file))]
    with Path("t.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    with serving(f"label {OPTIONS}") as address:
        page = tabs(address)
        page.wait_for_selector("#interview[aria-busy=false][data-ready=true]")
        yield page, lambda: Path("t.journal.jsonl").read_text().splitlines()


@contextmanager
def report_page(tabs, monoopt):
    assert monoopt(f"relabel {OPTIONS} --report report.html").status == 0
    page = tabs(Path("report.html").resolve().as_uri())
    page.get_by_role("button", name="Compare").first.click()
    yield page, lambda: page.locator("tr:visible").count()


@pytest.mark.parametrize("opened", [review_page, labelling_page, report_page])
def test_all_can_be_read_in_small_windows_and_typed_words_do_nothing(tabs, monoopt, opened):
    with opened(tabs, monoopt) as (page, recorded):
        faults = {}
        for width, height in WINDOWS:
            page.set_viewport_size({"width": width, "height": height})
            faults[width] = page.evaluate(FAULTS, [*LEVELS, *VALUES[0], *VALUES[1]])
        assert faults == {width: [] for width, _ in WINDOWS}

        before = recorded()
        for words in ("agreed with desk", "Unacceptable", "Strong", "keep, except 2"):
            page.click("h1")
            page.keyboard.type(words)
        page.wait_for_timeout(700)
        page.wait_for_function("!document.querySelector('[aria-busy=true]')")
        assert recorded() == before


def test_the_check_finds_a_broken_value_and_a_covered_one(tabs):
    Path("bad.html").write_text(
        '<p style="width: 40px; overflow-wrap: anywhere">6172837.5</p>'
        '<div id="bar" style="position: fixed; inset: 0 0 auto; height: 99px; background: red"></div>'
    )
    faults = tabs(Path("bad.html").resolve().as_uri()).evaluate(FAULTS, ["6172837.5"])
    assert faults == ['6172837.5 breaks in "6172837.5"', 'bar covers "6172837.5"']
