"""One table of cases over every output of every command: nothing is lost, and nothing leaks."""

import os
import shutil
import stat
from pathlib import Path

import openpyxl
import pytest

from monoopt import MonooptError, open_model, regress
from tests.tables.samples import as_csv

RELEASED = Path(__file__).parents[1] / "released"
THEIRS = "name,budget\nAnn,120\nBob,80\n"
OUTPUTS = [
    "relabel t.csv --id id -o out.csv",
    "relabel t.csv --id id -o out.xlsx",
    "relabel t.csv --id id -o out.parquet",
    "relabel t.csv --id id --changes out.csv",
    "relabel t.csv --id id --changes out.xlsx",
    "relabel t.csv --id id --changes out.parquet",
    "relabel t.csv --id id --certificate out.json",
    "relabel t.csv --id id --report out.html",
    "subset t.csv --id id -o out.csv",
    "enumerate t.csv --id id -o out.csv",
    "frequencies t.csv --id id -o out.csv",
    "export t.csv --id id -o out.lp",
    "export t.csv --id id -o out.mps",
    "trade-off t.csv --id id -o out.csv",
    "trade-off t.csv --id id --plot out.png",
    "regress t.csv --id id -o out.csv",
    "regress t.csv --id id --grades 2 -o out.csv",
    "regress t.csv --id id --save out.json",
    "regress t.csv --id id --report out.html",
    "trade-off t.csv --id id --max-changes 3 --vary max_changes --at-most 1,2 -o out.csv",
    "predict r.json t.csv -o out.csv",
    "fit t.csv --id id -o out.json",
    "fit t.csv --id id --rules out.csv",
    "predict p.json t.csv -o out.csv",
    "predict p.json --all-combinations -o out.csv",
    "suspects t.csv --id id -o out.csv",
    "suspects t.csv --id id --changes out.csv",
    "label t.csv --id id --label y --export -o out.csv",
    "label t.csv --id id --label y --export --predictor out.json",
    "check t.csv --id id --complete -o out.csv",
]


@pytest.fixture(autouse=True)
def table(monoopt):
    Path("t.csv").write_text(as_csv(id="abcdef", x=[1, 2, 2, 4, 5, 6], y=[1, 2, 1, 1, 3, 3]))
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def assert_refused(monoopt, command, cause):
    before = (target := Path(command.split()[-1])).read_bytes()
    outcome = monoopt(command)
    assert (outcome.status, target.read_bytes()) == (2, before)
    assert cause in outcome.err


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_output_replaces_only_its_own_kind_and_is_as_private_as_its_table(monoopt, command):
    if command.startswith("predict"):
        monoopt(
            "fit t.csv --id id -o p.json" if "p.json" in command else "regress t.csv --id id --save r.json"
        )
    for path in Path().iterdir():
        path.chmod(0o600)
    (target := Path(command.split()[-1])).write_text(THEIRS)
    assert_refused(monoopt, command, "--force")
    assert monoopt(command, "--force").status < 2
    assert target.read_bytes() != THEIRS.encode()
    Path("t.csv").write_text(Path("t.csv").read_text().replace("f,6,3", "f,6,2"))
    Path("t.journal.jsonl").unlink(missing_ok=True)
    assert monoopt(command).status < 2
    assert {path.name: mode(path) for path in Path().iterdir() if mode(path) != 0o600} == {}
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(("given", "expected"), [(0o644, 0o644), (0o640, 0o640), (0o400, 0o600)])
def test_an_output_is_as_readable_as_its_table_allows(monoopt, given, expected):
    Path("t.csv").chmod(given)
    monoopt("relabel t.csv --id id -o out.csv")
    problem = open_model("t.csv", id="id")
    problem.write("python.csv")
    problem.export("python.lp")
    assert {mode(name) for name in ("out.csv", "python.csv", "python.lp")} == {expected}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_list_without_lines_is_replaced(monoopt, suffix):
    Path("clean.csv").write_text(as_csv(id="abc", x=[1, 2, 2], y=[1, 2, 2]))
    for name in "clean.csv", "t.csv":
        assert monoopt(f"relabel {name} --id id --changes list.{suffix}").status == 0


def test_an_empty_file_is_replaced_and_another_commands_table_is_not(monoopt):
    Path("out.csv").touch()
    assert monoopt("subset t.csv --id id -o out.csv").status == 0
    assert_refused(monoopt, "relabel t.csv --id id -o out.csv", "'y_monotone'")
    assert_refused(monoopt, "relabel t.csv --id id --changes out.csv", "not a list of changes")


def test_the_options_and_the_rows_of_an_earlier_table_may_differ(monoopt):
    assert monoopt("relabel t.csv --id id --intervals -o out.csv").status == 0
    Path("t.csv").write_text(as_csv(id="uv", x=[1, 2], z=[1, 1], y=[2, 1]))
    assert monoopt("relabel t.csv --id id -o out.csv").status == 0
    Path("t.csv").write_text(as_csv(id="uv", x=[1, 2], y=[2, 1]))
    assert_refused(monoopt, "relabel t.csv --id id -o out.csv", "column 'z'")


@pytest.mark.parametrize("name", ["remark", "y_remark", ""])
def test_a_column_that_people_added_is_kept(monoopt, name):
    monoopt("relabel t.csv --id id -o out.csv")
    header, *rows = Path("out.csv").read_text().splitlines()
    Path("out.csv").write_text("\n".join([f"{header},{name}", *(f"{row},ask Ann" for row in rows)]))
    assert_refused(monoopt, "relabel t.csv --id id -o out.csv", "would be lost")


