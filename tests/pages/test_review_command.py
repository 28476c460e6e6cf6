"""`monoopt review` without a browser: its previews, its file, and how it starts and ends."""

import json
import random
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from urllib.request import url2pathname

import openpyxl
import pandas as pd
import pytest

from monoopt.pages.server.local import LocalServer, listen_on
from tests.pages.labelling import client
from tests.pages.reviewing import MODEL, TABLE, Page, lines, reviewing, write_loans

pytestmark = pytest.mark.usefixtures("loans")


@pytest.fixture
def loans(monoopt):
    write_loans()


@contextmanager
def page_of(options="--decisions d.csv", file="m.toml"):
    with reviewing(f"{file} {options}") as address, client(address) as http:
        yield Page(http)


def test_the_list_is_created_and_its_lines_come_in_the_order_of_the_agenda(monoopt):
    monoopt("relabel m.toml --changes list.csv")
    with page_of() as page:
        assert Path("d.csv").read_bytes() == Path("list.csv").read_bytes()
        assert page.names() == lines("list.csv").sort_values("agenda").index.tolist() == ["a", "d"]
        assert page.decide(0, "accept", 0)["line"]["name"] == "d"
        assert page.decide(3, "accept", 1)["line"] is None
    assert "signed off" in monoopt("relabel m.toml --decisions d.csv").out


