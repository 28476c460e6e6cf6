"""When a table is signed off, and what becomes of a list in a spreadsheet."""

import datetime
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import monoopt as package
from tests.shared_data import require

QUARTERS = Path(__file__).parents[2] / "models" / "quarters.toml"
RUN = "relabel t.csv --id id --label y"


def read(name):
    reader = pd.read_excel if name.endswith("xlsx") else pd.read_csv
    return reader(name, dtype=str, keep_default_na=False)


def edit(name, **columns):
    read(name).assign(**columns).to_csv(name, index=False)


def write_pairs(ids, column="x", values=None):
    """Each id is a row that has to fall, below two rows that stay."""
    values = values or range(1, len(ids) + 1)
    rows = [(each, at, value, 3) for at, (each, value) in enumerate(zip(ids, values, strict=True))]
    rows += [(f"other {n}{chr(97 + at)}", at, value, 2) for _, at, value, _ in rows for n in "pq"]
    pd.DataFrame(rows, columns=["id", "group", column, "y"]).to_csv("t.csv", index=False)
    return f"{RUN} --criteria {column} --segments group --as-is all"


def test_a_decision_that_no_longer_applies_is_open_until_a_person_deals_with_it(monoopt):
    Path("t.csv").write_text("id,income,y\na,10,1\nb,20,2\nc,31,3\n")
    Path("d.csv").write_text("id,old,new,income,decision,approved by\nc,3,2,30,accept,M\nz,1,1,5,keep,\n")
    for source, target in ("d.csv", "e.csv"), ("e.csv", "f.csv"):
        done = monoopt(f"{RUN} --decisions {source} --changes {target} -o out.csv --decided-only --json")
        assert (done.status, *map(done.json.get, ("open", "reopened", "set_aside"))) == (1, 2, 1, 1)
    assert read("out.csv")["y_decision"].tolist() == ["", "", "open"]
    assert read("f.csv").loc[0, ["approved by", "earlier"]].tolist() == [
        "",
        "accept 2 (approved by: M); since then, income was 30 and is 31",
    ]
    for word in "accept", "dismiss":
        edit("f.csv", decision=word)
        assert "signed off" in monoopt(f"{RUN} --decisions f.csv --changes g-{word}.csv").out
        assert "signed off" in monoopt(f"{RUN} --decisions g-{word}.csv").out
    Path("t.csv").write_text("id,income,y\na,10,1\nb,20,2\nc,31,3\nz,5,1\n")
    assert monoopt(f"{RUN} --decisions g-accept.csv --json").json["open"] == 1


def test_accept_on_every_line_signs_a_list_off_also_with_exceptions(monoopt):
    monoopt("relabel", QUARTERS, "--changes d.csv -o first.csv")
    edit("d.csv", decision="accept")
    assert "signed off" in monoopt("relabel", QUARTERS, "--decisions d.csv -o q1.csv --changes e.csv").out
    assert read("q1.csv")["rating_monotone"].equals(read("first.csv")["rating_monotone"])
    edit("e.csv", decision="accept")
    second = ("relabel", QUARTERS, "--data", QUARTERS.with_name("quarter-2.csv"))
    assert "signed off" not in monoopt(*second, "--decisions e.csv --changes f.csv").out
    edit("f.csv", decision="accept")
    assert "signed off" in monoopt(*second, "--decisions f.csv").out


RESPELT = {"3-12": "12-Mar", "1E5": "100000", "1.10": "1.1", "1234567890123456": "1234567890123450"}
RESPELT |= {"Müller": "MÃ¼ller", "SEPT2": "45537"}


