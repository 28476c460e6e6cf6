"""The model as an LP or MPS file, written in pieces so that a large one takes little memory.

HiGHS's own writer will not do: it hides a failed write, and names sections as CBC does not read them.
"""

import warnings
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from monoopt.arrays import Array, Ints
from monoopt.errors import MonooptError, MonooptWarning
from monoopt.model.weights import Weights
from monoopt.order.traversal import group_by
from monoopt.progress import checkpoint
from monoopt.solvers.formulation.instance import Instance
from monoopt.solvers.integer.program import Program, rule_names
from monoopt.storage.atomic import atomic_path
from monoopt.storage.kinds import PROGRAM

Rules = dict[str, tuple[Ints, int]]  # by name: a coefficient for each variable, and the most their sum may be

_PIECE = 100_000
_USUAL_TOLERANCE = 1e-6


def export(instance: Instance, path: str | PathLike[str]) -> None:
    target = Path(path)
    if (write := {".lp": _as_lp, ".mps": _as_mps}.get(target.suffix.lower())) is None:
        raise MonooptError(f"Cannot write {target.name}: end the name in .lp or .mps.")
    program = Program.of(instance, "An exported model")
    constant, objective = program.linear(instance.losses[0])
    # Many readers drop an objective's constant, so the variable `one` carries it.
    losses = Weights(np.append(objective, constant), instance.statement.weights.unit).values()
    if 0 < np.abs(losses).max() < _USUAL_TOLERANCE * 1000:
        message = "The losses are so small that other solvers may take them for 0. Scale the weights up."
        warnings.warn(message, MonooptWarning, stacklevel=3)
    rules = dict(zip(rule_names(instance.side_rules), program.inequalities(instance.side_rules), strict=True))
    with atomic_path(target, PROGRAM) as draft, draft.open("w", encoding="ascii") as file:
        file.writelines(write(program, losses, rules))


def _as_lp(program: Program, losses: Array, rules: Rules) -> Iterator[str]:
    names = program.names()
    yield "Minimize\n loss:\n"
    yield from map("  {:+} {}\n".format, losses.tolist(), [*names, "one"])
    yield "Subject To\n constant: one = 1\n"
    for arcs in _in_pieces(program.nodes.arcs):
        for name, (tail, head) in zip(program.arc_names(arcs), arcs.tolist(), strict=True):
            yield f" {name}: {names[tail]} - {names[head]} <= 0\n"
    for name, (coefficients, most) in rules.items():
        yield f" {name}:\n"
        yield from (f"  {coefficients[at]:+} {names[at]}\n" for at in np.flatnonzero(coefficients))
        yield f"{'' if coefficients.any() else '  0 one'}  <= {most}\n"
    yield "Bounds\n"
    yield from map(" 0 <= {} <= 1\n".format, [*names, "one"])
    if rules:
        yield "Generals\n"
        yield from map(" {}\n".format, [*names, "one"])
    yield "End\n"


def _as_mps(program: Program, losses: Array, rules: Rules) -> Iterator[str]:
    names, arcs = program.names(), program.nodes.arcs
    yield "NAME monoopt FREE\nROWS\n N loss\n E constant\n"
    for piece in _in_pieces(arcs):
        yield from map(" L {}\n".format, program.arc_names(piece))
    yield from map(" L {}\n".format, rules)
    yield "COLUMNS\n"
    if rules:
        yield " MARKER 'MARKER' 'INTORG'\n"
    first, ends = group_by(arcs.reshape(-1), len(names))
    for node, (name, loss) in enumerate(zip(names, losses.tolist(), strict=False)):
        checkpoint("Writing the model", node, len(names))
        own = ends[first[node] : first[node + 1]]
        yield f" {name} loss {loss}\n"
        for row, sign in zip(program.arc_names(arcs[own // 2]), (1 - 2 * (own % 2)).tolist(), strict=True):
            yield f" {name} {row} {sign}\n"
        yield from (f" {name} {row} {line[node]}\n" for row, (line, _) in rules.items() if line[node])
    yield f" one loss {losses[-1]}\n one constant 1\n"
    if rules:
        yield " MARKER 'MARKER' 'INTEND'\n"
    yield "RHS\n limit constant 1\n"
    yield from (f" limit {row} {most}\n" for row, (_, most) in rules.items())
    yield "BOUNDS\n"
    yield from map(" UP bound {} 1\n".format, [*names, "one"])
    yield "ENDATA\n"


def _in_pieces(arcs: Ints) -> Iterator[Ints]:
    for start in range(0, len(arcs), _PIECE):
        checkpoint("Writing the model", start, len(arcs))
        yield arcs[start : start + _PIECE]
