"""A fault in code that all the solvers share must not get past the checks."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import monoopt
from monoopt.order import criteria
from monoopt.proof.certificate_format import hash_of
from monoopt.solvers.formulation import instance, side_rules
from monoopt.solvers.formulation.bounds import Bounds
from monoopt.solvers.formulation.costs import Costs
from monoopt.solvers.proving.independent_set import IndependentSetSolver

rng = np.random.default_rng(0)
X = np.column_stack([rng.integers(40, size=(1000, 2)), rng.integers(2, size=1000)])
Y = ((X[:, 0] - X[:, 1] + rng.normal(40, 12, 1000)) // 27).clip(0, 2).astype(int)
OPTIONS = {
    "loss": [[0, 3, 5], [1, 0, 3], [2, 1, 0]],
    "weights": rng.integers(1, 9, size=1000),
    "decreasing": [1],
    "segments": [2],
    "lower": [2, 2, *[None] * 998],
}


def with_arguments(original, change):
    return lambda *arguments, **options: original(*change(*arguments), **options)


def drop_the_weights(patch):
    patch(instance, "Costs", type("Faulty", (Costs,), {"__init__": unweighted}))


def unweighted(costs, table, kinds, weights):
    Costs.__init__(costs, table, kinds, np.ones_like(weights) if len(kinds) >= 1000 else weights)


def ignore_decreasing(patch):
    def rising(columns, n_rows):
        return [replace(each, decreasing=False) for each in columns], n_rows

    patch(criteria, "rank_columns", with_arguments(criteria.rank_columns, rising))


def transpose_the_loss(patch):
    patch(Costs, "of_labels", with_arguments(Costs.of_labels, lambda matrix, *rest: (matrix.T, *rest)))


def ignore_segments(patch):
    patch(criteria, "number_segments", lambda columns: None)


def merge_close_values(patch):
    def coarse(columns, n_rows):
        return [replace(each, values=each.values // 2) for each in columns], n_rows

    patch(criteria, "rank_columns", with_arguments(criteria.rank_columns, coarse))


def ignore_bounds(patch):
    patch(Bounds, "_add", lambda *_: None)


FAULTS = [
    drop_the_weights,
    ignore_decreasing,
    transpose_the_loss,
    ignore_segments,
    merge_close_values,
    ignore_bounds,
]


@pytest.mark.parametrize("fault", FAULTS)
def test_each_check_catches_a_fault_on_its_own(fault, monkeypatch):
    right = monoopt.relabel(X, Y, **OPTIONS)
    fault(monkeypatch.setattr)
    problem = monoopt.Problem(X, Y, **OPTIONS)
    assert not np.array_equal(problem.solve().ranks, right.ranks), "the fault must matter"
    with pytest.raises(monoopt.CertificateError):
        monoopt.verify(problem, problem.certificate())
    for witness in ("networkx", "certificate"):
        found = problem.crosscheck(["flow", witness])
        assert any(witness in text for text in found.differences)


@pytest.mark.parametrize(("names", "witness"), [(None, "networkx"), (["flow", "highs"], "certificate")])
def test_a_crosscheck_always_has_an_independent_witness(names, witness):
    found = monoopt.Problem(X, Y, **OPTIONS).crosscheck(names)
    assert (found.agree, list(found.solvers)[-1], len(found.checked), found.unchecked) == (
        True,
        witness,
        2,
        (),
    )
    assert IndependentSetSolver.capabilities.comfortable >= 2000 * 10


def test_under_constraints_plain_code_checks_the_labels_and_their_optimality(monkeypatch):
    def crosscheck():
        return monoopt.Problem(
            [1, 2], [0, 0], levels=[0, 1], constraints=monoopt.ClassCount(1, 2)
        ).crosscheck()

    found = crosscheck()
    assert (found.agree, len(found.checked)) == (True, 2)
    assert not found.unchecked
    wrong = SimpleNamespace(**vars(math) | {"floor": lambda limit: int(limit) + 1})
    monkeypatch.setattr(side_rules, "math", wrong)  # only the solvers' copy, and not the checker's
    assert "break the rule" in crosscheck().differences[0]


def test_gains_that_add_up_to_two_to_the_64_prove_nothing():
    problem = monoopt.Problem([1], costs=[[2**58, 0] * 64])
    forged = monoopt.Problem([1], costs=[[1, 0] * 64]).certificate()  # the solvers refuse such large costs
    forged |= {"data_sha256": hash_of(problem.statement), "labels": [0], "flow": []}
    forged |= {"loss": 2**58, "bound": 2**58}
    with pytest.raises(monoopt.CertificateError, match="may not be optimal"):
        monoopt.verify(problem, forged)


def test_a_proof_by_thresholds_without_class_sizes_gives_a_true_bound():
    problem = monoopt.Problem([1, 2], [1, 0], weights=[10**12, 10**12 + 1], constraints=monoopt.MaxChanges(1))
    leaf = {"prices": [0, 0], "denominator": 1, "flow": []}
    proof = monoopt.verify(problem, problem.certificate() | {"trees": [{"thresholds": [[leaf]]}], "bound": 0})
    assert (proof.bound, proof.optimal) == (0, False)