def cheapest(points, labels, decided):
    """By trying every labeling: the least loss under the decisions, or None if they clash."""
    bound = [row for row in range(len(labels)) if decided.get(row) != "exempt"]
    options = [range(3) if decided.get(row) is None else [decided[row]] for row in bound]
    below = [
        (a, b)
        for a, b in product(range(len(bound)), repeat=2)
        if all(map(int.__le__, points[bound[a]], points[bound[b]]))
    ]
    fitting = (new for new in product(*options) if all(new[a] <= new[b] for a, b in below))
    return min(
        (sum(abs(rank - labels[row]) for row, rank in zip(bound, new, strict=True)) for new in fitting),
        default=None,
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_preview_tells_what_then_happens_and_the_file_gives_the_same_labels(monoopt, seed):
    rng, decided = random.Random(seed), {}
    points, labels = [(rng.randrange(3), rng.randrange(3)) for _ in range(7)], rng.choices(range(3), k=7)
    rows = (f"r{row},{x},{-y},{'CBA'[labels[row]]}\n" for row, (x, y) in enumerate(points))
    Path("t.csv").write_text("loan,income,debt,rating\n" + "".join(rows))
    with page_of() as page:
        for _ in range(8):
            row, kind, rank = rng.randrange(7), rng.choice(["accept", "keep", "exempt"]), rng.randrange(3)
            wanted = decided | {row: {"accept": rank, "keep": labels[row], "exempt": kind}[kind]}
            before, effect = page.labels(), page.preview(row, kind, rank)
            assert effect.get("loss") == cheapest(points, labels, wanted)
            after = page.decide(row, kind, rank)
            if effect["status"] == "clash":
                assert ("Ways out" in after["error"], page.labels()) == (True, before)
                continue
            decided, now = wanted, page.labels()
            moved = sum(
                old != new for at, (old, new) in enumerate(zip(before, now, strict=True)) if at != row
            )
            assert (effect["moved"], effect["open"]) == (moved, after["open"])
        now = page.labels()
    monoopt("relabel m.toml --decisions d.csv -o out.csv")
    assert lines("out.csv", "loan")["rating_monotone"].tolist() == now


def test_a_clash_can_be_had_by_reopening_and_undo_restores_the_file():
    with page_of() as page:
        page.decide(1, "keep")
        page.post("note", row=1, text="sure")
        saved = Path("d.csv").read_bytes()
        effect = page.preview(0, "keep")
        assert (effect["status"], effect["reopens"], effect["clashes"][0]["rows"]) == ("clash", 1, [[1, "b"]])
        page.decide(0, "keep", reopen=True)
        assert lines().loc[["a", "b"], ["decision", "note", "earlier"]].to_numpy().tolist() == [
            ["keep", "", ""],
            ["", "", "keep (note: sure); it clashed with a later decision on a"],
        ]
        assert page.post("undo")["line"]["name"] == "a"
        assert Path("d.csv").read_bytes() == saved


def test_a_file_that_clashes_is_resolved_in_the_page_step_by_step(monoopt, capsys):
    Path("d.csv").write_text("id,decision,by\na,keep,Jo\nb,keep,\nd,keep,\ne,keep,\n")
    with page_of() as page:
        assert page.post("show")["clash"]["count"] == 2
        assert "clash" in page.post("finish")["error"]
        assert page.preview(0, "exempt") == {"status": "others clash", "count": 1}
        assert page.decide(0, "exempt")["clash"]["count"] == 1
        assert monoopt("relabel m.toml --decisions d.csv").status == 1
        assert page.decide(3, "accept", 1)["clash"] is None
    assert lines().loc["a", ["decision", "by", "earlier"]].tolist() == [
        "exempt",
        "",
        "keep (by: Jo); replaced",
    ]
    assert "signed off" in capsys.readouterr().out
    assert monoopt("relabel m.toml --decisions d.csv --json").json["open"] == 0


def test_peoples_own_columns_and_lines_are_kept():
    Path("d.csv").write_text("Loan;Decision;Reason;by\nf;;;\ngone;keep;sold;Jo\n;;ask the auditor;\n")
    with page_of() as page:
        page.decide(0, "keep")
        page.post("note", row=0, text='=1+1; "two"\nlines')
        page.decide(3, "exempt")
    saved = pd.read_csv("d.csv", sep=";", dtype=str, keep_default_na=False).set_index("id")
    assert saved.loc[["f", "gone", ""], "reason (own)"].tolist() == ["", "", "ask the auditor"]
    assert saved.loc["gone", "earlier"].startswith("keep (reason (own): sold; by: Jo); since then")
    with page_of() as page:
        assert page.post("show", row=0)["line"]["note"] == '=1+1; "two"\nlines'


def test_what_is_saved_elsewhere_is_never_written_over(monoopt):
    with page_of() as page:
        assert "another `monoopt review`" in monoopt("review m.toml --decisions d.csv").err
        page.decide(3, "exempt")
        Path("d.csv").write_text(misspelt := "id,decision\na,kep\n")
        assert "Line 2 of d.csv" in page.decide(0, "exempt")["error"]
        assert Path("d.csv").read_text() == misspelt
        Path("d.csv").write_text(theirs := "id,decision\na,keep\n")
        shown = page.decide(0, "exempt")
        assert (page.status, shown["undo"], Path("d.csv").read_text()) == (409, None, theirs)
        (mark := Path(".~lock.d.csv#")).touch()
        assert "open in a spreadsheet" in page.decide(3, "exempt")["error"]
        assert (page.post("show")["decided"], Path("d.csv").read_text()) == (1, theirs)
        mark.unlink()
        assert page.decide(3, "exempt")["decided"] == 2


def test_a_workbook_with_more_than_the_list_is_kept_in_a_copy(monoopt):
    with page_of("--decisions d.xlsx") as page:
        assert page.decide(0, "keep")["file_notice"] == ""
    book = openpyxl.load_workbook("d.xlsx")
    book.active["S1"], book.active["S2"] = "limit", 250
    book.create_sheet("minutes")["A1"] = "=1+1"
    book.save("d.xlsx")
    original = Path("d.xlsx").read_bytes()
    Path("t.csv").chmod(0o600)
    with page_of("--decisions d.xlsx") as page:
        assert "further sheets; formulas" in page.post("show")["file_notice"]
        assert Path("d.xlsx").read_bytes() == original
        page.decide(3, "exempt")
        page.post("undo")
    assert [path.read_bytes() for path in Path().glob("d-*")] == [original]
    assert [path.stat().st_mode & 0o077 for path in Path().glob("d*.xlsx")] == [0, 0]
    assert pd.read_excel("d.xlsx", engine="openpyxl")["limit"].max() == 250


def test_suspects_come_first_and_stay_on_the_list_until_their_row_changes(monoopt):
    Path("d.csv").write_text('id,old,new,probability_wrong,decision\nf,B,A,"0,9",\nd,A,C,0.7,\nc,C,B,0.6,\n')
    with page_of() as page:
        assert page.names() == ["f", "d", "c", "a"]
        line = page.post("show", row=5)["line"]
        assert (line["probability"], line["new"], line["open"]) == (0.9, 2, False)
        assert page.decide(5, "accept", 2)["line"]["suggested"] == 0
        assert page.labels()[5] == "A"
    assert lines()["kind"].tolist()[2] == "suspect"
    Path("t.csv").write_text(TABLE.replace("c,30", "c,31"))
    with page_of() as page:
        assert page.names() == ["f", "d", "a"]


def test_a_decision_whose_row_has_changed_waits_again():
    Path("d.csv").write_text("id,decision,income\nf,keep,55\n")
    with page_of() as page:
        assert page.post("show", row=5)["line"]["earlier"] == "keep; since then, income was 55 and is 60"
        assert page.names(shown="waiting") == ["a", "d", "f"]
        assert page.decide(5, "keep")["reopened"] == 0


def test_finishing_writes_all_three_files_and_replaces_none_that_was_not_named(monoopt):
    Path("t-report.html").write_text("mine")
    with page_of("--decisions d.csv -o out.xlsx") as page:
        page.decide(0, "exempt")
        done = page.post("finish")
    assert [Path(path).name for path in done["written"]] == [
        "out.xlsx",
        "t-report-2.html",
        "t-certificate.json",
        "t-certificate-decisions.csv",
    ]
    assert monoopt(done["command"].removeprefix("monoopt ")).status == 0


def test_a_budget_has_previews_forced_changes_and_a_certificate(monoopt):
    with page_of("--decisions d.csv --max-changes 2") as page:
        assert page.preview(0, "keep")["status"] == "clash"
        assert page.preview(0, "exempt")["loss"] == 1
        assert page.post("show", row=0)["line"]["kind"] == "forced"
        done = page.post("finish")
    assert lines()["kind"].tolist() == ["forced", "forced"]
    assert monoopt(done["command"].removeprefix("monoopt ")).status == 0


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (TABLE, "m.toml", "Add --decisions"),
        (TABLE, "m.toml --decisions t.csv", "is an input"),
        (TABLE, "m.toml --decisions d.csv -o d.csv", "d.csv"),
        (TABLE, "m.toml --decisions d.pdf", "end the name in .csv"),
        (TABLE, "m.toml --decisions d.csv --max-up 0 --max-down 0", "--exceptions fewest"),
        (TABLE, "t.csv --decisions d.csv --criteria income --levels C,B,A", "--id"),
        (TABLE.replace("\nb,", "\na,"), "m.toml --decisions d.csv", "duplicate"),
    ],
)
def test_a_review_that_cannot_work_is_refused_and_leaves_no_file(monoopt, table, arguments, message):
    Path("t.csv").write_text(table)
    done = monoopt(f"review {arguments}")
    assert (done.status > 0, message in done.err) == (True, True), done.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"t.csv": table, "m.toml": MODEL}


