"""Solve one problem with several solvers and compare."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from monoopt.errors import InfeasibleError, LimitError, MonooptError, SolverError
from monoopt.messages import plural
from monoopt.model.result import Result
from monoopt.model.values import listed
from monoopt.solvers.choice import SOLVERS, choose
from monoopt.solvers.instance import Instance
from monoopt.solvers.solve import solve


@dataclass(frozen=True)
class Run:
    loss: int | float | None  # None if the solver failed
    seconds: float


@dataclass(frozen=True)
class Crosscheck:
    agree: bool
    solvers: Mapping[str, Run]
    skipped: Mapping[str, str]  # each solver left out, and why
    differences: tuple[str, ...]


def crosscheck(instance: Instance, names: Iterable[str] | None, pick: str) -> Crosscheck:
    chosen, skipped = _suited(instance) if names is None else (_demanded(instance, names), {})
    runs: dict[str, Run] = {}
    results: dict[str, Result] = {}
    failures: dict[str, MonooptError] = {}
    for name in chosen:
        started = time.perf_counter()
        try:
            results[name] = solve(instance, name, pick, None)
        except (SolverError, InfeasibleError) as error:
            failures[name] = error
        runs[name] = Run(results[name].loss if name in results else None, time.perf_counter() - started)
    if not results and all(isinstance(error, InfeasibleError) for error in failures.values()):
        raise failures[chosen[0]]
    differences = [f"{name} failed: {error}" for name, error in failures.items()]
    found = list(results.values())
    differences += [text for other in found[1:] if (text := _difference(instance, found[0], other))]
    return Crosscheck(not differences, MappingProxyType(runs), MappingProxyType(skipped), tuple(differences))


def _demanded(instance: Instance, names: Iterable[str]) -> list[str]:
    chosen = list(dict.fromkeys(choose(name, instance).name for name in listed(names)))
    if len(chosen) < 2:
        raise MonooptError(f"A cross-check needs at least two different solvers out of {', '.join(SOLVERS)}.")
    return chosen


def _suited(instance: Instance) -> tuple[list[str], dict[str, str]]:
    chosen: list[str] = []
    skipped = {}
    for name in SOLVERS:
        try:
            solver = choose(name, instance)
        except MonooptError as error:
            skipped[name] = str(error)
            continue
        if len(chosen) >= 2 and (size := solver.size(instance)) > solver.comfortable:
            skipped[name] = f"It is slow past {solver.comfortable:,} {solver.measure}; here are {size:,}."
        else:
            chosen.append(name)
    if len(chosen) < 2:
        raise LimitError(
            f"Fewer than two solvers can take this problem. {' '.join(skipped.values())} "
            "A certificate checks an answer without a second solver."
        )
    return chosen, skipped


def _difference(instance: Instance, first: Result, other: Result) -> str | None:
    if first.losses != other.losses:
        return f"{first.solver} has the losses {list(first.losses)}, {other.solver} has {list(other.losses)}"
    rows = np.flatnonzero(first.ranks != other.ranks)
    if len(rows) and not instance.side_rules:
        return (
            f"{first.solver} and {other.solver} label {plural(len(rows), 'row')} differently, "
            f"first {instance.rows.name(rows[0])}"
        )
    return None
