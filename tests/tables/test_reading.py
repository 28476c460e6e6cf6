"""A table as people save it gives the values of a clean one, or a message that names the cause."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from monoopt.errors import LimitError, MonooptError
from monoopt.modelfile.dataset import load
from monoopt.options import Source
from monoopt.storage import text
from monoopt.storage.guard import OWNED
from monoopt.tables import grid
from monoopt.tables.formats import delimited
from monoopt.tables.reading import read_table
from monoopt.tables.writing import write_table
from tests.tables.samples import LOANS, OPTIONS, as_csv, read, refusal, save, values_of

RECORDS = list(csv.reader(io.StringIO(LOANS)))
CLEAN = (
    {
        "opened": [datetime.date.fromisoformat(record[1]) for record in RECORDS[1:]],
        "income": [1200, 25000, 3400, 900],
        "debt": [0.15, 0.05, 0.4, 0.55],
        "score": [1.5, 2.25, 0.75, 0.5],
        "collateral": [0, 2, 1, 0],
    },
    [0, 2, 1, 1],
)


def saved(records=RECORDS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(records)
    return buffer.getvalue()


def with_column(name, cells, **dialect):
    at = RECORDS[0].index(name)
    rows = [[*row[:at], cell, *row[at + 1 :]] for row, cell in zip(RECORDS, [name, *cells], strict=True)]
    return saved(rows, **dialect)


FORMS = {
    "clean": LOANS,
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r"),
    "no final newline": LOANS.rstrip(),
    "bom": LOANS.encode("utf-8-sig"),
    "utf-16 tabs": saved(delimiter="\t").encode("utf-16"),
    "cp1252": LOANS.encode("cp1252"),
    "pipes": saved(delimiter="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "decimal commas": saved(delimiter=";").replace(".", ","),
    "sep line": "sep=;\n" + saved(delimiter=";"),
    "title": "Loans, by branch\n\n" + LOANS,
    "padded title": "Loans,,,,,,,\nExported,2024-01-01,,,,,,\n,,,,,,,\n" + LOANS,
    "comments": "# a,b,c,d,e,f,g,h\n# exported in 2024\n" + LOANS,
    "footnotes": LOANS + "\nSource: the bank\nAll in euros,,,,,,,\n",
    "empty rows": LOANS.replace("\n003", "\n\n,,,,,,,\n  \n003") + ",,,,,,,\n\n",
    "empty columns": saved([["", *record[:3], "", *record[3:], ""] for record in RECORDS]),
    "stray blanks": saved([[f" {cell} " for cell in record] for record in RECORDS]),
    "letter case": LOANS.upper(),
    "line break in a cell": with_column("note", ["two\nlines", "b", "c", "d"]),
    "thousands": with_column("income", ["1,200", "25,000", "3,400", "900"]),
    "money": with_column("income", ["$1,200.00", "$25,000.00", "$3,400.00", "$900.00"]),
    "euros": with_column("income", ["1.200,00 €", "25\xa0000,00 €", "3.400,00 €", "900,00 €"], delimiter=";"),
    "percent": with_column("debt", ["15%", "5 %", "40%", "55.0%"]),
    "day first": with_column("opened", ["15/01/2024", "03/02/2024", "20/11/2023", "28/03/2024"]),
    "month first": with_column("opened", ["1/15/24", "2/3/24", "11/20/23", "3/28/24"]),
    "month names": with_column("opened", ["15 Jan 2024", "Feb 3, 2024", "20-Nov-2023", "28 March 2024"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_values(tmp_path, form):
    data = read(tmp_path, FORMS[form], **OPTIONS)
    assert values_of(data) == CLEAN
    assert [data.names[row] for row in range(4)] == ["001", "002", "003", "004"]


@pytest.mark.parametrize("form", FORMS)
def test_a_long_file_is_read_and_extended_as_a_short_one(tmp_path, monkeypatch, form):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    lines = content.splitlines(keepends=True)
    path = save(tmp_path, content if "16" in form else b"".join([*lines[:-1], *lines[-2:-1] * 9, lines[-1]]))

    def outcome():
        rows = np.arange((table := read_table(path)).n_rows)
        write_table(table, out := tmp_path / "out.csv", {"new": rows}, rows, OWNED)
        return [(c.name, c.cells.to_pylist(), c.lines.tolist()) for c in table.columns], out.read_bytes()

    expected = outcome()
    for top in range(3, 8):
        monkeypatch.setattr(delimited, "_TOP", top)
        assert outcome() == expected


@pytest.mark.parametrize("word", ["Meë Gülô-Laçbôlü", "蔡磋建恒蔡磋建恒蔡", "ok ✅", "высокий"])
def test_utf8_is_never_taken_for_a_code_page(tmp_path, word):
    assert read(tmp_path, as_csv(x=[1, 2], y=["low", word]), levels=["low", word]).label.ranks.tolist() == [
        0,
        1,
    ]


def test_plain_ascii_is_no_guess(tmp_path):
    assert read(tmp_path, as_csv(x=[1, 2], y=[0, 1])).describe()["Data"] == "table.csv, 2 rows"


def test_a_header_may_begin_like_a_comment(tmp_path):
    assert read(tmp_path, "#,x,y\n1,5,0\n2,6,1\n", id="#").n_rows == 2


def test_another_code_page_needs_its_name(tmp_path):
    content, levels = "x,y\n1,низкий\n2,высокий\n".encode("cp1251"), ["низкий", "высокий"]
    assert "--encoding" in refusal(tmp_path, content, levels=levels)
    assert read(tmp_path, content, levels=levels, encoding="cp1251").label.ranks.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["€ 15,-", "€ 1.200,--", "€ 2,50"], [15, 1200, 2.5]),
        (["(30)", "\N{MINUS SIGN}2", "5-", "+1"], [-30, -2, -5, 1]),
        (["1'200", "12,34,567", "1e3", ".5"], [1200, 1234567, 1000, 0.5]),
        (["1.200", "3,5", "1.200.300", "0"], [1200, 3.5, 1200300, 0]),
        (["9007199254740993", "9007199254740992", "1", "2"], [2**53 + 1, 2**53, 1, 2]),
        (["TRUE", "false", "True", "FALSE"], [1, 0, 1, 0]),
    ],
)
def test_spellings_of_numbers(tmp_path, cells, expected):
    content = saved([["x", "y"], *([cell, 1] for cell in cells)], delimiter=";")
    assert values_of(read(tmp_path, content))[0]["x"] == expected


def test_an_ambiguous_number_stops_until_something_settles_it(tmp_path):
    content = "x;z;y\n1.200;1;0\n900;2;1\n"
    assert "Line 2, column 'x'" in (message := refusal(tmp_path, content))
    assert "--decimal" in message
    assert values_of(read(tmp_path, content, decimal=","))[0]["x"] == [1200, 900]
    assert values_of(read(tmp_path, content, decimal="."))[0]["x"] == [1.2, 900]
    assert values_of(read(tmp_path, content.replace(";2;", ";2,5;")))[0]["x"] == [1200, 900]


def test_an_ambiguous_date_stops_until_the_option_settles_it(tmp_path):
    content = as_csv(x=["01/02/2024", "02/01/2024"], y=[0, 1])
    assert "--dates day-first" in refusal(tmp_path, content)
    assert values_of(read(tmp_path, content, dates="day-first"))[0]["x"][0] == datetime.date(2024, 2, 1)
    assert values_of(read(tmp_path, content, dates="month-first"))[0]["x"][0] == datetime.date(2024, 1, 2)


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("", ["is empty"]),
        ("\n \n", ["is empty"]),
        ("x,y\n", ["no rows"]),
        ("x,z,y\n1,2,0\n3,1\n4,5,1\n", ["Line 3", "2 cells", "column 'y'"]),
        ("x,z,y\n1,2,0\n3,1,1,7\n4,5,1\n", ["Line 3", "4 cells"]),
        ("x,z,y\n1,2,0\n4,5,1\n\n7\n", ["Line 5", "1 cell"]),
        ("Report,May\nx,y\n1,2\n2,0\n", ["Line 2", "--header-line 2"]),
        ('x,y\n1,0\n"2,1\n3,1\n', ["Line 3", "never closed"]),
        ("x,y\n1,1\n2,\n3,1\n", ["Line 3, column 'y'", "--missing skip", "--unlabelled infer"]),
        ("x,y\n1,1\n?,0\n", ["Line 3, column 'x'", "'?'", "--missing skip"]),
        ("x,y\n1,1\n2,0\n3o,1\n", ["Line 4, column 'x'", "'3o' is not a number"]),
        ("x,y\n1,1\n2,inf\n", ["Line 3, column 'y'", "not a number"]),
        ("x;y\n1.5;1\n2,5;0\n", ["Line 3, column 'x'", "one decimal mark"]),
        ("x,y\n15%,1\n20,0\n", ["Line 3, column 'x'", "percent"]),
        ("x,y\n$5,1\n€6,0\n", ["Line 3, column 'x'", "currency"]),
        ("x,y\n13/01/2024,1\n14/01/2024,1\n01/15/2024,0\n", ["Line 4, column 'x'", "not a date"]),
        ("x,y\nsmall,0\nbig,1\n", ["'x' holds text with no declared order", "--order"]),
        ("x,y\nno,0\nyes,1\n", ["'x' holds text with no declared order"]),
        ("x,y\n1,bad\n2,good\n", ["'y' holds text with no declared order", "--levels"]),
        ("1,2,0\n3,4,1\n", ["looks like data", "--no-header"]),
        ("x,x,y\n1,2,0\n3,4,1\n", ["2 columns named 'x'"]),
        ("y\n1\n2\n", ["no column left"]),
        (as_csv(x=range(300), y=range(300)), ["300 different values", "--cut-points"]),
        ("1.0  2  3\n4.0  5  6\n", ["blank-separated"]),
        ('{"x": [1, 2]}', ["is JSON"]),
        (b"PK\x03\x04 cut short", ["not a readable workbook"]),
        (b"PAR1 cut short PAR1", ["not a readable Parquet"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), ["not text"]),
        ("@relation r\n@attribute x real\n@attribute y real\n@data\n1\n", ["not valid ARFF", "line 5"]),
    ],
)
def test_bad_input_names_the_cause(tmp_path, content, parts):
    message = refusal(tmp_path, content)
    assert [part for part in parts if part not in message] == [], message


def test_an_unknown_level_gets_a_suggestion(tmp_path):
    message = refusal(tmp_path, LOANS.replace("partial", "partal"), **OPTIONS)
    assert "Line 4, column 'collateral'" in message
    assert "Did you mean 'partial'?" in message


def test_levels_that_differ_only_by_case_or_look_missing_are_kept(tmp_path):
    data = read(tmp_path, as_csv(x=[1, 2, 3], y=["Aa", "AA", "NA"]), levels=["NA", "Aa", "AA"])
    assert data.label.ranks.tolist() == [1, 2, 0]


def test_only_gaps_in_used_columns_skip_a_row(tmp_path):
    content = as_csv(x=[1, "NA", 3, 4], other=["", 1, 1, 1], y=[0, 1, "?", 1])
    data = read(tmp_path, content, criteria=["x"], missing="skip")
    assert (data.rows.tolist(), data.unused) == ([0, 3], ("other",))
    assert data.describe()["Skipped"] == "2 rows with a missing value (lines 3, 4)"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Customer ID", [7, 7, 9] * 10),
        ("", range(30)),
        ("k", range(1001, 1031)),
        ("k", [7 * n % 30 for n in range(30)]),
        ("account", [f"{n * n * 13:06}" for n in range(30)]),
        ("account", [10_000_019 + 1_234_567 * (7 * n % 30) for n in range(30)]),
        ("loan", [f"L-{n}" for n in range(30)]),
    ],
)
def test_an_id_is_no_criterion_unless_named(tmp_path, name, cells):
    content = as_csv(**{name: cells}, x=[1, 2, 3] * 10, y=[0, 1] * 15)
    assert "looks like an id" in refusal(tmp_path, content)
    assert [each.name for each in read(tmp_path, content, id=name or "column 1").criteria] == ["x"]


def test_measurements_are_not_taken_for_ids(tmp_path):
    incomes = sorted(20_000 + 100 * n * n for n in range(30))
    content = as_csv(income=incomes, rooms_number=[1, 2, 3] * 10, id=range(30), y=[0, 1] * 15)
    assert len(read(tmp_path, content, id="id").criteria) == 2
    assert len(read(tmp_path, content, criteria=["income", "id"]).criteria) == 2


def test_old_labels_are_no_criterion_for_new_ones(tmp_path):
    data = read(tmp_path, as_csv(x=[1, 2], y=[1, 0], y_monotone=[0, 0]))
    assert (data.label.name, data.unused) == ("y_monotone", ("y",))


def test_a_table_without_a_header_has_numbered_columns(tmp_path):
    data = read(tmp_path, "1,2,0\n3,4,1\n", header=False, decreasing=["2"])
    assert (values_of(data), data.decreasing) == (({"1": [1, 3], "2": [2, 4]}, [0, 1]), ["2"])


def test_a_pool_needs_only_a_scale(tmp_path):
    (path := tmp_path / "pool.csv").write_text("a,b\n1,2\n3,4\n")
    data = load(Source(path, {"levels": ["low", "high"]}), labelled=False)
    assert values_of(data) == ({"a": [1, 3], "b": [2, 4]}, [-1, -1])
    with pytest.raises(MonooptError, match="--levels"):
        load(Source(path), labelled=False)


def test_a_workbook_with_a_title_and_a_choice_of_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these loans"])
    for name, sign in (("Loans", 1), ("Other", -1)):
        sheet = book.create_sheet(name)
        for row in (["Loans"], [], [None, *RECORDS[0]]):
            sheet.append(row)
        for loan, opened, income, debt, score, *rest in RECORDS[1:]:
            typed = [datetime.date.fromisoformat(opened), sign * int(income), float(debt), score]
            sheet.append([None, loan, *typed, *rest])
    book.save(path := tmp_path / "loans.xlsx")
    assert values_of(data := load(Source(path, OPTIONS))) == CLEAN
    assert "sheet 'Loans' of 3" in data.describe()["Data"]
    for sheet in ("other", "3"):
        assert values_of(load(Source(path, OPTIONS | {"sheet": sheet})))[0]["income"][0] == -1200
    with pytest.raises(MonooptError, match="no sheet 'Lost'"):
        load(Source(path, OPTIONS | {"sheet": "Lost"}))


def test_a_workbook_with_a_stray_blank_or_an_empty_sheet(tmp_path):
    book = openpyxl.Workbook()
    for place, value in {"B3": "x", "C3": "y", "B4": 7, "C4": 1, "F5000": " "}.items():
        book.active[place] = value
    book.create_sheet("Empty")
    book.save(path := tmp_path / "stray.xlsx")
    data = load(Source(path))
    assert (values_of(data), data.names[0]) == (({"x": [7]}, [0]), "row 4")
    with pytest.raises(MonooptError, match="is empty"):
        load(Source(path, {"sheet": "Empty"}))


def test_parquet_brings_its_own_orders(tmp_path):
    frame = pd.read_csv(io.StringIO(LOANS), parse_dates=["opened"]).drop(columns=["loan", "note"])
    frame["collateral"] = pd.Categorical(frame["collateral"], OPTIONS["order"]["collateral"], ordered=True)
    frame["rating"] = pd.Categorical(frame["rating"], OPTIONS["levels"], ordered=True)
    frame.set_axis([9, 4, 7, 1]).to_parquet(path := tmp_path / "loans.parquet")
    assert values_of(load(Source(path))) == CLEAN


def test_arff_orders_words_as_declared_and_numbers_by_size(tmp_path):
    content = "@relation r\n@attribute 'n cyl' {8,4}\n@attribute y {low,high}\n@data\n8,high\n% note\n4,low\n"
    data = read(tmp_path, content, "table.arff")
    assert (values_of(data), data.names[1]) == (({"n cyl": [8, 4]}, [1, 0]), "line 7")


def test_limits_are_refused_and_128_levels_are_not(tmp_path, monkeypatch):
    assert len(read(tmp_path, as_csv(x=range(128), y=range(128))).label.levels) == 128
    with pytest.raises(LimitError, match="300 criteria"):
        read(tmp_path, as_csv(**{f"c{n}": [1, 2] for n in range(301)}))
    monkeypatch.setattr(grid, "MAX_ROWS", 10)
    with pytest.raises(LimitError, match="rows"):
        read(tmp_path, "x,y\n" + "1,1\n" * 500)
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10)
    with pytest.raises(LimitError, match="GiB"):
        read(tmp_path, LOANS)
