"""The cycle of a review: a list of changes, decisions on it, and the next quarter."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

TABLE = """loan,income,debt,rating
001,10,50%,B
002,20,40%,C
003,30,30%,C
=4,40,20.5%,A
005,50,10%,B
006,60,5%,B
"""
RUN = "relabel m.toml"


@pytest.fixture(autouse=True)
def loans(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    (tmp_path / "m.toml").write_text(
        'format = 1\ndata = "t.csv"\nid = "loan"\n[label]\nlevels = ["C", "B", "A"]\n'
        '[criteria.income]\n[criteria.debt]\ndirection = "down"\n'
    )


def read(name):
    reader = pd.read_excel if name.endswith("xlsx") else pd.read_csv
    return reader(name, dtype=str, keep_default_na=False)


def column(name, heading):
    return read(name)[heading].tolist()


def decide(text):
    Path("d.csv").write_text("id,decision,new\n" + text)


def test_the_list_keeps_its_released_columns_and_gains_those_to_fill_in(monoopt):
    monoopt(f"{RUN} --changes list.csv")
    table = read("list.csv")
    assert list(table) == [
        *("id", "line", "old", "new", "kind", "lowest", "highest", "conflicts", "conflicts_with", "reason"),
        *("agenda", "pairs_left", "income", "debt", "decision", "note", "list_version", "row_key"),
    ]
    shown = table[["id", "agenda", "pairs_left", "debt", "decision", "list_version"]].to_numpy().tolist()
    assert shown == [["001", "1", "2", "50%", "", "2"], ["'=4", "2", "0", "20.5%", "", "2"]]
    assert monoopt(f"{RUN} --decisions list.csv --json").json["open"] == 2


def test_a_list_survives_a_spreadsheet_and_carries_what_people_wrote(monoopt):
    monoopt(f"{RUN} --changes list.xlsx")
    book = openpyxl.load_workbook("list.xlsx")
    sheet = book.active
    sheet["A2"], sheet["N2"], sheet["O2"], sheet["P2"] = 1, 0.5, "Keep ", "=confirmed"
    sheet["P2"].data_type = "s"
    sheet["N3"], sheet["O3"], sheet["S1"], sheet["S3"] = 0.205, "accept", "approved by", "the committee"
    book.save("list.xlsx")
    done = monoopt(f"{RUN} --decisions list.xlsx --changes next.csv -o out.csv --json").json
    assert (done["open"], done["reopened"], done["loss"]) == (2, 0, 3)
    assert column("out.csv", "rating_decision") == ["keep", "open", "open", "accept", "", ""]
    lines = read("next.csv").set_index("id")
    assert lines.loc["001", ["kind", "decision", "note"]].tolist() == ["kept", "keep", "'=confirmed"]
    assert lines.loc["'=4", ["decision", "approved by"]].tolist() == ["accept", "the committee"]
    lines.assign(decision=lines["decision"].replace("", "accept")).to_csv("next.csv", sep=";")
    assert "the table is signed off" in monoopt(f"{RUN} --decisions next.csv").out


def test_a_filled_list_is_never_overwritten(monoopt):
    decide("001,keep,\n")
    assert "was not replaced" in monoopt(f"{RUN} --changes d.csv").err
    assert "is an input" in monoopt(f"{RUN} --changes d.csv --decisions d.csv").err
    assert [monoopt(f"{RUN} --changes next.csv --decisions d.csv").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("001,keep,\n002,reject,\n", "Line 3 of d.csv: 'reject' can mean two things"),
        ("001,keep,\n001,accept,C\n", "Line 3 of d.csv: the id '001' is a duplicate"),
        ("001,accept,Z\n", "Line 2 of d.csv: an accepted change needs a level"),
        ("1.23457E+15,keep,\n", "a spreadsheet may have respelt it"),
        ("999,keep,\n", "No id of the decisions"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(monoopt, text, message):
    decide(text)
    done = monoopt("check m.toml --decisions d.csv")
    assert (done.status, message in done.err) == (2, True), done.err


def test_a_list_of_a_later_version_is_refused_and_an_empty_one_is_not(monoopt):
    Path("d.csv").write_text("id,decision,list_version\n001,keep,3\n")
    assert "upgrade monoopt" in monoopt(f"{RUN} --decisions d.csv").err
    decide("")
    assert monoopt(f"{RUN} --decisions d.csv --json").json["open"] == 2


def test_every_clash_is_named_in_one_run(monoopt):
    decide("001,keep,\n002,keep,\n=4,keep,\n006,accept,C\n")
    done = monoopt(f"{RUN} --decisions d.csv --json")
    assert (done.status, len(done.json["clashes"])) == (1, 3)


def test_only_the_accepted_changes_are_made(monoopt):
    decide("001,accept,C\n")
    done = monoopt(f"{RUN} --decisions d.csv --decided-only -o out.csv --json")
    assert (done.status, done.json["violating_pairs"]) == (1, 2)
    assert "".join(column("out.csv", "rating_partial")) == "CCCABB"
    assert "rating_monotone" not in read("out.csv")
    assert monoopt(f"{RUN} --decisions d.csv --decided-only --certificate c.json").status == 2
    decide("001,accept,C\n=4,exempt,\n")
    done = monoopt(f"{RUN} --decisions d.csv --decided-only --json")
    assert (done.status, done.json["violating_pairs"]) == (0, 0)


def test_the_solvers_exceptions_head_the_list_as_open_lines(monoopt):
    decide("=4,exempt,\n")
    options = "--max-up 0 --max-down 0 --exceptions fewest --decisions d.csv"
    done = monoopt(f"{RUN} {options} -o out.csv --changes list.csv --certificate c.json --json").json
    assert (done["exceptions"], done["open"], done["changed"]) == (2, 1, 0)
    assert column("out.csv", "rating_exception") == ["solver", "", "", "decided", "", ""]
    assert read("list.csv").loc[0, ["id", "kind", "decision"]].tolist() == ["001", "exception", ""]
    Path("d.csv").unlink()
    assert monoopt("verify t.csv c.json -o out.csv").status == 0
    assert json.loads(Path("c.json").read_text())["settings"]["decisions"] == [[3, "exempt", None]]
    decide("=4,keep,\n")
    assert "other decisions" in monoopt(f"verify m.toml c.json {options}").err


def test_the_next_quarter(monoopt):
    monoopt(f"{RUN} --changes q1.csv -o out1.csv")
    lines = read("q1.csv").assign(decision="accept", note="agreed")
    more = pd.DataFrame(
        {"id": ["005", "003"], "old": ["B", "C"], "income": ["50", "30"], "debt": ["10%", "30%"]}
    )
    pd.concat([lines, more.assign(decision="keep")]).to_csv("q1.csv", index=False)
    Path("t.csv").write_text(
        "loan,income,debt,rating\n001,10,50%,C\n002,20,40%,A\n=4,40,20.5%,A\n005,55,10%,B\n006,60,5%,B\n007,5,60%,B\n"
    )
    options = "--previous out1.csv --decisions q1.csv --changes q2.csv -o out2.csv --certificate c.json"
    done = monoopt(f"{RUN} {options} --json").json
    counts = [done[key] for key in ("added", "removed", "ignored", "moved", "reopened", "set_aside", "open")]
    assert counts == [1, 1, 1, 0, 1, 1, 4]
    assert column("out2.csv", "rating_previous") == ["C", "", "B", "B", "B", ""]
    lines = read("q2.csv").set_index("id")
    assert lines.loc["001", ["kind", "decision", "note"]].tolist() == ["done", "accept", "agreed"]
    assert lines.loc["005", ["kind", "decision", "earlier"]].tolist() == [
        "reopened",
        "",
        "keep; since then, income was 50 and is 55",
    ]
    assert lines.loc["003", ["kind", "decision", "income"]].tolist() == ["row gone", "", "30"]
    assert monoopt("verify m.toml c.json -o out2.csv --previous out1.csv --decisions q1.csv").status == 0
    monoopt(f"{RUN} --decisions q2.csv --changes q3.csv")
    assert read("q3.csv").set_index("id").loc["005", "earlier"].startswith("keep;")


def test_previous_labels_choose_among_the_optima(monoopt):
    Path("t.csv").write_text("loan,income,debt,rating\na,1,2,B\nb,2,1,C\n")
    monoopt(f"{RUN} --pick highest -o first.xlsx")
    assert monoopt(f"{RUN} --previous first.xlsx -o out.csv --json").json["moved"] == 0
    assert column("out.csv", "rating_monotone") == ["B", "B"]
    assert (
        "Name the column of ids"
        in monoopt("relabel t.csv --criteria income --levels C,B --previous out.csv").err
    )
