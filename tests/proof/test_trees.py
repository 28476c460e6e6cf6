"""Certificates under constraints across rows."""

import copy
import itertools
import json

import numpy as np
import pytest

import monoopt
from monoopt import ClassSizes, MaxChanges, Parity
from monoopt.solvers.integer import class_sizes, relaxation, tree
from tests.solvers.constrained_cases import reference_constraints, solvable_cases

rng = np.random.default_rng(5)
X = rng.integers(6, size=(40, 2))
Y = ((X.sum(axis=1) + rng.integers(6, size=40)) // 4).clip(0, 2)
RULES = [ClassSizes(), MaxChanges(30), Parity(np.arange(40) % 2, 1, 0.05)]


def leaves(certificate):
    return [node for each in certificate["trees"] for node in each if "prices" in node]


@pytest.mark.parametrize("heavy", [False, True])
def test_every_optimum_is_proved_and_no_worse_labeling_is(heavy):
    branched = 0
    for case, problem, allowed in solvable_cases(range(80), heavy):
        certificate, best = json.loads(json.dumps(problem.certificate())), case.optima(allowed)
        proof = monoopt.verify(problem, certificate)
        assert (proof.optimal, proof.loss, proof.bound) == (True, *[case.loss(best[0])] * 2)
        branched += "trees" in certificate and len(certificate["trees"][0]) > 1
        worse = [labels for labels in allowed.tolist() if labels not in best.tolist()]
        for labels in worse[:: len(worse) // 2 + 1] if "trees" in certificate else []:
            claims = certificate | {"labels": labels, "loss": case.loss(labels)}
            if len(case.tables) == 1 or claims["loss"] == proof.loss:
                try:
                    assert not monoopt.verify(problem, claims).optimal
                except monoopt.CertificateError:
                    assert len(case.tables) > 1
    assert branched > 4


@pytest.mark.parametrize("limit", ["leaves", "time"])
def test_a_tree_that_is_cut_short_proves_a_true_bound(limit, monkeypatch):
    cases = [(problem, problem.solve()) for _, problem, _ in solvable_cases(range(60))]
    monkeypatch.setattr(tree, "MAX_LEAVES", 1 if limit == "leaves" else 1000)
    weaker = 0
    for problem, result in cases:
        certificate = problem.certificate(result, time_limit=1e-9 if limit == "time" else None)
        proof = monoopt.verify(problem, certificate)
        assert proof.bound <= proof.loss == result.loss
        if proof.bound < proof.loss:
            weaker += 1
            assert not proof.optimal
            assert f"less than {proof.bound:,}" in proof.statements[1]
    assert weaker > 2


def test_a_crosscheck_says_which_bound_was_proved(monkeypatch):
    monkeypatch.setattr(tree, "MAX_LEAVES", 1)
    monkeypatch.setattr(relaxation, "_MOST_ROUNDS", 0)
    problem = monoopt.Problem([1, 2, 3], [2, 0, 0], "squared", levels=range(3), constraints=MaxChanges(1))
    found, bound = problem.crosscheck(), problem.certificate()["bound"]
    assert found.agree
    assert f"proves the bound {bound}," in found.unchecked[0]


def test_the_reference_optima_are_proved():
    for row, problem in reference_constraints():
        if row["optimum"] != "infeasible" and row["data"] != "diamonds":
            proof = monoopt.verify(problem, problem.certificate())
            assert (proof.optimal, proof.bound) == (True, int(row["optimum"])), row


@pytest.fixture(scope="module")
def proved():
    problem = monoopt.Problem(X, Y, constraints=RULES)
    result = problem.solve()
    with pytest.MonkeyPatch.context() as patch:  # so that the proof is one tree, with branches
        patch.setattr(class_sizes, "threshold_searches", lambda _: [])
        return problem, problem.certificate(result)


def free_of_charge(certificate):
    for leaf in leaves(certificate):
        leaf.update(denominator=0, prices=[0] * len(leaf["prices"]), flow=[])


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (lambda c: c["trees"][0].pop(), "lacks a side"),
        (lambda c: c["trees"][0].pop(0), "no branch leads to|already decided|does not prove"),
        (lambda c: c["trees"][0].append(leaves(c)[0]), "no branch leads to"),
        (lambda c: c["trees"][0][0].update(threshold=7), "already decided"),
        (lambda c: c["trees"][0][0].update(row=40), "does not exist"),
        (lambda c: c.update(trees=[]), "damaged"),
        (lambda c: c.update(trees=[[]]), "lacks a side"),
        (lambda c: leaves(c)[0]["prices"].__setitem__(0, -1), "negative"),
        (lambda c: leaves(c)[0]["prices"].__setitem__(0, 0.5), "whole number"),
        (lambda c: leaves(c)[0].update(denominator=-1), "negative"),
        (lambda c: leaves(c)[0]["prices"].pop(), "the constraints need 9"),
        (lambda c: leaves(c)[0]["prices"].__setitem__(6, 10**30), "bound|overdraws|does not prove"),
        (lambda c: [leaf.update(flow=[]) for leaf in leaves(c)], "bound|does not prove"),
        (free_of_charge, "does not prove"),
        (lambda c: c["settings"]["constraints"].pop(), "other constraints"),
        (lambda c: c.update(bound=c["bound"] + 1), "that is claimed"),
        (lambda c: c.update(bound=c["bound"] - 1), "that is claimed"),
        (lambda c: c.update(version=2), "version"),
    ],
)
def test_planted_faults_fail(proved, tamper, reason):
    problem, certificate = proved[0], copy.deepcopy(proved[1])
    assert monoopt.verify(problem, certificate).optimal
    tamper(certificate)
    with pytest.raises(monoopt.CertificateError, match=reason):
        monoopt.verify(problem, certificate)


