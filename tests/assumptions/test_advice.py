import warnings

import numpy as np
import pandas as pd
import pytest

from monoopt import MonooptWarning, Problem, relabel
from monoopt.assumptions.pairs import estimate_comparability
from tests.tables.samples import advice_on, as_csv, read

SIZES = np.array(["s", "m", "l"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def classes(score, count=4):
    return np.searchsorted(np.quantile(score, np.arange(1, count) / count), score)


def test_a_falling_criterion_gets_a_hint_and_is_not_flipped(tmp_path):
    data = read(tmp_path, as_csv(x=[1, 2, 3, 4], y=[3, 2, 1, 0]))
    (advice,) = advice_on(data)
    assert "'x'" in advice
    assert "fits better as decreasing" in advice
    assert data.decreasing == []
    assert advice_on(read(tmp_path, as_csv(x=[1, 2, 3, 4], y=[3, 2, 1, 0]), decreasing=["x"])) == []


def test_a_criterion_is_judged_given_the_others(tmp_path, random):
    size = random.normal(size=500)
    grade = -size + 0.5 * random.normal(size=500)
    label = classes(3 * size + grade)
    assert np.corrcoef(grade, label)[0, 1] < -0.5
    content = as_csv(size=size, grade=grade, y=label)
    assert advice_on(read(tmp_path, content)) == []
    (advice,) = advice_on(read(tmp_path, content, decreasing=["grade"]))
    assert "'grade'" in advice
    assert "as increasing" in advice


def test_segments_at_different_levels_are_no_reason_to_warn(tmp_path, random):
    region = random.integers(2, size=300)
    x = random.random(300) + 2 * region
    content = as_csv(region=np.array(["NA", "EU"])[region], x=x, y=classes(x - 4 * region))
    assert advice_on(read(tmp_path, content, segments=["region"])) == []


@pytest.mark.parametrize("decreasing", [[], ["size"]])
def test_misordered_levels_of_a_criterion(tmp_path, random, decreasing):
    size, x = random.integers(3, size=300), random.random(300)
    content = as_csv(size=SIZES[size], x=x, y=classes(x + (-size if decreasing else size)))
    assert advice_on(read(tmp_path, content, order={"size": ["s", "m", "l"]}, decreasing=decreasing)) == []
    (advice,) = advice_on(read(tmp_path, content, order={"size": ["s", "l", "m"]}, decreasing=decreasing))
    assert "suggests s < m < l" in advice


def test_a_misordered_or_upturned_scale(tmp_path, random):
    a, b = random.random((2, 300))
    content = as_csv(a=a, b=b, y=SIZES[classes(a + b, 3)])
    assert advice_on(read(tmp_path, content, levels=["s", "m", "l"])) == []
    assert "suggests s < m < l" in advice_on(read(tmp_path, content, levels=["s", "l", "m"]))[0]
    assert "upside down" in advice_on(read(tmp_path, content, levels=["l", "m", "s"]))[0]


def test_hardly_any_comparable_rows(tmp_path, random):
    X = random.random((14, 300))
    content = as_csv(**{f"c{n}": column for n, column in enumerate(X)}, y=classes(X.sum(axis=0)))
    (advice,) = advice_on(read(tmp_path, content))
    assert "Hardly any rows are comparable" in advice
    assert advice_on(read(tmp_path, content, criteria=["c0", "c1", "c2"])) == []


def test_labels_of_pure_noise_rarely_draw_a_warning(tmp_path, random):
    tables = (
        as_csv(a=random.random(60), b=random.random(60), y=random.integers(3, size=60)) for _ in range(40)
    )
    assert sum(bool(advice_on(read(tmp_path, table))) for table in tables) <= 1


@pytest.mark.parametrize(
    ("y", "options", "part"),
    [
        ([1.0, 100.0, 2.0, 3.0], {}, "counts ranks, not values"),
        ([1, 2, 9, 9], {"loss": "zero-one", "max_up": 1, "max_down": 1}, "has gaps"),
        ([1, 3, 2, 99], {"loss": "zero-one"}, "likely code"),
    ],
)
def test_relabel_warns_of_an_undeclared_scale(y, options, part):
    with pytest.warns(MonooptWarning, match=part) as caught:
        relabel([1, 2, 3, 4], y, **options)
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        relabel([1, 2, 3, 4], y, levels=sorted(set(y)), **options)
        relabel([1, 2, 3, 4], [40, 30, 20, 10])


@pytest.mark.parametrize("segments", [[], ["b"]])
def test_python_and_the_command_warn_alike(monoopt, segments):
    frame = pd.DataFrame({"a": [1, 2], "b": [2, 1], "y": [0, 1]})
    frame.to_csv("t.csv", index=False)
    with pytest.warns(MonooptWarning, match="Hardly any.*monoopt suspects") as caught:
        Problem(frame[["a", "b"]], frame["y"], segments=segments).check()
    said = monoopt("check t.csv --json", *(f"--segments {name}" for name in segments)).json["warnings"]
    assert [str(each.message) for each in caught] == said


@pytest.mark.parametrize("missing", ["as-lowest-label", "as-highest-label", "apart"])
def test_the_estimates_of_comparable_pairs_are_near_the_counts(random, missing):
    X = np.where(random.random((200, 3)) < 0.2, np.nan, random.integers(4, size=(200, 3)))

    def problem(columns):
        return Problem(
            X[:, columns],
            np.zeros(200),
            decreasing=[columns.index(0)] if 0 in columns else [],
            missing=missing,
        )

    found = estimate_comparability(problem([0, 1, 2]).statement.order)
    counts = [problem(columns).check().comparable_pairs for columns in ([0, 1, 2], [1, 2], [0, 2], [0, 1])]
    assert [found.share, *found.share_without] == pytest.approx(np.array(counts) / 19_900, abs=0.02)
