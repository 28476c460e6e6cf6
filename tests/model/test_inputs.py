"""What the caller may hand in, and what is refused with a reason."""

from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import monoopt

X, Y = [1, 2, 3], [2, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "l3"}, "no loss 'l3'"),
        ({"loss": [[0, 1], [1, 0]]}, "3 x 3 matrix"),
        ({"loss": [[0, 1, 2], [-1, 0, 1], [2, 1, 0]]}, r"p1.*\[1\]\[0\] \(1 to 0\) is -1"),
        ({"loss": [[0, 1, 2], [1, 0, 0], [2, 1, 0]]}, r"p2.*\[1\]\[2\]"),
        ({"loss": [[0, 3, 2], [1, 0, 1], [2, 1, 0]]}, r"p3.*\[0\]\[2\].* is 2, but \[0\]\[1\].* is 3"),
        ({"loss": [[0, 1, 2], [1, 0, 5], [2, 1, 0]]}, r"p3.*\[0\]\[2\].* is 2, but \[1\]\[2\].* is 5"),
        ({"loss": lambda old, new: abs(old - new) / 2}, r"\[0\]\[1\]"),
        ({"loss": lambda old, new: 1 // (old - new)}, r"failed on the ranks \(0, 0\)"),
        ({"weights": [1, -1, 1]}, r"weight of row 2 \(index 1\) is -1"),
        ({"weights": [1, 1, np.nan]}, "weight of row 3"),
        ({"weights": [1, 1]}, "each of the 3 rows"),
        ({"levels": [0, 1]}, r"2 \(y, row 1.* is not on the scale 0 < 1"),
        ({"levels": [0, 1, 1, 2]}, "listed twice"),
        ({"y": ["b", "a", "c"]}, "Give levels"),
        ({"y": [1, None, 0]}, "no label for row 2"),
        ({"y": [1, np.nan, 0]}, "no label for row 2"),
        ({"X": [1, np.nan, 3]}, "no value for row 2"),
        ({"X": ["low", "mid", "high"]}, "no order of its own"),
        ({"X": [[1, 2], [1], [3, 4]]}, "differ in length"),
        ({"X": [], "y": []}, "no rows"),
        ({"X": nx.path_graph(3)}, "DiGraph"),
        ({"decreasing": ["debt"]}, "decreasing holds 'debt'"),
        ({"max_up": -1}, "max_up must be a whole number"),
        ({"constraints": ["at most 3"]}, "not a constraint"),
        ({"solver": "simplex"}, "no solver 'simplex'"),
        ({"pick": "best"}, "no pick 'best'"),
        ({"time_limit": 0}, "positive number of seconds"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(monoopt.MonooptError, match=message):
        monoopt.relabel(**{"X": X, "y": Y} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": np.broadcast_to(0.0, (10**9, 1))}, "1,000,000,000 rows"),
        ({"X": np.zeros((3, 257))}, "257 criteria"),
        ({"levels": range(10**9)}, "1,000,000,000 levels"),
        ({"weights": [2**62, 1, 1]}, r"2\*\*60"),
        ({"weights": [2**55, 1, 1], "solver": "highs"}, r"2\*\*53"),
    ],
)
def test_input_past_a_limit_is_refused(options, message):
    with pytest.raises(monoopt.LimitError, match=message):
        monoopt.relabel(**{"X": X, "y": Y} | options)


def test_a_loss_works_on_ranks_and_labels_keep_their_values():
    result = monoopt.relabel([1, 2], [100, 1], lambda old, new: (old - new) ** 2, levels=[1, 7, 100])
    assert (result.labels.tolist(), result.ranks.tolist(), result.loss) == ([7, 7], [1, 1], 2)


@pytest.mark.parametrize(
    "rising",
    [
        [2**53, 2**53 + 1],
        np.array([2**63, 2**63 + 1], dtype=np.uint64),
        [1.0, np.nextafter(1.0, 2)],
        [-np.inf, np.inf],
        [Decimal("0.1"), Decimal("0.1000000000000000000001")],
        [False, True],
        pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02"])),
        pd.Series(pd.Categorical(["small", "big"], ["small", "big"], ordered=True)),
    ],
)
def test_criteria_compare_exactly(rising):
    assert monoopt.relabel(rising, [0, 1]).loss == 0
    assert monoopt.relabel(rising, [1, 0]).loss == 1
    assert monoopt.relabel(rising, [1, 0], decreasing=0).loss == 0


def test_zero_has_no_sign():
    assert monoopt.relabel([-0.0, 0.0], [0, 1]).loss == 1


def test_weights_too_fine_are_rounded_with_a_warning():
    with pytest.warns(monoopt.MonooptWarning, match="multiples of 1e-"):
        result = monoopt.relabel([1, 2], [1, 0], weights=[1 / 3, 1000.0])
    assert result.weights[0] == result.loss == pytest.approx(1 / 3)
    assert result.weights[0] != 1 / 3


def test_large_whole_weights_stay_exact():
    result = monoopt.relabel([1, 2], [1, 0], weights=[2**57 + 1, 2**57])
    assert (result.labels.tolist(), result.loss) == ([1, 1], 2**57)


def test_pandas_in_pandas_out():
    index = pd.Index(["p", "q", "r"], name="loan")
    y = pd.Series(pd.Categorical(list("ACB"), list("CBA"), ordered=True), index, name="rating")
    problem = monoopt.Problem(pd.DataFrame({"debt": [3, 2, 1]}, index), y, decreasing="debt")
    for labels in (problem.solve().labels, *problem.intervals()):
        assert labels.index.identical(index)
        assert (labels.name, labels.dtype) == ("rating", y.dtype)
    assert problem.solve().changed.to_dict() == {"p": True, "q": False, "r": False}


def test_a_shuffled_index_is_not_read_by_position():
    with pytest.raises(monoopt.MonooptError, match="another order"):
        monoopt.relabel(pd.DataFrame({"x": X}), pd.Series(Y)[::-1])


def test_a_cycle_means_equal_rows_and_outputs_follow_the_nodes():
    graph = nx.DiGraph([("c", "b"), ("b", "c"), ("a", "b")])
    result = monoopt.relabel(graph, {"a": 0, "b": 1, "c": 2}, weights={"a": 1, "b": 1, "c": 2})
    assert result.labels.tolist() == [2, 2, 0]


def test_results_are_frozen_and_inputs_untouched():
    y = np.array(Y)
    result = monoopt.relabel(X, y)
    with pytest.raises(ValueError, match="read-only"):
        result.labels[0] = 1
    with pytest.raises(AttributeError):
        result.loss = 0
    y[0] = 0
    assert y.tolist() == [0, 0, 1]


def test_clashing_pins_are_named_with_their_criteria():
    table = pd.DataFrame({"income": [1, 2, 3]}, index=list("pqr"))
    with pytest.raises(
        monoopt.InfeasibleError, match=r"'p' is pinned.*'r' is pinned.*income: 3 against 1"
    ) as no:
        monoopt.relabel(table, [1, 0, 0], pins=[True, False, True])
    assert len(no.value.rules) == 2
