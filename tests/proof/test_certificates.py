import copy
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import monoopt
from monoopt.proof import certificate_format
from tests.brute_force import SOLVERS, feasible_cases
from tests.reference import clean_set

X = np.random.default_rng(0).integers(9, size=(60, 2))
Y = np.random.default_rng(1).integers(3, size=60)


@pytest.mark.parametrize("solver", SOLVERS)
def test_every_optimum_has_a_certificate_that_survives_json(solver):
    for case in feasible_cases(range(300 if solver == "flow" else 60)):
        problem = case.problem()
        certificate = json.loads(json.dumps(problem.certificate(solver=solver)))
        proof = monoopt.verify(case.problem(), certificate)
        assert proof.labels.tolist() == case.picked("closest").tolist()
        assert proof.loss == case.loss(proof.ranks)


def test_no_worse_labeling_passes():
    for case in feasible_cases(range(120)):
        problem, optima = case.problem(), case.optima().tolist()
        certificate = problem.certificate()
        worse = [labels for labels in case.labelings().tolist() if labels not in optima]
        for labels in worse[:: len(worse) // 4 + 1]:
            with pytest.raises(monoopt.CertificateError, match="may not be optimal"):
                monoopt.verify(problem, certificate | {"labels": labels, "loss": case.loss(labels)})


def test_ranked_objectives_past_64_bits_are_proved():
    wide = 0
    for case in feasible_cases(range(200)):
        if {"votes", "costs"} & set(case.options):
            continue
        weights = np.random.default_rng(len(case.y)).integers(1, 10**13, len(case.y))
        problem = case.problem(weights=weights, then=["squared", "zero-one"], previous=case.picked("highest"))
        certificate = json.loads(json.dumps(problem.certificate()))
        assert monoopt.verify(problem, certificate).ranks.tolist() == problem.solve().ranks.tolist()
        if any(entry[4] > 2**64 for entry in certificate["flow"]):
            wide += 1
        every = case.labelings()
        losses = (case.options["loss"][case.y, every] * (case.y >= 0)) @ weights
        moved = (every != case.picked("highest")).sum(axis=1)
        # Of the same loss, one that moves more rows may be worse in the last objective alone.
        least_moved = (np.array(certificate["labels"]) != case.picked("highest")).sum()
        tied, dearer = (losses == certificate["loss"]) & (moved > least_moved), losses > certificate["loss"]
        for at in [*np.flatnonzero(tied)[:2], *np.flatnonzero(dearer)[:2]]:
            with pytest.raises(monoopt.CertificateError, match="may not be optimal"):
                monoopt.verify(problem, certificate | {"labels": every[at].tolist(), "loss": int(losses[at])})
    assert wide > 50


def test_a_certificate_is_written_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(certificate_format, "_PIECE", 3)
    for labels in (Y, np.zeros(60)):
        problem = monoopt.Problem(X, labels, levels=range(3))
        certificate_format.write(problem.packed_certificate(None, "auto"), tmp_path / "proof.json")
        assert json.loads((tmp_path / "proof.json").read_text()) == problem.certificate()


def test_a_local_proof_is_small_and_needs_convex_costs():
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 2)), rng.integers(100, size=300)
    problem = monoopt.Problem(X, y, levels=range(100), as_is=True)
    assert len(problem.certificate()["flow"]) < 2 * 300
    assert monoopt.verify(problem, problem.certificate()).optimal
    # No move of one step improves these labels, but a move of two does.
    problem = monoopt.Problem([1], [2], "zero-one", levels=range(3))
    claims = problem.certificate() | {"labels": [0], "loss": 1, "bound": 1, "local": True}
    with pytest.raises(monoopt.CertificateError, match="not convex"):
        monoopt.verify(problem, claims)


def test_a_certificate_covers_the_ids():
    certificate = monoopt.Problem([1, 2], [1, 0], ids=["a", "b"]).certificate()
    assert monoopt.verify(monoopt.Problem([1, 2], [1, 0], ids=["a", "b"]), certificate).optimal
    with pytest.raises(monoopt.CertificateError, match="other ids"):
        monoopt.verify(monoopt.Problem([1, 2], [1, 0], ids=["b", "a"]), certificate)


def test_diamonds():
    problem = monoopt.Problem(*clean_set("diamonds"), "zero-one")
    assert monoopt.verify(problem, problem.certificate()).loss == 4845


def swap_ends(entry):
    entry[:4] = entry[2:4] + entry[:2]


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (lambda c: c["labels"].__setitem__(int(X.sum(axis=1).argmin()), 2), "not monotone"),
        (lambda c: c["labels"].__setitem__(0, "best"), "not on the scale"),
        (lambda c: c["labels"].pop(), "59 labels"),
        (lambda c: c.update(loss=c["loss"] - 1), "that is claimed"),
        (lambda c: c["flow"][0].__setitem__(4, 1000), "overdraws"),
        (lambda c: c["flow"][0].__setitem__(4, -1), "impossible amount"),
        (lambda c: c["flow"][0].__setitem__(4, 0.5), "whole numbers"),
        (lambda c: c["flow"].extend([[*c["flow"][0][:4], 2**60]] * 16), "overdraws"),
        (lambda c: c["flow"][0].__setitem__(0, -1), "does not exist"),
        (lambda c: c["flow"].pop(), "may not be optimal"),
        (lambda c: swap_ends(c["flow"][0]), "false dominance"),
        (lambda c: c.update(version=4), "Upgrade"),
        (lambda c: c.pop("flow"), "damaged"),
        (lambda c: c.pop("ids_sha256"), "damaged"),
        (lambda c: c.update(bound=0), "that is claimed"),
    ],
)
def test_tampering_fails_with_the_reason(tamper, reason):
    problem = monoopt.Problem(X, Y)
    certificate = copy.deepcopy(problem.certificate())
    tamper(certificate)
    with pytest.raises(monoopt.CertificateError, match=reason):
        monoopt.verify(problem, certificate)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({"X": X + 1}, "other data"),
        ({"y": Y[::-1]}, "other data"),
        ({"weights": np.full(60, 2)}, "other data"),
        ({"loss": "squared"}, "other losses"),
        ({"decreasing": [0]}, "other criteria"),
        ({"max_up": 1}, "other caps"),
    ],
)
def test_another_problem_fails(other, reason):
    with pytest.raises(monoopt.CertificateError, match=reason):
        monoopt.verify(monoopt.Problem(**{"X": X, "y": Y} | other), monoopt.Problem(X, Y).certificate())


def test_a_stored_version_1_certificate_verifies_without_a_solver():
    script = f"""
import json, sys, monoopt
X = [[1, 5], [2, 5], [3, 4.5], [3, 6]]
problem = monoopt.Problem(X, list("ABBC"), "squared", [0.5, 1, 1, 2], list("CBA"))
with open({str(Path(__file__).with_name("certificate-1.json"))!r}) as file:
    print(monoopt.verify(problem, json.load(file)).loss)
print([name for name in sys.modules if name.startswith(("monoopt.solvers", "highspy", "pulp", "networkx"))])
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["2.5", "[]"]
