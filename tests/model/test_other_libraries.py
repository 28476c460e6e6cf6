"""Values as other libraries hold them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from monoopt import MonooptError, Problem, relabel

BIG = 2**53


def test_polars_keeps_names_and_ordered_levels():
    sizes, grades = pl.Enum(["small", "big"]), pl.Enum(["low", "high"])
    X = pl.DataFrame(
        {"debt": [3, 2, None], "size": pl.Series(["small", "big", "big"], dtype=sizes), "r": ["n"] * 3}
    )
    y = pl.Series(["high", "low", "low"], dtype=grades)
    problem = Problem(X, y, decreasing=["debt"], segments="r", missing="as-highest-label")
    assert problem.describe()["Criteria"] == "debt (the label falls with it), size (small < big)"
    assert (problem.levels, list(problem.solve().labels)) == (("low", "high"), ["low"] * 3)


def test_polars_text_without_an_order_and_a_lazy_table_are_refused():
    with pytest.raises(MonooptError, match="no order"):
        Problem(pl.Series("x", ["b", "a"], dtype=pl.Categorical), [0, 1])
    with pytest.raises(MonooptError, match="collect"):
        Problem(pl.LazyFrame({"x": [1, 2]}), [0, 1])


def test_polars_costs_go_by_their_names():
    costs = pl.DataFrame({"high": [0], "low": [5]})
    assert list(relabel([1], costs=costs, levels=["low", "high"]).labels) == ["high"]


@pytest.mark.parametrize("column", [lambda values: pd.Series(values, dtype="Int64"), pl.Series])
def test_large_integers_beside_a_blank_stay_exact(column):
    result = relabel([1, 2], [BIG, BIG], levels=[BIG, BIG + 1], lower=column([None, BIG + 1]))
    assert list(result.labels) == [BIG, BIG + 1]
    assert relabel(column([BIG + 1, BIG, None]), [1, 0, 0], missing="apart").loss == 0


def test_big_endian_integers():
    assert relabel(np.array([1, 2**63 + 5, 256], ">u8"), [0, 2, 1]).loss == 0


def test_a_sign_for_each_column_is_no_list_of_columns():
    X = pd.DataFrame({"income": [1, 2, 3], "debt": [3, 2, 1]})
    for signs in ({"income": 1, "debt": -1}, {"income": False, "debt": True}, [1, -1]):
        with pytest.raises(MonooptError, match="a direction for each column"):
            Problem(X, [2, 1, 0], decreasing=signs)
    assert [relabel(X, [2, 1, 0], decreasing=each).loss for each in ({"debt": -1}, [1])] == [2, 2]