def test_a_remark_far_down_a_long_table_is_kept(monoopt):
    Path("out.csv").write_text("id,x,y,y_monotone,\n" + "a,1,1,1,\n" * 20_000 + "b,1,1,1,ask Ann\n")
    assert_refused(monoopt, "relabel t.csv --id id -o out.csv", "would be lost")


def test_a_sheet_that_people_added_is_kept_and_those_of_the_input_are_not_in_the_way(monoopt):
    book = openpyxl.Workbook()
    for sheet in book.active, book.create_sheet("Q2"):
        for row in ["x", "y"], [1, 2], [2, 1], [2, 3]:
            sheet.append(row)
    book.save("t.xlsx")
    assert monoopt("relabel t.xlsx --sheet Q2 -o out.xlsx").status == 0
    assert monoopt("relabel t.xlsx -o out.xlsx").status == 0
    book = openpyxl.load_workbook("out.xlsx")
    book.create_sheet("Pivot").append(["mine"])
    book.save("out.xlsx")
    assert_refused(monoopt, "relabel t.xlsx -o out.xlsx", "sheet 'Pivot'")


def test_a_table_without_a_header_is_known_by_its_shape(monoopt):
    Path("t.csv").write_text("5,1\n3,2\n3,1\n")
    for options in "", "--intervals", "", "":
        assert monoopt(f"relabel t.csv --no-header -o out.csv {options}").status == 0
    Path("out.csv").write_text("5,1,1,ask Ann\n3,2,1,\n")
    assert_refused(monoopt, "relabel t.csv --no-header -o out.csv", "not an earlier output")
    Path("out.csv").write_text("a,b,c\n1,2,3\n")
    assert_refused(monoopt, "relabel t.csv --no-header -o out.csv", "not an earlier output")


def test_missing_combinations_that_were_filled_in_are_kept(monoopt):
    Path("d.csv").write_text(as_csv(a=[0, 0, 1], b=[0, 1, 0], y=[0, 1, 1]))
    for options in "--criteria a,b", "--criteria a", "":
        assert monoopt(f"check d.csv --complete -o out.csv {options}").status < 2
    Path("out.csv").write_text(Path("out.csv").read_text().rstrip() + "1\n")
    assert_refused(monoopt, "check d.csv --complete -o out.csv", "values in column 'y'")


def test_the_models_own_table_is_an_input_even_under_force(monoopt):
    Path("m.toml").write_text('format = 1\ndata = "t.csv"\nid = "id"\n')
    shutil.copy("t.csv", "june.csv")
    assert_refused(monoopt, "relabel m.toml --force --data june.csv -o t.csv", "is an input")


@pytest.mark.parametrize(
    ("release", "command"),
    [
        ("e2a6116", "relabel loans.toml --certificate loans.certificate.json -o loans.out.csv"),
        ("de89178", "relabel quarters.toml --report quarter-1.html -o quarter-2.out.csv"),
        ("de89178", "relabel quarters.toml --certificate quarter-1.certificate.json"),
        ("de89178", "fit loans.toml -o predictor.json --rules rules.csv"),
        ("de89178", "predict predictor.json loans.csv -o loans.predicted.csv"),
    ],
)
def test_outputs_of_every_release_are_replaced(monoopt, release, command):
    shutil.copytree(RELEASED / release, ".", dirs_exist_ok=True)
    assert monoopt(command).status == 0


def test_python_has_the_same_guard():
    Path("t.csv").chmod(0o600)
    problem = open_model("t.csv", id="id")
    writers = {
        "out.csv": problem.write,
        "out.lp": problem.export,
        "out.html": lambda path, **force: problem.report(path=path, **force),
        "predictor.json": problem.fit().save,
        "fit.json": regress([[1], [2]], [2.0, 1.0]).save,
    }
    with pytest.raises(MonooptError, match="is an input"):
        writers["predictor.json"]("t.csv", force=True)
    for name, write in writers.items():
        Path(name).write_text(THEIRS)
        with pytest.raises(MonooptError, match="force=True"):
            write(name)
        write(name, force=True)
        write(name)
        assert Path(name).read_text() != THEIRS
        assert mode(name) == (0o644 if name == "fit.json" else 0o600)


@pytest.mark.parametrize("command", ["init t.csv --label y --yes -o out.toml", "example ."])
def test_a_model_file_that_was_edited_needs_force(monoopt, command):
    assert monoopt(command).status == 0
    (model := next(Path().glob("*.toml"))).write_text(edited := model.read_text() + "# checked\n")
    assert ("--force" in monoopt(command).err, model.read_text()) == (True, edited)
    assert (monoopt(command, "--force").status, model.read_text() != edited) == (0, True)


@pytest.mark.parametrize(
    "command",
    [
        "relabel t.csv --id id --changes a.csv --report b.html --certificate c.json -o last.csv",
        "regress t.csv --id id -o a.csv --save b.json --report last.html",
        "fit t.csv --id id -o a.json --rules last.csv",
        "suspects t.csv --id id -o a.csv --changes last.csv",
        "trade-off t.csv --id id -o a.csv --plot last.svg",
        "label t.csv --id id --label y --export -o a.csv --predictor last.json",
    ],
)
def test_if_one_output_cannot_be_moved_in_then_none_is(monoopt, monkeypatch, command):
    replace = os.replace

    def replace_unless_open(draft, target):
        if Path(target).stem == "last":
            raise PermissionError(13, "The file is in use")
        replace(draft, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    assert "in use" in monoopt(command).err
    assert {path.name for path in Path().iterdir()} <= {"t.csv", "t.journal.jsonl"}
