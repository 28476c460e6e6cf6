"""The report from Python, and in a notebook."""

import json
import re
from pathlib import Path

import pytest

import monoopt
from monoopt.cli import run
from tests.brute_force import feasible_cases
from tests.pages.reports import answer, entries
from tests.shared_data import ROOT


def test_python_and_the_command_write_the_same_page(tmp_path):
    model, paths = ROOT / "models" / "pins.toml", [tmp_path / "python.html", tmp_path / "command.html"]
    monoopt.open_model(model).report(path=paths[0])
    assert run(["relabel", str(model), "--report", str(paths[1])]) == 0
    first, second = (re.sub("<time.*</time>", "", path.read_text("utf-8")) for path in paths)
    assert first == second


def test_a_plain_problem_has_a_report(tabs, tmp_path):
    problem, path = monoopt.Problem([1, 2], [1, 0]), tmp_path / "page.html"
    assert problem.report(problem.solve(pick="highest"), path) == path.read_text("utf-8")
    page = tabs(path.as_uri())
    assert [(row["name"], row["move"]) for row in entries(page, "changes")] == [("index 1", "0 → 1")]
    assert "highest labels" in page.inner_text("#asked")
    assert answer(page, "1").startswith("Index 1 was raised")


def test_in_a_notebook_the_page_works_inside_a_frame(tabs, tmp_path):
    ids = ['"></iframe><i class=injected>', "b", "c"]
    path = tmp_path / "notebook.html"
    path.write_text(
        '<meta charset="utf-8">' + monoopt.Problem([1, 2, 3], [1, 0, 0], ids=ids).report()._repr_html_(),
        "utf-8",
    )
    page = tabs(path.as_uri())
    frame = page.frames[1]
    frame.click("#contents a")
    assert answer(frame, ids[0]).startswith(f"{ids[0]} (index 0) was lowered")
    assert page.locator(".injected").count() == frame.locator(".injected").count() == 0


@pytest.mark.parametrize("name", ["page.pdf", "notes.html"])
def test_only_a_page_is_written_and_only_a_report_is_replaced(tmp_path, name):
    (path := Path(tmp_path, name)).write_text("mine")
    with pytest.raises(monoopt.MonooptError, match=name):
        monoopt.Problem([1, 2], [1, 0]).report(path=path)
    assert path.read_text() == "mine"


def test_the_loss_of_a_class_comes_before_the_summary():
    page = monoopt.Problem(range(80), [0, 1, 0, 0] * 20, as_is=True).report()
    assert page.index("from 20 rows to 0") < page.index("--keep-sizes") < page.index('id="summary"')


def test_a_proof_that_is_cut_short_gives_its_own_bound():
    problem = monoopt.Problem(
        [1, 2, 3], [2, 0, 0], "squared", levels=range(3), constraints=monoopt.MaxChanges(1)
    )
    result = problem.solve()
    cut_short = problem.packed_certificate(result, "auto", time_limit=1e-9)
    proof = monoopt.verify(problem, cut_short)
    assert proof.bound < result.loss
    text = " ".join(problem.report_page(result, certificate=cut_short).split())
    assert "met a limit" in problem.revised().report(result, time_limit=1e-9)
    assert f"It shows only that no repair costs less than <b>{proof.bound}</b>" in text


def test_every_small_problem_has_a_report_that_holds_each_row_it_names():
    for case in feasible_cases(range(40)):
        problem = case.problem(ids=[f"<{row}>" for row in range(len(case.y))])
        page, changes = problem.report(), problem.explain()
        packed = json.loads(re.search(r'id="data">(.*)</script>', page)[1])
        ids = packed["columns"]["id"]
        assert [ids[place] for place in packed["lists"]["changes"]] == changes["id"].tolist()
        assert set(re.findall(r"<\d+>", " ".join(packed["columns"]["reason"].values()))) <= set(ids)