@contextmanager
def process_of(*options):
    command = [
        sys.executable,
        "-m",
        "monoopt",
        "review",
        "m.toml",
        "--decisions",
        "d.csv",
        "--json",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with client(address) as http:
                yield process, Page(http)
        finally:
            process.kill()


def test_it_goes_on_after_a_kill_and_writes_the_table_on_ctrl_c():
    with process_of() as (process, page):
        page.decide(0, "exempt")
        assert page.http.post("show", params={"token": "wrong"}).status_code == 403
    with process_of("-o", "out.csv") as (process, page):
        assert page.post("show", row=0)["line"]["decision"] == "exempt"
        process.send_signal(signal.SIGINT)
        printed = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, printed["open"], printed["written"]) == (0, 1, ["out.csv"])
    assert lines("out.csv", "loan").loc["a", "rating_exception"] == "decided"


def test_the_lines_that_a_filter_shows_are_accepted_in_bulk_with_one_undo(monoopt):
    rows = "a,10,50,n,A\nb,20,40,n,C\nc,30,30,n,C\nd,10,50,s,B\ne,20,40,s,B\nf,30,30,s,C\n"
    Path("t.csv").write_text(f"loan,income,debt,region,rating\n{rows}")
    with page_of("--decisions d.csv --segments region") as page:
        filters = {"direction": "up"}, {"steps": 2}, {"segment": [0, 1]}, {"kind": "tie-break"}
        assert [page.names(**each) for each in filters] == [["f"], ["a"], ["f"], []]
        before = Path("d.csv").read_bytes()
        effect = page.post("preview-all", direction="down")
        assert (effect["lines"], effect["moved"], effect["open"]) == (1, 0, 1)
        assert Path("d.csv").read_bytes() == before
        assert page.post("decide-all")["in_bulk"] == 2
        page.post("undo")
        assert Path("d.csv").read_bytes() == before
        page.post("decide-all")
        page.decide(0, "accept", 0)
    assert lines()["decided_in_bulk"].to_dict() == {"a": "", "f": "yes"}
    assert monoopt("relabel m.toml --decisions d.csv --segments region --report r.html").status == 0
    assert "1 decision was made in bulk" in Path("r.html").read_text()


