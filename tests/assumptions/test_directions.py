import numpy as np
import pandas as pd
import pytest

from monoopt import MonooptError, directions
from tests.shared_data import shared


def test_a_mixed_table():
    random = np.random.default_rng(0)
    income, debt, noise, gaps = random.random((4, 1500))
    size, shop = random.integers(3, size=(2, 1500))
    score = income - debt + size / 3 + (shop == 1) + 0.3 * random.normal(size=1500)
    X = pd.DataFrame(
        {
            "income": np.where(gaps < 0.3, np.nan, income),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(debt * 900, "D"),
            "size": pd.Categorical.from_codes(size, ["s", "m", "l"], ordered=True),
            "shop": np.array(["oak", "elm", None])[shop],
            "kind": pd.Categorical(size * 0 + shop),
            "noise": noise,
            "name": [f"n{each}" for each in range(1500)],
            "empty": np.nan,
            "constant": 1,
        }
    )
    y = pd.Series(np.where(score > 0.7, "high", "low")).mask(gaps > 0.95)
    found = directions(X, y, levels=["low", "high"])
    assert found["direction"].tolist() == ["up", "down", "up"] + ["unclear"] * 6
    assert list(found.index) == list(X)
    assert 0 < found.loc["income", "low"] < found.loc["income", "effect"] < found.loc["income", "high"]
    assert found.loc["shop"].isna().sum() == 4
    with pytest.raises(MonooptError, match="Give levels"):
        directions(X, y)


@pytest.mark.parametrize("blur", [0, 0.003])
def test_a_shared_effect_is_unclear_and_still_shows(blur):
    random = np.random.default_rng(0)
    x = random.random(500)
    found = directions(np.c_[x, x + blur * random.normal(size=500)], x + 0.3 * random.normal(size=500))
    assert found["direction"].tolist() == ["unclear"] * 2
    assert (found["alone"] > 0.5).all()
    assert (found["low"] < 0).all()


def test_an_effect_holds_given_the_other_columns():
    random = np.random.default_rng(0)
    size = random.normal(size=500)
    grade = -size + 0.7 * random.normal(size=500)
    line = directions(np.c_[size, grade], 3 * size + grade).loc[1]
    assert (line["direction"], line["alone"] < -0.5) == ("up", True)


def test_noise_rarely_has_a_direction():
    random = np.random.default_rng(0)
    found = [directions(random.random((80, 5)), random.integers(3, size=80)) for _ in range(40)]
    assert (pd.concat(found)["direction"] != "unclear").sum() <= 2


def test_the_known_directions_of_real_loans():
    table = pd.read_csv(shared("data/mixed/credit_data.csv"))
    found = directions(table.drop(columns="Status"), table["Status"], ["good", "bad"])["direction"]
    assert found[["Amount", "Seniority", "Income", "Assets"]].tolist() == ["up", "down", "down", "down"]
