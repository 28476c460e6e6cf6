"""Which column and which journal the command takes, and which files it leaves."""

import json
import os
import re
from pathlib import Path

import pytest

from monoopt.modelfile.dataset import load
from monoopt.options import Source
from monoopt.pages.labelling.cases import Cases
from monoopt.pages.labelling.journal import open_journal
from monoopt.pages.labelling.outputs import Outputs
from monoopt.storage.guard import guarded
from tests.pages.labelling import LEVELS, OPTIONS, answer, interviewing, journal_of, read_table, write_table

TWO_COLUMNS = [("name", "size", "risk", "value"), ("a", 1, "low", ""), ("b", 5, "", ""), ("c", 9, "", "high")]


def answers_in(path, column="label"):
    return [row[f"{column}_answer"] for row in read_table(Path(path))]


@pytest.mark.parametrize("version", [1, 2])
def test_each_column_of_a_table_has_its_own_journal(tmp_path, monoopt, version):
    table = write_table(tmp_path, TWO_COLUMNS)
    export = "label", table, *OPTIONS, "--criteria size --export -o out.csv --force --label"
    assert monoopt(*export, "risk").status == 0
    if version == 1:
        header = json.loads(journal_of(table).read_text()) | {"version": 1}
        del header["label"]
        journal_of(table).write_text(json.dumps(header) + "\n")
        assert "taken to be about 'risk'" in monoopt(*export, "risk").out
    with interviewing(table, label="risk", criteria=["size"]) as interview:
        interview.act(answer(1, "mid"))
        assert "cases.value.journal.jsonl" in monoopt(*export, "value").out
    assert answers_in("out.csv", "value") == ["", "", "high"]
    monoopt(*export, "RISK")
    assert answers_in("out.csv", "risk") == ["low", "mid", ""]
    assert (
        "about the column 'risk', not 'value'" in monoopt(*export, "value --journal", journal_of(table)).err
    )


@pytest.mark.parametrize(("heading", "levels"), [("label", ["low", "high"]), ("Label", ["1", "2"])])
def test_a_column_named_label_holds_answers_and_is_no_criterion(tmp_path, monoopt, heading, levels):
    lines = [("name", "size", heading), ("a", 1, levels[0]), ("b", 5, ""), ("c", 9, levels[1])]
    printed = monoopt(
        "label", write_table(tmp_path, lines), "--id name --export -o out.csv --levels", ",".join(levels)
    )
    assert ("Criteria size Journal" in " ".join(printed.out.split()), printed.err) == (True, "")
    assert answers_in("out.csv", heading) == [levels[0], "", levels[1]]


def test_a_column_named_label_that_cannot_hold_the_answers_is_reported(tmp_path, monoopt):
    table = write_table(tmp_path, [("name", "size", "label"), ("a", 1, "low"), ("b", 5, "hihg")])
    export = "label", table, *OPTIONS, "--export -o out.csv"
    assert "'hihg'" in monoopt(*export).err
    refused = monoopt(*export, "--criteria size")
    assert (refused.status, "'hihg'" in refused.err) == (2, True)
    write_table(tmp_path, [("name", "size", "label"), ("a", 1, "first"), ("b", 5, "second")])
    journal_of(table).touch()
    assert "do not count as answers" in monoopt(*export, "--criteria size").err


def test_a_journal_that_has_label_as_a_criterion_still_resumes(tmp_path, monoopt):
    table = write_table(tmp_path, [("name", "size", "label"), ("a", 1, 1), ("b", 5, 2)])
    cases = Cases(load(Source(table, {"id": "name", "levels": [1, 2]}), labelled=False))
    with open_journal(journal_of(table), cases.header()) as journal:
        journal.append(answer(0, "2"))
    assert "as a criterion" in monoopt("label", table, "--id name --levels 1,2 --export -o out.csv").err
    assert answers_in("out.csv") == ["2", ""]


def test_stopping_replaces_a_file_only_for_the_sake_of_answers_that_it_lacks(tmp_path):
    table, output = write_table(tmp_path), tmp_path / "out.csv"

    def is_replaced(stop, *actions, age=-60):
        output.write_text("mine")
        with interviewing(table) as interview, guarded(force=True):
            os.utime(output, (time := journal_of(table).stat().st_mtime - age, time))
            outputs = Outputs(interview, output)
            for action in actions:
                interview.act(action)
            stop(outputs)
        assert (output.read_text() != "mine") == (output in outputs.written)
        return output in outputs.written

    assert not is_replaced(Outputs.interrupt, age=60)
    assert not is_replaced(Outputs.finish)
    assert is_replaced(Outputs.interrupt, answer(0, "low"))
    assert not is_replaced(Outputs.interrupt)
    assert is_replaced(Outputs.interrupt, age=60)
    assert is_replaced(Outputs.finish)


def test_finish_without_an_output_leaves_a_table_under_a_free_name(tmp_path):
    (tmp_path / "cases-labelled.csv").write_text("mine")
    with interviewing(write_table(tmp_path)) as interview:
        interview.act(answer(0, LEVELS[0]))
        Outputs(interview).finish()
    assert (tmp_path / "cases-labelled.csv").read_text() == "mine"
    assert answers_in(tmp_path / "cases-labelled-2.csv")[0] == "low"