def test_the_key_holds_a_decision_whose_id_is_respelt(monoopt):
    run = write_pairs([*RESPELT, "1.1", "100000"])
    monoopt(f"{run} --changes d.csv")
    assert Path("d.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    ids = read("d.csv")["id"]
    edit("d.csv", id=ids.replace(RESPELT), decision=["exempt" if each in RESPELT else "" for each in ids])
    assert monoopt(f"{run} --decisions d.csv -o out.csv --json").json["set_aside"] == 0
    assert read("out.csv").query("y_decision == 'exempt'")["id"].tolist() == list(RESPELT)


@pytest.mark.parametrize(("original", "respelt"), RESPELT.items())
def test_without_a_key_an_id_that_looks_respelt_is_refused(monoopt, original, respelt):
    run = write_pairs([original, "plain", *([respelt] if respelt == "1.1" else [])])
    Path("d.csv").write_text(f"id,decision\nplain,exempt\n{respelt},exempt\n", encoding="utf-8")
    assert f"respelt it from {original!r}" in monoopt(f"{run} --decisions d.csv").err
    Path("d.csv").write_text(f"id,decision\n{original},exempt\nL7,exempt\n17,exempt\n", encoding="utf-8")
    assert monoopt(f"{run} --decisions d.csv --json").json["set_aside"] == 2


def test_a_line_that_was_copied_for_another_row_is_refused(monoopt):
    run = write_pairs(["a", "b"])
    monoopt(f"{run} --changes d.csv")
    edit("d.csv", id=["b", "a"], decision="keep")
    assert "clear its row_key" in monoopt(f"{run} --decisions d.csv").err


@pytest.mark.parametrize("has_key", [True, False])
def test_a_date_that_swaps_its_day_and_month_reopens_and_a_respelt_one_does_not(monoopt, has_key):
    run = write_pairs(["a", "b"], "opened", ["11/02/2024", "25/03/2024"])
    monoopt(f"{run} --changes d.csv")
    edit("d.csv", decision="accept", opened=["2024-02-11", "25.03.24"])
    if not has_key:
        read("d.csv").drop(columns="row_key").to_csv("d.csv", index=False)
    assert "signed off" in monoopt(f"{run} --decisions d.csv").out
    edit("d.csv", opened=["11/02/2024", "25/03/2024"])
    write_pairs(["a", "b"], "opened", ["02/11/2024", "25/03/2024"])
    assert monoopt(f"{run} --decisions d.csv --json").json["reopened"] == 1


def test_a_table_in_another_spelling_reopens_nothing(monoopt):
    run = write_pairs(["a", "b"], values=["50%", "7%"])
    monoopt(f"{run} --changes d.csv")
    edit("d.csv", decision="accept")
    write_pairs(["a", "b"], values=["0.50", "0.07"])
    assert "signed off" in monoopt(f"{run} --decisions d.csv").out
    write_pairs(["a", "b"], values=["0.50", "0.08"])
    read("d.csv").drop(columns="x").to_csv("d.csv", index=False)
    assert monoopt(f"{run} --decisions d.csv --json").json["reopened"] == 1


def test_a_typed_level_and_the_types_of_peoples_own_cells_are_kept(monoopt):
    run = write_pairs(["a", "b", "c"]) + " --levels 1,2,3"
    monoopt(f"{run} --changes d.xlsx")
    book = openpyxl.load_workbook("d.xlsx")
    own = [datetime.datetime(2026, 3, 1), True, "007"]
    for row, value in enumerate(["seen", *own], 1):
        book.active.cell(row, 20, value)
    book.active["D2"] = 1
    book.save("d.xlsx")
    for source, target in ("d.xlsx", "e.xlsx"), ("e.xlsx", "f.xlsx"):
        assert monoopt(f"{run} --decisions {source} --changes {target} --json").json["loss"] == 3
    columns = {
        name: cells for name, *cells in openpyxl.load_workbook("f.xlsx").active.iter_cols(values_only=True)
    }
    assert (columns["seen"], list(map(int, columns["new"]))) == (own, [1, 2, 2])


@pytest.mark.parametrize(
    "change", [{"decision": "keep"}, {"note": "ask"}, {"approved by": ""}, {"new": "1"}, {"earlier": "keep"}]
)
def test_a_list_replaces_only_a_list_that_would_lose_nothing(monoopt, change):
    run = write_pairs(["a", "b"]) + " --levels 1,2,3"
    assert [monoopt(f"{run} --changes d.csv").status for _ in range(2)] == [0, 0]
    edit("d.csv", **change)
    filled = Path("d.csv").read_bytes()
    assert (monoopt(f"{run} --changes d.csv").status, Path("d.csv").read_bytes()) == (2, filled)
    assert [monoopt(f"{run} --decisions d.csv --changes e.csv").status for _ in range(2)] == [0, 0]
    Path("none.csv").write_text("id,decision\n")
    assert monoopt(f"{run} --decisions none.csv --changes e.csv").status == 2
    assert monoopt(f"{run} --changes d.csv --force").status == 0


def test_python_gives_the_list_that_the_command_writes(monoopt):
    monoopt("relabel", QUARTERS, "--changes d.csv")
    found = package.open_model(QUARTERS).changes()
    assert list(found) == list(read("d.csv"))
    assert found[["id", "reason", "row_key"]].to_numpy().tolist() == (
        read("d.csv")[["id", "reason", "row_key"]].to_numpy().tolist()
    )


def test_the_previous_table_is_read_as_the_table_is(monoopt):
    table = pd.DataFrame({"id": ["Аня", "Боря"], "x": [1, 2], "y": [2, 1]})
    table.to_csv("t.csv", index=False, encoding="cp1251")
    with pd.ExcelWriter("t.xlsx") as book:
        table.assign(id=["p", "q"]).to_excel(book, sheet_name="Q1", index=False)
        table.to_excel(book, sheet_name="Q2", index=False)
    for source, output in ("t.csv --encoding cp1251", "first.csv"), ("t.xlsx --sheet Q2", "first.xlsx"):
        monoopt(f"relabel {source} --id id --pick highest -o {output}")
        done = monoopt(f"relabel {source} --id id --previous {output} -o out.parquet --json").json
        assert (done["added"], pd.read_parquet("out.parquet")["y_monotone"].tolist()) == (0, [2, 2])


def test_a_list_survives_libreoffice_as_csv_and_xlsx(monoopt, tmp_path):
    require(shutil.which("soffice"), "soffice is not on PATH")
    ids = [*RESPELT, "007", "1/2", "TRUE", "=1+1", 'Łódź; "north"']
    run = write_pairs(ids, "opened", [f"{day + 3:02}/02/2024" for day in range(len(ids))])
    monoopt(f"{run} --changes d.csv")
    Path("d.csv").write_bytes(Path("d.csv").read_bytes().replace(b",,,2,k", ",accept,déjà vu,2,k".encode()))
    monoopt(f"{run} --decisions d.csv --changes e.xlsx")

    def convert(form, folder, *files):
        # It reads UTF-8 in English, and takes for a number or a date all that it can, as Excel does.
        reading = ["--infilter=CSV:44,34,76,1,,1033,false,true"] if form == "xlsx" else []
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", *reading, "--convert-to", form, "--outdir", folder]
        subprocess.run([*command, *files], check=True, capture_output=True, timeout=300)

    convert("xlsx", "once", "d.csv")
    convert("csv:Text - txt - csv (StarCalc):44,34,76", "twice", "once/d.xlsx", "e.xlsx")
    assert len(set(read("twice/d.csv")["id"]) - set(ids)) >= 4
    for number, name in enumerate(["once/d.xlsx", "twice/d.csv", "twice/e.csv"]):
        assert "signed off" in monoopt(f"{run} --decisions {name} --changes {number}.csv").out
        again = read(f"{number}.csv")
        assert (set(again["id"].str.lstrip("'")), set(again["note"])) == (set(ids), {"déjà vu"})


def test_lines_that_look_like_totals_or_notes_are_decisions_too(monoopt):
    run = write_pairs(["Total", "b", "Source: c"])
    monoopt(f"{run} --changes d.csv")
    edit("d.csv", decision="exempt")
    added = pd.DataFrame({"id": ["other pa", "other pb"], "decision": "keep"})
    pd.concat([read("d.csv")[::-1], added]).to_csv("d.csv", index=False)
    assert "2 rows kept, 3 rows exempt" in monoopt(f"{run} --decisions d.csv").out


def test_an_approval_does_not_pass_to_a_decision_that_is_changed_in_the_file(monoopt):
    run = write_pairs(["a", "b", "c"])
    monoopt(f"{run} --changes d.csv")
    edit("d.csv", decision="accept", note="agreed", by="M")
    monoopt(f"{run} --decisions d.csv --changes e.csv")
    edit("e.csv", decision=["accept", "exempt", "exempt"], by=["M", "M", "N"])
    assert "signed off" in monoopt(f"{run} --decisions e.csv --changes f.csv").out
    assert read("f.csv")[["note", "by", "earlier"]].to_numpy().tolist() == [
        ["agreed", "M", ""],
        ["", "", "accept 2 (note: agreed; by: M); replaced"],
        ["", "N", "accept 2 (note: agreed); replaced"],
    ]


@pytest.mark.parametrize("deleted", [["earlier"], ["kind"], ["earlier", "kind"], ["earlier", "row_key"]])
def test_deleting_columns_closes_no_line_and_changes_no_meaning(monoopt, deleted):
    monoopt("relabel", QUARTERS, "--changes d.csv")
    read("d.csv").drop(columns=deleted, errors="ignore").assign(decision="accept").to_csv(
        "d.csv", index=False
    )
    assert "signed off" in monoopt("relabel", QUARTERS, "--decisions d.csv").out
    second = ("relabel", QUARTERS, "--data", QUARTERS.with_name("quarter-2.csv"))
    monoopt(*second, "--decisions d.csv --changes e.csv")
    edit("e.csv", decision=["" if earlier else "accept" for earlier in read("e.csv")["earlier"]])
    read("e.csv").drop(columns=deleted).to_csv("e.csv", index=False)
    # Without its key, a line whose row has gone no longer shows that it once held a decision.
    n_open = 1 if "row_key" in deleted else 2
    assert monoopt(*second, "--decisions e.csv --json").json["open"] == n_open
    edit("e.csv", decision="accept")
    assert "signed off" in monoopt(*second, "--decisions e.csv").out


def test_version_1_is_signed_off_by_accepting_all_and_passes_no_approval_on(monoopt):
    monoopt("relabel", QUARTERS, "--changes d.csv")
    old = read("d.csv").drop(columns="row_key").assign(list_version=1)
    old.assign(decision="accept").to_csv("d.csv", index=False)
    assert "signed off" in monoopt("relabel", QUARTERS, "--decisions d.csv").out
    old.assign(by="M", earlier="keep; since then, x").to_csv("d.csv", index=False)
    monoopt("relabel", QUARTERS, "--decisions d.csv --changes e.csv")
    assert read("e.csv").loc[0, ["by", "earlier"]].tolist() == ["", "keep; since then, x (by: M)"]


def test_a_note_that_was_saved_in_a_code_page_is_never_garbled(monoopt):
    run = write_pairs(["a"])
    Path("d.csv").write_text("id,decision,note\na,exempt,Одобрено\n", encoding="cp1251")
    assert "CSV UTF-8" in monoopt(f"{run} --decisions d.csv").err
    monoopt(f"{run} --encoding cp1251 --decisions d.csv --changes e.csv")
    Path("d.csv").write_text("id,decision,note\na,exempt,déjà vu\n", encoding="cp1252")
    monoopt(f"{run} --decisions d.csv --changes f.csv")
    assert [read(name).loc[0, "note"] for name in ("e.csv", "f.csv")] == ["Одобрено", "déjà vu"]


def test_a_list_that_pandas_has_read_holds_its_decisions(monoopt):
    run = write_pairs(["007", "1.10"], "opened", ["2024-02-11", "2024-03-25"])
    monoopt(f"{run} --changes d.csv")
    edit("d.csv", decision="accept", by="M")
    monoopt(f"{run} --decisions d.csv --changes e.csv")
    table = pd.read_csv("t.csv", index_col="id", parse_dates=["opened"])
    filled = pd.read_csv("e.csv").assign(decision=["accept", "exempt"])
    problem = package.Problem(table[["opened"]], table["y"], as_is=True, decisions=filled)
    decided = problem.statement.rules.decisions
    assert decided.by_row() == {0: "accept", 1: "exempt"}
    assert ["by" in decided.lines[row].own for row in (0, 1)] == [True, False]
    with pytest.warns(package.MonooptWarning, match="2 earlier decisions will not be applied.*'007'"):
        package.Problem(
            table[["opened"]], table["y"], as_is=True, decisions=filled.assign(opened="2020-01-01")
        )