@pytest.mark.parametrize(
    "rules", [[], RULES[:2], [*RULES[:2], Parity(np.arange(40) // 20, 1, 0.05)], [ClassSizes(1), *RULES[1:]]]
)
def test_other_constraints_fail(proved, rules):
    with pytest.raises(monoopt.CertificateError, match="other constraints"):
        monoopt.verify(monoopt.Problem(X, Y, constraints=rules), proved[1])


def test_class_sizes_are_proved_by_threshold_and_never_past_the_optimum():
    by_threshold = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(4, size=(7, 2)), rng.integers(3, size=7)
        weights, exempt = rng.integers(1, 2 + seed % 2 * 4, size=7), rng.random(7) < 0.15
        every = np.array(list(itertools.product(range(3), repeat=7)))
        lower, upper = np.nonzero((X[:, None] <= X).all(axis=2) & np.outer(~exempt, ~exempt))
        shifts = abs((every[:, :, None] == range(3)).sum(axis=1) - np.bincount(y, minlength=3)).max(axis=1)
        fits = (every[:, lower] <= every[:, upper]).all(axis=1) & (every == y)[:, exempt].all(axis=1)
        if not len(allowed := every[fits & (shifts <= seed % 3 // 2)]):
            continue
        losses = abs(allowed - y) @ weights
        rule = ClassSizes(seed % 3 // 2)
        problem = monoopt.Problem(X, y, weights=weights, levels=range(3), exempt=exempt, constraints=rule)
        proof = monoopt.verify(problem, certificate := problem.certificate())
        assert (proof.optimal, proof.bound) == (True, losses.min())
        if isinstance(certificate["trees"][0], dict):
            by_threshold += 1
            worst = {"labels": allowed[losses.argmax()].tolist(), "loss": int(losses.max())}
            assert monoopt.verify(problem, certificate | worst).bound == losses.min()
            certificate["trees"][0]["thresholds"].pop()
            with pytest.raises(monoopt.CertificateError, match="lacks a tree"):
                monoopt.verify(problem, certificate)
    assert by_threshold > 10