def test_a_signed_list_stays_as_it_is_and_the_same_command_goes_on_in_the_new_file(monoopt):
    with page_of() as page:
        page.post("decide-all")
        check = page.post("finish")["command"].removeprefix("monoopt ")
    signed = Path("d.csv").read_bytes()
    Path("next.csv").write_text(TABLE + "g,70,1,C\n")
    for decided in 2, 3:
        with page_of("--decisions d.csv --data next.csv") as page:
            assert page.post("show")["decided"] == decided
            name = page.decide(6, "exempt")["file"]
    assert (Path("d.csv").read_bytes(), lines(name).loc["g", "decision"]) == (signed, "exempt")
    assert monoopt(check).status == monoopt("verify m.toml t-certificate.json --decisions d.csv").status == 0
    Path("d.csv").write_bytes(signed + b"\n")
    with page_of("--decisions d.csv --data next.csv") as page:
        assert name in page.post("show")["file_notice"]


def test_under_a_budget_reopening_is_offered_only_where_it_works():
    with page_of("--decisions d.csv --max-changes 2") as page:
        page.decide(1, "keep")
        effect = page.preview(0, "keep")
    assert (effect["status"], effect["reopens"]) == ("clash", 0)
    assert "agenda" not in effect["clashes"][0]["text"]


def test_the_browser_gets_a_private_file_and_never_the_token(monkeypatch):
    seen = []

    def open_browser(target):
        path = Path(url2pathname(target.removeprefix("file://")))
        seen.extend([target, path, path.read_text(), path.stat().st_mode & 0o077])
        server.stop()

    monkeypatch.setattr("webbrowser.open", open_browser)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with listen_on(0) as listener:
        (server := LocalServer(listener)).run_in_foreground(print, browser=True)
    target, path, content, shared_access = seen
    assert ("token" in target, server.address in content, shared_access, path.exists()) == (
        False,
        True,
        0,
        False,
    )


def test_a_note_during_a_clash_leaves_a_reopened_decision_reopened(monoopt):
    Path("d.csv").write_text("id,decision,income\na,keep,10\nb,keep,20\nf,exempt,55\n")
    with page_of() as page:
        page.post("note", row=5, text="look again")
        assert lines().loc["f", ["decision", "note"]].tolist() == ["", "look again"]
        page.decide(1, "clear")
        assert page.post("show", row=5)["line"]["reopened"]
