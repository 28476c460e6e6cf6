"""Files that could be misread in silence give the right loss, or a refusal that names the way out."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.worksheet.table import Table

from monoopt.tables.reading import read_table
from tests.tables.samples import as_csv

ARFF = "@relation r\n@attribute x {}\n@attribute y real\n@data\n"
BORN = as_csv(born=["12/31/60", "12/29/85", "01/15/99"], y=[1, 2, 3])
INCHES = 'name\tx\ty\na\t1\t1\n"big\t2\t0\nb\t3\t1\nrod 12"\t4\t1\n'
SURVEY = 'Q1,Q2\nHow old?,"Happy, or not?"\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n1,2\n2,1\n'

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


def test_parquet_loses_the_order_of_a_category_of_numbers(monoopt):
    for name, y in (("falling", [3, 2, 1]), ("mixed", [1, 3, 2])):
        labels = pd.Categorical(y, [3, 2, 1], ordered=True)
        pd.DataFrame({"x": [1.5, 2.5, 3.5], "y": labels}).to_parquet(f"{name}.parquet")
    assert "--levels" in monoopt("relabel falling.parquet").err
    found = monoopt("relabel falling.parquet --levels 3,2,1 --json").json
    assert (found["loss"], found["warnings"]) == (0, [])
    assert "ordered by size" in monoopt("relabel mixed.parquet --json").json["warnings"][0]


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
    Path("empty").mkdir()
    assert "without Parquet files" in monoopt("check empty").err
