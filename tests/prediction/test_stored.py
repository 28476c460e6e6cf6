import hashlib
import json
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import monoopt
from tests.prediction.tables import draw_cases, draw_problem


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
