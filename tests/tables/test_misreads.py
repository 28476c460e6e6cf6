"""Files that could be misread in silence give the right loss, or a refusal that names the way out."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.worksheet.table import Table

from monoopt.tables.reading import read_table
from tests.tables.samples import as_csv

ARFF = "@relation r\n@attribute x {}\n@attribute y real\n@data\n"
BORN = as_csv(born=["12/31/60", "12/29/85", "01/15/99"], y=[1, 2, 3])
INCHES = 'name\tx\ty\na\t1\t1\n"big\t2\t0\nb\t3\t1\nrod 12"\t4\t1\n'
SURVEY = 'Q1,Q2\nHow old?,"Happy, or not?"\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n1,2\n2,1\n'
TOTAL = "n,x,y\na,10,1\nb,20,2\nc,30,3\nTotal,60,1\n"
SUBTOTALS = (
    'n,x,y\na,100,1\nb,"1,200",2\nTotal north,"1,300",1\nc,30,1\nEast total,30,1\n'
    'd,500,2\ne,900,2\nTotal south,"1,400",1\nTotal,"2,730",1\n'
)
DAMAGE = as_csv(d=["none", "none", "total"] * 4, x=[1, 2, 3, 1, 1, 5, 2, 2, 3, 1, 3, 9], y=[1, 1, 2] * 4)
SCORES = as_csv(n=["a", "b", "Total Oil", *"defg"], x=[1, 2, 3, 1, 2, 4, 4], y=[1, 1, 1, 1, 1, 2, 2])
NOMINAL = "@relation r\n@attribute x real\n@attribute y {{{}}}\n@data\n1,low\n2,mid\n3,high\n"

# name: (content, options, rows, loss)
READ = {
    "thousands in a level": ('x,y\n1.5,"1,000"\n2.5,10\n3.5,1000\n', "--levels 1,10,1000", 3, 1),
    "decimal commas in a level": ("x;y\n1,5;1.000\n2,5;10\n3,5;1000\n", "--levels 1,10,1000", 3, 1),
    "a level with a decimal comma": ('x,y\n1,"2,5"\n2,"1,500"\n', "--levels 1.5,2.5", 2, 1),
    "a stated century": (BORN, "--latest-year 2020", 3, 0),
    "years around 2000": (as_csv(x=["12/31/98", "01/15/03", "01/15/31"], y=[1, 2, 3]), "", 3, 0),
    "a skipped level": (as_csv(x=[1.5, "", 2.5], y=[3, 2, 1]), "--loss squared --missing skip", 2, 2),
    "skipped totals": ("n,x,y\na,1,3\nb,2,1\nTotal,,2\n", "--id n --missing skip", 2, 1),
    "plain quotes": (INCHES, "--id name --quote none", 4, 1),
    "apostrophes": (
        as_csv(n=["'t Hart", "Jones'", "'Bob'", "'Ann'"], x=[1, 2, 3, 4], y=[1, 0, 1, 1]),
        "--id n",
        4,
        1,
    ),
    "single quotes": ("x,y\n1,'a, b'\n2,'c'\n", '--levels c,"a,\tb"', 2, 1),
    "R": ('"x" "z" "y"\n"1" 1.5 1 2\n"2" 2.5 1 1\n"3" 3.5 2 2\n', "", 3, 1),
    "R with tabs": ("x\tz\ty\nann\t1.5\t1\t2\nbob\t2.5\t1\t1\n", "", 2, 1),
    "R with commas": ('"x","y"\n"1",1,2\n"2",2,1\n', "", 2, 1),
    "a survey": (SURVEY, "--label Q2", 2, 1),
    "infinity": (as_csv(x=[1.5, 4.5, "Inf"], y=[1, 3, 2]), "", 3, 1),
    "infinity among commas": ("x;y\n-inf;1\n4,5;3\n\N{INFINITY};2\n", "", 3, 1),
    "a dot": (as_csv(x=[10, ".", 30, 45], y=[1, 3, 2, 1]), "--missing skip", 3, 1),
    "SPSS": (as_csv(x=[10, "#NULL!", 30, 45], y=[1, 3, 2, 1]), "--missing skip", 3, 1),
    "month and year": (as_csv(x=["Nov-23", "Dec-23", "Jan-24"], y=[1, 2, 3]), "--dates month-year", 3, 0),
    "month and day": (as_csv(x=["Jan 25", "Feb 3", "Mar 10"], y=[1, 2, 3]), "", 3, 0),
    "days all over the month": (as_csv(x=["Jan 31", "Feb 02", "Mar 15"], y=[1, 2, 3]), "", 3, 0),
    "a year that is no day": (as_csv(x=["Nov-99", "Feb-00", "Jan '01"], y=[1, 2, 3]), "", 3, 0),
    "months of one year": (as_csv(x=["Jan-24", "Feb-24", "Mar-24"], y=[1, 2, 3]), "", 3, 0),
    "year first": (as_csv(x=["23-11-30", "23-12-15", "24-01-10"], y=[1, 2, 3]), "--dates year-first", 3, 0),
    "only year first": (as_csv(x=["98-11-30", "98-12-15", "99-01-10"], y=[1, 2, 3]), "", 3, 0),
    "short and day first": (as_csv(x=["30-11-23", "15-12-23", "10-01-24"], y=[1, 2, 3]), "", 3, 0),
    "months by name": (as_csv(x=["01-Nov-21", "01-Dec-23", "01-Jan-24"], y=[1, 2, 3]), "", 3, 0),
    "scattered days": (as_csv(x=["15/11/21", "18/12/21", "13/01/22"], y=[1, 2, 3]), "", 3, 0),
    "named zones": (as_csv(x=["2024-01-05 10:00 EST", "2024-01-05 8:00 AM PST"], y=[1, 2]), "", 2, 0),
    "summer time": (as_csv(x=["2024-10-27 01:30 BST", "2024-10-27 01:10 GMT"], y=[1, 2]), "", 2, 0),
    "one unknown zone": (as_csv(x=["2024-01-05 08:00 IST", "2024-01-05 10:00 IST"], y=[1, 2]), "", 2, 0),
    "zones by distance": (as_csv(x=["2024-01-05 11:00 GMT+2", "2024-01-05 10:00 UTC-1"], y=[1, 2]), "", 2, 0),
    "equal columns of one name": ("x,x,y\n1,1,2\n2,2,1\n", "", 2, 1),
    "a total": (TOTAL, "--id n", 3, 0),
    "a total that is a case": (TOTAL, "--id n --as-is n", 4, 2),
    "a total on top": ("n,x,y\nGrand Total,60,1\na,10,1\nb,20,2\nc,30,3\n", "--id n", 3, 0),
    "a total among numbers": ("n,x,y\n1,10,1\n2,20,2\nSumme,30,\n", "--id n", 2, 0),
    "a total without a word": ("n,x,z,y\na,10,4,1\nb,11,5,2\nc,12,6,3\n,33,15,1\n", "--criteria x,z", 3, 0),
    "a mean": ("n,x,y\na,10,3\nb,20,3\nAverage,15,1\n", "--id n", 2, 0),
    "subtotals": (SUBTOTALS, "--id n", 5, 0),
    "a firm named Total": ("n,x,y\na,10,1\nb,20,2\nTotal Oil,35,1\nTotal,25,2\n", "--id n", 4, 1),
    "a firm whose grade is a sum": ("n,x,y\na,10,1\nb,20,1\nc,25,1\nTotal,40,3\n", "--id n", 4, 0),
    "a firm whose score is a sum": (SCORES, "--id n", 7, 0),
    "a firm and a total": ("n,x,y\na,10,1\nAll Saints,20,2\nc,30,3\nTotal,60,1\n", "--id n", 3, 0),
    "a subtotal joined to its name": ("n,x,y\na,10,1\nb,20,2\nnorth_total,30,1\nc,40,3\n", "--id n", 3, 0),
    "totals by group": (TOTAL.replace("Total,60", "d,35,3\nTotal N,40,1\nTotal S,55"), "--id n", 4, 0),
    "a level named total": (DAMAGE, "--order d=none,total", 12, 0),
    "ARFF in order": (NOMINAL.format("low,mid,high"), "", 3, 0),
    "ARFF with a stated order": (NOMINAL.format("high,low,mid"), "--levels low,mid,high", 3, 0),
    "ARFF dates": (ARFF.format('date "dd.MM.yyyy"') + "02.01.2020,1\n01.02.2020,2\n", "", 2, 0),
    "ARFF dates as digits": (ARFF.format("date ddMMyyyy") + "02012020,1\n01022020,2\n", "", 2, 0),
    "ARFF tabs": (ARFF.format("real") + "1\t2\n2 ,\t1\n", "", 2, 1),
    "ARFF weights": (ARFF.format("real") + "1,2,{5}\n% note\n2,1, {2}\n3,1\n", "", 3, 3),
}


@pytest.mark.parametrize("case", READ)
def test_the_right_loss_and_a_table_that_verifies(monoopt, case):
    content, options, rows, loss = READ[case]
    Path("t.csv").write_text(content, encoding="utf-8")
    words = [Path(word) for word in options.split(" ") if word]
    outcome = monoopt("relabel t.csv -o out.csv --certificate c.json --json", *words)
    assert (outcome.json.get("rows"), outcome.json.get("loss")) == (rows, loss), outcome.err
    assert (verified := monoopt("verify t.csv c.json -o out.csv")).status == 0, verified.err


@pytest.mark.parametrize(
    ("content", "options", "way_out"),
    [
        ("x;y\n1;1,000\n2;10\n", "--levels 1,10,1000", "--decimal"),
        ('x,y\n1.5,"1,000"\n2.5,10\n', "--levels 1,10", "not one of the levels"),
        (BORN, "", "--latest-year"),
        (as_csv(x=["Nov-23", "Dec-23", "Jan-24"], y=[1, 2, 3]), "--dates month-first", "--dates month-year"),
        (as_csv(x=["23-Nov", "23-Dec", "24-Jan"], y=[1, 2, 3]), "", "--dates month-year"),
        (as_csv(x=["23-11-30", "23-12-15", "24-01-10"], y=[1, 2, 3]), "", "--dates year-first"),
        (as_csv(x=["2024-01-05 10:00 IST", "2024-01-05 09:00 CET"], y=[1, 2]), "", "'IST' is unknown"),
        (as_csv(x=["21-11-01", "23-12-01", "24-01-01"], y=[1, 2, 3]), "", "--dates year-first"),
        (as_csv(x=["23/11/30", "23/12/15", "24/01/10"], y=[1, 2, 3]), "", "--dates year-first"),
        (as_csv(x=["Jan-31", "Feb-02", "Mar-15"], y=[1, 2, 3]), "", "--dates month-year"),
        (as_csv(x=["Nov 23", "Dec 23", "Jan 24"], y=[1, 2, 3]), "", "--dates month-year"),
        (TOTAL.replace("60", "59.7"), "--id n", "--as-is n"),
        (TOTAL.replace("60", "90"), "--id n", "--as-is n"),
        (NOMINAL.format("high,low,mid"), "", "--levels"),
        (NOMINAL.format("mid,low,high"), "", "--levels"),
        (NOMINAL.format("high,low,mid").replace("high", "gut").replace("mid", "mittel"), "", "--levels"),
        (as_csv(x=["3-Jan-45", "3-Jan-60", "3-Jan-05"], y=[1, 2, 3]), "", "--latest-year"),
        (INCHES, "--id name", "--quote none"),
        ("x,y\n1,5,0\n2,5,1\n", "", "3 cells"),
        ("x;y\n10;2;7\n20;1;8\n", "", "name the extra column"),
    ],
)
def test_a_doubt_names_the_option(monoopt, content, options, way_out):
    Path("t.csv").write_text(content)
    outcome = monoopt("relabel t.csv", options)
    assert (outcome.status, way_out in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_model_file_is_decoded_as_a_table_is(monoopt, encoding):
    Path("t.csv").write_text("Größe,y\n1,2\n2,1\n", encoding="utf-8")
    Path("m.toml").write_text('format = 1\ndata = "t.csv"\n[criteria."Größe"]\n', encoding=encoding)
    assert monoopt("relabel m.toml --json").json["loss"] == 1


def sheet_of(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


@pytest.mark.parametrize("kind", ["table", "filter"])
def test_new_columns_stay_inside_a_table_or_filter(monoopt, kind):
    sheet = sheet_of(["x", "y"], [1, 2], [2, 1], [3, 3])
    if kind == "table":
        sheet.add_table(Table(displayName="Loans", ref="A1:B4"))
    else:
        sheet.auto_filter.ref = "A1:B4"
    sheet.parent.save("t.xlsx")
    assert monoopt("relabel t.xlsx -o out.xlsx").status == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    if kind == "table":
        table = sheet.tables["Loans"]
        assert (table.ref, table.autoFilter.ref, table.column_names) == (
            "A1:C4",
            "A1:C4",
            ["x", "y", "y_monotone"],
        )
    else:
        assert sheet.auto_filter.ref == "A1:C4"
        assert re.search(r"\$A\$1:\$C\$4", zipfile.ZipFile("out.xlsx").read("xl/workbook.xml").decode())


def test_a_merged_cell_holds_for_each_of_its_rows(monoopt):
    sheet = sheet_of(
        ["Loans"], ["region", "x", "y"], ["north", 10, 2], [None, 20, 1], ["south", 10, 1], [None, 20, 2]
    )
    for cells in ("A1:C1", "A3:A4", "A5:A6"):
        sheet.merge_cells(cells)
    sheet.parent.save("t.xlsx")
    found = monoopt("relabel t.xlsx --segments region --json").json
    assert (found["rows"], found["loss"]) == (4, 1)


def test_a_formula_without_a_value_is_named_and_never_skipped(monoopt):
    sheet_of(["note", "x", "y"], ["=1+1", 1, 2], ["b", "=B2*2", 1], ["c", 3, 1]).parent.save("t.xlsx")
    message = monoopt("relabel t.xlsx --criteria x --missing skip").err
    assert "Row 3, column 'x': the formula '=B2*2' has no stored value" in message


def rewrite_sheet(old, new):
    with zipfile.ZipFile("t.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile("t.xlsx", "w") as book:
        for name, content in parts.items():
            book.writestr(name, re.sub(old, new, content))


def test_zeros_that_stand_in_for_results_are_refused_until_the_book_is_calculated(monoopt):
    sheet_of(["z", "x", "y"], [10, "=A2/10", 2], [20, "=A3/10", 1]).parent.save("t.xlsx")
    rewrite_sheet(rb"<v ?/>|<v></v>", b"<v>0</v>")
    assert "'=A2/10' has no stored value" in monoopt("relabel t.xlsx --criteria x").err
    assert monoopt("relabel t.xlsx --criteria z").status == 0
    rewrite_sheet(rb'fullCalcOnLoad="1"', b"")
    assert monoopt("relabel t.xlsx --criteria x").status == 0


def test_an_error_in_a_workbook_is_read_as_in_csv(monoopt):
    rows = [[], [None, "x", "y", "pin"], [None, 1, 2, "no"], [None, "#DIV/0!", 2, "no"], [None, 2, 1, "#N/A"]]
    sheet_of(*rows).parent.save("t.xlsx")
    message = monoopt("relabel t.xlsx --label y --pin pin --missing skip").err
    assert "Row 5, column 'pin': '#N/A' is neither yes nor no" in message


def test_every_number_survives_the_way_to_a_workbook(monoopt):
    x = [0.24126984126984127, float("inf"), -1e-300, 1 / 3]
    pd.DataFrame({"x": x, "y": [1, 2, 1, 2]}).to_parquet("t.parquet")
    assert monoopt("relabel t.parquet -o out.xlsx --certificate c.json").status == 0
    assert list(map(float, read_table(Path("out.xlsx")).column("x").cells.to_pylist())) == x
    assert monoopt("verify t.parquet c.json -o out.xlsx").status == 0


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łódź", "Wrocław", "Gdańsk", "Dvořák", "Győr", "Plzeň České", "Braşov", "Michał"]),
        ("cp1251", ["Москва"]),
        ("cp1254", ["Eskişehir"]),
        (
            "cp1252",
            ["Müller, Zoë", "São Tomé", "José Peña", "très créée où", "£300 m² £bn", "Ærø Århus", "città"],
        ),
    ],
)
def test_text_of_an_assumed_code_page_is_converted_only_if_it_looks_right(monoopt, encoding, names):
    for name in names:
        Path("t.csv").write_bytes(f'n,x,y\n"{name}",1,2\nb,2,1\n'.encode(encoding))
        assert monoopt("relabel t.csv --id n -o out.csv").status == 0
        for output in "-o out.parquet", "--changes list.csv":
            assert ("--encoding" in monoopt("relabel t.csv --id n", output).err) == (encoding != "cp1252"), (
                name
            )
    assert monoopt("relabel t.csv --id n -o out.xlsx --encoding", encoding).status == 0
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == name


def test_a_total_is_named_in_the_summary_and_keeps_its_line(monoopt):
    Path("t.csv").write_text(TOTAL)
    summary = monoopt("relabel t.csv --id n -o out.csv").out
    assert ("line 5 left aside as totals" in summary, "missing" in summary) == (True, False)
    assert Path("out.csv").read_text().endswith("c,30,3,3\nTotal,60,1,\n")


def test_a_cell_is_shown_as_the_spreadsheet_shows_it(tmp_path):
    formats = {
        "0.0%": "123450.0%",
        '#,##0 "kg"': "1,235 kg",
        "[$€-407] 0.00": "€ 1234.50",
        "0.0E+00": "1234.5",
    }
    sheet = sheet_of(["name", "x"], *(["a", 1234.5] for _ in formats))
    for row, number_format in enumerate(formats, 2):
        sheet.cell(row, 2).number_format = number_format
    sheet.parent.save(path := tmp_path / "t.xlsx")
    assert list(map(read_table(path).column("x").shown, range(4))) == list(formats.values())


@pytest.mark.parametrize("levels", [[3, 2, 1], ["low", "mid", "high"]])
@pytest.mark.parametrize("options", [{"use_dictionary": False}, {"row_group_size": 1}])
def test_parquet_gives_the_stated_order_or_a_refusal(monoopt, levels, options):
    labels = pa.DictionaryArray.from_arrays([1, 0, 2], levels, ordered=True)
    pq.write_table(pa.table({"x": [2.5, 1.5, 3.5], "y": labels}), "t.parquet", **options)
    found = monoopt("relabel t.parquet --json").json
    is_kept = "low" in levels and "row_group_size" in options
    assert found["loss"] == 0 if is_kept else "--levels" in found["error"]
    stated = f"--levels {','.join(map(str, levels))}"
    assert monoopt("relabel t.parquet --json -o out.parquet", stated).json["loss"] == 0
    assert (monoopt("check out.parquet --label y --criteria x").status == 0) == is_kept


def test_a_folder_of_parquet_parts(monoopt):
    frame = pd.DataFrame({"region": ["n", "n", "s", "s"], "x": [1, 2, 1, 2], "y": [2, 1, 1, 2]})
    frame.to_parquet("parts", partition_cols=["region"])
    Path("parts/_SUCCESS").touch()
    assert monoopt("relabel parts --segments region -o out.parquet --json").json["loss"] == 1
    assert pd.read_parquet("out.parquet")["y_monotone"].tolist() == [1, 1, 1, 2]
    assert (
        "is an input"
        in monoopt("relabel parts --segments region -o", next(Path("parts").rglob("*.parquet"))).err
    )
    Path("parts/_delta_log").mkdir()
    for folder in "parts", "parts/region=n":
        assert "Delta table" in monoopt("check", folder).err
    Path("empty").mkdir()
    assert "without Parquet files" in monoopt("check empty").err
