"""A pandas input is matched by its labels, or refused; its place never overrules them."""

import pandas as pd
import pytest

import monoopt

X = pd.DataFrame({"x": range(5)}, index=list("pqrst"))
Y = pd.Series(list("CACBB"), index=X.index)
LEVELS = list("CBA")
VOTES = pd.crosstab(X.index, pd.Series(list("CCBBA"), index=X.index))  # its columns run A, B, C


def test_a_loss_is_matched_to_the_levels():
    loss = pd.DataFrame([[0, 1, 2], [3, 0, 1], [5, 3, 0]], index=list("ABC"), columns=list("ABC"))
    assert monoopt.Problem(X, Y, loss, levels=LEVELS).loss_matrix.tolist() == [
        [0, 3, 5],
        [1, 0, 3],
        [2, 1, 0],
    ]
    assert monoopt.relabel(X, Y, "zero-one", then=loss, levels=LEVELS).losses == (1, 2)


@pytest.mark.parametrize("table", [{"votes": VOTES}, {"costs": 1 - VOTES}])
def test_votes_and_costs_are_matched_to_the_levels(table):
    assert monoopt.relabel(X, levels=LEVELS, **table).labels.tolist() == list("CCBBA")
    with pytest.raises(monoopt.MonooptError, match="Give levels"):
        monoopt.relabel(X, **table)
    with pytest.raises(monoopt.MonooptError, match="Name each level once"):
        monoopt.relabel(X, levels=list("DBA"), **table)


def test_numbered_columns_are_the_scale_and_unnamed_ones_go_by_place():
    numbered = VOTES.rename(columns={"A": 30, "B": 20, "C": 10})
    assert monoopt.relabel(X, votes=numbered).labels.tolist() == [10, 10, 20, 20, 30]
    unnamed = pd.DataFrame(VOTES[LEVELS].to_numpy(), index=X.index)
    assert monoopt.relabel(X, votes=unnamed, levels=[1, 2, 3]).labels.tolist() == [1, 1, 2, 2, 3]


def test_coefficients_are_matched_to_the_levels():
    some_a = monoopt.Linear(pd.DataFrame({"A": 1, "B": 0, "C": 0}, index=X.index), at_least=1)
    assert monoopt.relabel(X, Y, levels=LEVELS, constraints=[some_a]).labels["t"] == "A"


def test_an_index_that_matches_in_part_is_refused():
    with pytest.raises(monoopt.MonooptError, match="only a part of the index"):
        monoopt.relabel(X.iloc[:3], Y.iloc[2:], levels=LEVELS)


def test_known_labels_follow_the_index():
    known = pd.Series([None, None, None, None, "A"], index=X.index)
    assert [each.row for each in monoopt.active.create("smal", X, LEVELS, known=known).answers] == [4]
    with pytest.raises(monoopt.MonooptError, match="another order"):
        monoopt.active.create("smal", X, LEVELS, known=known[::-1])