def test_a_journal_whose_scale_left_out_the_labels_of_skipped_rows_still_resumes(tmp_path, monoopt):
    table = write_table(tmp_path, [("size", "grade"), (1, 1), (5, ""), (9, 2), ("", 3)])
    cases = Cases(
        load(Source(table, {"label": "grade", "missing": "skip"}, whole_scale=False), labelled=False)
    )
    with open_journal(journal_of(table), cases.header()) as journal:
        journal.append(answer(1, "2"))
    assert monoopt("label", table, "--label grade --missing skip --export -o out.csv").status == 0
    assert answers_in("out.csv", "grade") == ["1", "2", "2", ""]


def test_a_model_file_that_is_run_on_another_table_keeps_a_journal_for_that_table(tmp_path, monoopt):
    write_table(tmp_path, TWO_COLUMNS)
    Path("june.csv").write_text("size,risk\n3,low\n4,\n")
    Path("model.toml").write_text('format = 1\ndata = "cases.csv"\n[label]\ncolumn = "risk"\n[criteria.size]')
    for data in "", "--data june.csv":
        assert monoopt("label model.toml --levels low,high --export -o out.csv --force", data).status == 0
    assert sorted(path.name for path in tmp_path.glob("*.jsonl")) == [
        "june.journal.jsonl",
        "model.journal.jsonl",
    ]


def test_a_saved_predictor_gives_the_interviews_labels_and_reads_new_rows_alike(tmp_path, monoopt):
    lines = [("name", "cost", "finish"), *((f"c{i}", i * i, ["rough", "fine"][i % 2]) for i in range(12))]
    table = write_table(tmp_path, lines)
    with interviewing(table, decreasing=["cost"], order={"finish": ["rough", "fine"]}) as interview:
        for action in answer(0, "high"), answer(5, "mid"), answer(11, "low", certain=True):
            interview.act(action)
    options = "--decreasing cost --order finish=rough,fine --export -o out.csv --predictor p.json"
    assert "out.csv, p.json" in monoopt("label", table, *OPTIONS, options, "--with-ids").out
    assert '"c0"' in Path("p.json").read_text()
    write_table(tmp_path, [*lines, ("cheap", -1, "FINE"), ("dear", 500, "rough")])
    assert monoopt("predict p.json", table, "-o new.csv").status == 0
    labels = [row["label_monotone"] for row in read_table(Path("out.csv"))]
    assert [row["label_predicted"] for row in read_table(Path("new.csv"))] == [*labels, "high", "low"]
    assert read_table(Path("new.csv"))[0]["label_at_least_id"].startswith("c")
    assert monoopt("label", write_table(tmp_path, lines), *OPTIONS, options).status == 0
    assert '"c0"' not in Path("p.json").read_text()


def test_a_predictor_for_a_graph_is_refused_before_any_question(tmp_path, monoopt):
    write_table(tmp_path, [("name", "note"), ("a", "x"), ("b", "y")])
    Path("model.toml").write_text(
        'format = 1\ndata = "cases.csv"\nid = "name"\n[graph]\nedges = [["a", "b"]]'
    )
    assert "Leave out --predictor" in monoopt("label model.toml --levels 1,2 --predictor p.json").err
    assert not Path("model.journal.jsonl").exists()


def test_only_its_own_outputs_are_replaced_and_all_files_are_as_private_as_the_table(tmp_path, monoopt):
    table = write_table(tmp_path, TWO_COLUMNS)
    table.chmod(0o600)
    export = "label", table, *OPTIONS, "--criteria size --label risk --export -o out.csv"
    Path("out.csv").write_text("mine")
    assert "--force" in monoopt(*export).err
    assert [monoopt(*export, extra).status for extra in ("--force", "--expert Ann")] == [0, 0]
    assert {path.stat().st_mode & 0o777 for path in (Path("out.csv"), journal_of(table))} == {0o600}


def test_the_rules_that_only_a_relabeling_follows_are_named(tmp_path, monoopt):
    write_table(tmp_path, [("name", "size", "risk", "waived"), ("a", 1, "low", "no"), ("b", 5, "", "yes")])
    Path("model.toml").write_text(
        'format = 1\ndata = "cases.csv"\nid = "name"\nexempt = "waived"\nprevious = "last.csv"\n'
        'decisions = "list.csv"\n[label]\ncolumn = "risk"\nlevels = ["low", "high"]\n[criteria.size]'
    )
    [line] = re.findall("Left aside.*", monoopt("label model.toml --export -o out.csv").out)
    assert {"exempt", "previous", "decisions"} <= set(re.findall(r"\w+", line))


def test_labels_that_fall_with_a_criterion_are_refused_before_any_question(tmp_path, monoopt):
    lines = [("name", "debt", "label"), *((f"c{i}", i * i / 7, LEVELS[2 - i // 20]) for i in range(60))]
    table = write_table(tmp_path, lines)
    export = "label", table, *OPTIONS, "--export -o out.csv"
    assert ("decreasing" in monoopt(*export).err, journal_of(table).exists()) == (True, False)
    assert monoopt(*export, "--decreasing debt").status == 0
