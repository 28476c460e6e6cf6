"""Cells that we do not change come out as they went in, and a file is written whole or not at all."""

import csv
import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from monoopt.errors import LimitError, MonooptError
from monoopt.modelfile.dataset import load
from monoopt.options import Source
from monoopt.storage.atomic import atomic_path, together, write_text
from monoopt.storage.guard import OWNED, check_targets
from monoopt.tables import writing
from monoopt.tables.writing import write_columns, write_table
from tests.tables.samples import LOANS, OPTIONS, read


def write_labels(data, target):
    write_table(data.table, target, {"new": data.label.cells(data.label.ranks)}, data.rows, OWNED)
    return target


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_csv_keeps_its_dialect_and_every_byte(tmp_path, encoding):
    before = 'Title\r\n\r\nx;"née";y\r\n1,50;"a;\r\nb";1,5\r\n\r\n?;007;2\r\n 2,5 ;=A1;2'
    after = 'Title\r\n\r\nx;"née";y;new\r\n1,50;"a;\r\nb";1,5;1,5\r\n\r\n?;007;2;\r\n 2,5 ;=A1;2;2'
    data = read(tmp_path, before.encode(encoding), criteria=["x"], missing="skip")
    assert write_labels(data, tmp_path / "out.csv").read_bytes() == after.encode(encoding)


def test_new_labels_are_spelt_as_the_table_spells_them(tmp_path):
    data = read(tmp_path, 'x,y\n1,"LOW, very"\n2,High\n3,high \n4,High\n', levels=["low, very", "high"])
    rows = list(csv.reader(io.StringIO(write_labels(data, tmp_path / "out.csv").read_text())))
    assert [row[2] for row in rows] == ["new", "LOW, very", "High", "High", "High"]


def test_csv_to_xlsx_keeps_text_as_text(tmp_path):
    sheet = openpyxl.load_workbook(
        write_labels(read(tmp_path, LOANS, **OPTIONS), tmp_path / "out.xlsx")
    ).active
    assert [cell.value for cell in sheet[3]] == [
        "002",
        "2024-02-03",
        25000,
        0.05,
        2.25,
        "full",
        "=1+1",
        "A",
        "A",
    ]
    assert (sheet["G3"].data_type, sheet["G5"].value) == ("s", "12345678901234567890")


def test_xlsx_keeps_formulas_formats_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["x", "day", "twice", "y"],
        [1, datetime.date(2024, 1, 2), "=A2*2", 5],
        [2, None, "=A3*2", 7],
    ):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.create_sheet("Notes")["A1"] = "keep me"
    book.save(source := tmp_path / "in.xlsx")
    target = write_labels(load(Source(source, {"criteria": ["x"]})), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(target).active
    assert [cell.value for cell in sheet[2]] == [1, datetime.datetime(2024, 1, 2), "=A2*2", 5, 5]
    assert (sheet["A2"].number_format, sheet["E1"].value) == ("000", "new")
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target) as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
            "xl/worksheets/sheet1.xml"
        ]


def test_parquet_keeps_types_and_the_index(tmp_path):
    grades = pd.Categorical(["hi", "lo"], ["lo", "hi"], ordered=True)
    frame = pd.DataFrame({"x": [1.5, 2], "code": [2**60, 5], "y": grades}, pd.Index(["a", "b"], name="key"))
    frame.to_parquet(source := tmp_path / "in.parquet")
    target = write_labels(load(Source(source, {"criteria": ["x"]})), tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(target), frame.assign(new=grades))


def test_a_list_of_our_own_defuses_formulas_but_not_numbers(tmp_path):
    write_columns(
        target := tmp_path / "list.csv", [("id", ["=1+1", "@a", "-5", "+SUM(A1)", "A-"])], kind=OWNED
    )
    assert target.read_text().split() == ["id", "'=1+1", "'@a", "-5", "'+SUM(A1)", "A-"]


@pytest.mark.parametrize("text", ["plain", 'a;"b"\nc', "a\rb"])
@pytest.mark.parametrize("n_rows", [2, 100_000])
def test_short_and_long_lists_read_back_as_they_were(tmp_path, text, n_rows):
    columns = [("é", [text] * n_rows), ("x", [0.5] * n_rows)]
    write_columns(target := tmp_path / "list.csv", columns, ";", ",", kind=OWNED, encoding="utf-8-sig")
    with target.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=";")) == [["\ufeffé", "x"], *[[text, "0,5"]] * n_rows]


def test_more_rows_than_a_sheet_holds_are_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_SHEET_ROWS", 4)
    with pytest.raises(LimitError, match="A sheet holds 3 rows, not 4"):
        read(tmp_path, LOANS, **OPTIONS).check_outputs(tmp_path / "out.xlsx", ["monotone"])


@pytest.mark.parametrize("room", [-5, -9000])
def test_a_sheet_that_does_not_fit_on_the_disk_replaces_nothing(tmp_path, room):
    resource = pytest.importorskip("resource")
    write_columns(target := tmp_path / "out.xlsx", columns := [("x", list(range(500)))], kind=OWNED)
    before, limits = target.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    size = len(zipfile.ZipFile(io.BytesIO(before)).read("xl/worksheets/sheet1.xml"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (size + room, limits[1]))
    try:
        with pytest.raises(MonooptError, match="no room"):
            write_columns(target, columns, kind=OWNED)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (target.read_bytes(), list(tmp_path.iterdir())) == (before, [target])


def test_a_failure_leaves_every_target_as_it_was(tmp_path):
    (old := tmp_path / "old.csv").write_text("old")

    def write_two():
        with together():
            write_text(old, "new", OWNED)
            with atomic_path(tmp_path / "other.csv", OWNED) as draft:
                draft.write_text("half")
                raise OSError(28, "No space left on device")

    with pytest.raises(MonooptError, match=r"other\.csv: No space left"):
        write_two()
    assert (old.read_text(), list(tmp_path.iterdir())) == ("old", [old])


def test_targets_that_would_lose_data_are_refused(tmp_path):
    (source := tmp_path / "in.csv").write_text("x")
    (link := tmp_path / "link.csv").symlink_to(source)
    for targets, cause in [
        ([link], "is an input"),
        ([tmp_path], "is a folder"),
        ([tmp_path / "absent" / "out.csv"], "no folder"),
        ([tmp_path / "a.csv", tmp_path / "a.csv"], "both named"),
    ]:
        with pytest.raises(MonooptError, match=cause):
            check_targets([(target, OWNED) for target in targets], [source])
