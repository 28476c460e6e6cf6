"""Solve with several solvers, and hold their answers against checks that share no code with them."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from monoopt.errors import CertificateError, InfeasibleError, LimitError, MonooptError, SolverError
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.model.values import listed
from monoopt.proof.checker import check_certificate, checked_shadows
from monoopt.proof.plain_costs import PlainCosts
from monoopt.proof.plain_order import plain_order
from monoopt.solvers.base import Solver
from monoopt.solvers.choice import SOLVERS, choose
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.proving.certificate import certificate
from monoopt.solvers.solve import solve

CHECKER = "certificate"

_LABELS = "the labels are monotone and meet the rules, and their loss is as stated"
_OPTIMUM = "no labels are cheaper"


@dataclass(frozen=True)
class Run:
    loss: int | float | None  # None if the solver failed
    seconds: float


@dataclass(frozen=True)
class Crosscheck:
    """The outcome of `Problem.crosscheck`.

    Attributes
    ----------
    agree : bool
        Whether there are no `differences`.
    solvers : mapping
        The `loss` and the `seconds` of each solver that took part. The checker is listed as "certificate".
    skipped : mapping
        Each solver that was left out, and why.
    differences : tuple of str
        Each failure or disagreement, in words.
    checked, unchecked : tuple of str
        The claims that were, and were not, examined by code that shares nothing with the solvers.
    """

    agree: bool
    solvers: Mapping[str, Run]
    skipped: Mapping[str, str]
    differences: tuple[str, ...]
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()


def crosscheck(
    instance: Instance, names: Iterable[str] | None, pick: str, time_limit: float | None
) -> Crosscheck:
    demanded = None if names is None else listed(names)
    chosen, skipped = _suited(instance) if demanded is None else (_demanded(instance, demanded), {})
    runs, results, differences = _solve_with_each(instance, chosen, pick, time_limit)
    found = list(results.values())
    differences += [text for other in found[1:] if (text := _difference(instance, found[0], other))]
    differences += _faults_in_labels(instance, found)
    checked, unchecked = [f"{_LABELS} (by plain code)"] if found else [], []
    witnesses = ["the independent set" for solver in chosen if solver.capabilities.independent]
    why_not = "no solver gave labels"
    if found and (not witnesses or CHECKER in (demanded or ())):
        started, proof = time.perf_counter(), None
        try:
            proof = check_certificate(instance.statement, certificate(instance, found[0], "auto", time_limit))
        except LimitError as error:
            skipped[CHECKER], why_not = str(error), "the problem is too large for a certificate"
        except MonooptError as error:
            differences.append(f"{CHECKER} failed: {error}")
            why_not = "the certificate failed"
        if CHECKER not in skipped:
            runs[CHECKER] = Run(proof.loss if proof else None, time.perf_counter() - started)
        if proof and proof.optimal:
            witnesses.append("a certificate")
        elif proof:
            checked.append(f"no labels cost less than {proof.bound:,} (by a certificate)")
            why_not = f"the certificate proves the bound {proof.bound:,}, for the loss {proof.loss:,}"
            if proof.bound == proof.loss:
                why_not = "the certificate proves the loss least, but not the objectives that rank after it"
    if witnesses:
        checked.append(f"{_OPTIMUM} (by {' and '.join(witnesses)})")
    else:
        unchecked.append(f"{_OPTIMUM} ({why_not})")
    tables = MappingProxyType(runs), MappingProxyType(skipped)
    return Crosscheck(not differences, *tables, tuple(differences), tuple(checked), tuple(unchecked))


def _solve_with_each(
    instance: Instance, solvers: list[Solver], pick: str, time_limit: float | None
) -> tuple[dict[str, Run], dict[str, Result], list[str]]:
    runs, results, failures = {}, {}, dict[str, MonooptError]()
    for name in (solver.name for solver in solvers):
        started = time.perf_counter()
        try:
            results[name] = solve(instance, name, pick, time_limit)
        except (SolverError, InfeasibleError) as error:
            failures[name] = error
        runs[name] = Run(results[name].loss if name in results else None, time.perf_counter() - started)
    if not results and all(isinstance(error, InfeasibleError) for error in failures.values()):
        if instance.side_rules or _bounds_clash(instance):
            raise failures[solvers[0].name]
        return (
            runs,
            results,
            ["The solvers find that the rules clash, and plain code finds that they do not."],
        )
    return runs, results, [f"{name} failed: {error}" for name, error in failures.items()]


def _bounds_clash(instance: Instance) -> bool:
    lows, highs = PlainCosts(instance.statement).hard_bounds()
    return bool((plain_order(instance.statement.order).greatest_below(lows) > highs).any())


def _demanded(instance: Instance, names: list[str]) -> list[Solver]:
    chosen = list(dict.fromkeys(choose(name, instance) for name in names if name != CHECKER))
    if len(chosen) + (CHECKER in names) < 2:
        raise MonooptError(
            f"A cross-check needs at least two different solvers out of {', '.join(SOLVERS)}, or one of them "
            f"and {CHECKER}."
        )
    return chosen


def _suited(instance: Instance) -> tuple[list[Solver], dict[str, str]]:
    chosen: list[Solver] = []
    skipped = {}
    for name in SOLVERS:
        try:
            solver = choose(name, instance)
        except MonooptError as error:
            skipped[name] = str(error)
            continue
        able = solver.capabilities
        if len(chosen) >= 2 and (size := solver.size(instance)) > able.comfortable:
            skipped[name] = f"It is slow past {able.comfortable:,} {able.measure}; here are {size:,}."
        else:
            chosen.append(solver)
    if not chosen:
        raise LimitError(f"No solver can take this problem. {' '.join(skipped.values())}")
    return chosen, skipped


def _faults_in_labels(instance: Instance, results: list[Result]) -> list[str]:
    statement, faults = instance.statement, []
    order, costs = plain_order(statement.order), PlainCosts(statement)
    for result in {(each.ranks.tobytes(), each.losses): each for each in results}.values():
        try:
            checked_shadows(statement, order, costs, result.ranks, np.asarray(result.exceptions))
        except CertificateError as error:
            faults.append(f"Plain code rejects the answer of {result.solver}. {error}")
            continue
        losses = tuple(statement.in_loss_units(table.total(result.ranks)) for table in costs.losses())
        if losses != result.losses:
            faults.append(f"{result.solver} claims {list(result.losses)}, but its labels cost {list(losses)}")
    return faults


def _difference(instance: Instance, first: Result, other: Result) -> str | None:
    if "feasible" in (first.status, other.status) and max(first.bound, other.bound) <= min(
        first.loss, other.loss
    ):
        return None
    if first.losses != other.losses:
        return f"{first.solver} has the losses {list(first.losses)}, {other.solver} has {list(other.losses)}"
    rows = np.flatnonzero(first.ranks != other.ranks)
    if len(rows) and not instance.side_rules:
        return (
            f"{first.solver} and {other.solver} label {plural(len(rows), 'row')} differently, "
            f"first {instance.rows.name(rows[0])}"
        )
    return None
