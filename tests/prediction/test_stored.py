import hashlib
import json
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import monoopt
from tests.prediction.tables import TREATMENTS, below, draw_cases, draw_problem


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    predictor, path = (
        draw_problem(0, "apart", loss="squared")[1].fit(),
        tmp_path_factory.mktemp("p") / "p.json",
    )
    predictor.save(path, with_ids=True)
    return predictor, path


def test_a_loaded_predictor_is_the_same_and_so_is_one_fitted_again(saved, tmp_path):
    (predictor, path), new = saved, draw_cases(np.random.default_rng(1), 100)
    loaded = monoopt.load(path)
    assert loaded.predict(new).equals(predictor.predict(new))
    assert np.array_equal(loaded.probabilities(new), predictor.probabilities(new))
    assert loaded.explain(new).equals(predictor.explain(new))
    assert loaded.rules() == predictor.rules()
    for again in (loaded, draw_problem(0, "apart", loss="squared")[1].fit()):
        again.save(tmp_path / "again.json", with_ids=True)
        assert (tmp_path / "again.json").read_bytes() == path.read_bytes()


def test_indenting_the_file_does_no_harm(saved, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(saved[1].read_text()), indent=1), "utf-8-sig")
    assert monoopt.load(tmp_path / "p.json").levels == saved[0].levels


def test_levels_that_json_has_no_type_for_are_known_by_their_text(tmp_path):
    X = pd.DataFrame({"age": pd.cut([10, 30, 50], [0, 20, 40, 60])})
    monoopt.Problem(X, [0, 1, 2]).fit().save(tmp_path / "p.json")
    assert monoopt.load(tmp_path / "p.json").predict(X).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "not complete JSON"),
        (lambda text: "", "is empty"),
        (lambda text: "[1]", "not a predictor"),
        (lambda text: text.replace('"version":2', '"version":3'), "version 3"),
        (lambda text: text.replace('"decreasing":true', '"decreasing":false'), "checksum"),
    ],
)
def test_a_damaged_file_is_refused(saved, tmp_path, spoil, message):
    (tmp_path / "p.json").write_text(spoil(saved[1].read_text()))
    with pytest.raises(monoopt.MonooptError, match=message):
        monoopt.load(tmp_path / "p.json")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("ensembles", 0, "columns", 0, 0), 99),
        (("ensembles", 0, "leaves", 0), [0.0]),
        (("ensembles", 0, "splits"), []),
        (("ensemble_of", 0), 7),
        (("logit", "cuts"), []),
        (("logit", "slips"), "often"),
        (("rows", "ranks", 0), 4),
        (("rows", "values", 0, 0), None),
        (("rows", "values", 3, 0), -1.0),
        (("columns",), []),
        (("levels",), []),
    ],
)
def test_a_malformed_file_is_refused_even_if_its_checksum_fits(saved, tmp_path, place, value):
    file = json.loads(saved[1].read_text())
    reduce(lambda part, key: part[key], place[:-1], file["predictor"])[place[-1]] = value
    text = json.dumps(file["predictor"], separators=(",", ":"), sort_keys=True)
    (tmp_path / "p.json").write_text(json.dumps(file | {"sha256": hashlib.sha256(text.encode()).hexdigest()}))
    with pytest.raises(monoopt.MonooptError, match="is damaged") as caught:
        monoopt.load(tmp_path / "p.json")
    assert "checksum" not in str(caught.value)


def test_a_file_of_version_1_keeps_opening():
    predictor = monoopt.load(Path(__file__).with_name("predictor-1.json"))
    X = pd.DataFrame({"income": [1, 4, 9], "debt": [5, None, 1]})
    assert predictor.predict(X).tolist() == ["B", "B", "A"]
    assert predictor.probabilities(X)[:, 1] == pytest.approx([0.0081, 0.0081, 0.992], abs=1e-4)


@pytest.mark.parametrize("missing", TREATMENTS)
def test_by_default_the_file_holds_no_ids_and_only_the_rows_that_set_a_bound(missing, tmp_path):
    X, problem, repaired = draw_problem(1, missing, count=150)
    predictor, new = problem.fit(), draw_cases(np.random.default_rng(1), 300)
    predictor.save(tmp_path / "p.json")
    assert "case" not in (tmp_path / "p.json").read_text()

    distinct = repaired & ~X.assign(repaired=repaired).duplicated().to_numpy()
    ranks = problem.solve().ranks[distinct]
    under = below(X[distinct], X[distinct], missing) & (ranks[:, None] == ranks)
    sets_bound = ((under.sum(axis=0) == 1) & (ranks > 0)) | ((under.sum(axis=1) == 1) & (ranks < 3))
    loaded = monoopt.load(tmp_path / "p.json")
    assert len(loaded.precedents) == sets_bound.sum() < len(ranks)

    assert loaded.predict(new).equals(predictor.predict(new))
    assert loaded.explain(new).equals(predictor.explain(new).assign(at_least_id=None, at_most_id=None))
    assert loaded.rules() == predictor.rules()
    assert np.array_equal(*(each.precedents.schema.combinations()[0] for each in (loaded, predictor)))


def test_values_that_no_table_of_combinations_could_use_stay_out_of_the_file(tmp_path):
    X = np.random.default_rng(0).random((200, 3))
    monoopt.Problem(X, X.sum(axis=1) > 1.5).fit().save(tmp_path / "p.json")
    text = (tmp_path / "p.json").read_text()
    assert sum(all(repr(value) in text for value in row) for row in X.tolist()) < 100
    with pytest.raises(monoopt.LimitError, match="8,000,000 combinations"):
        monoopt.load(tmp_path / "p.json").precedents.schema.combinations()


def test_another_file_is_replaced_only_by_force(saved, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(monoopt.MonooptError, match="force"):
        saved[0].save(tmp_path / "notes.json")
    saved[0].save(tmp_path / "notes.json", force=True)
    assert monoopt.load(tmp_path / "notes.json").levels == saved[0].levels
