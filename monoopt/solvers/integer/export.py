"""The model as an LP or MPS file."""

from os import PathLike
from pathlib import Path

import highspy
import numpy as np

from monoopt.errors import MonooptError
from monoopt.solvers.instance import Instance
from monoopt.solvers.integer.program import Program
from monoopt.solvers.lp import highs_model


def export(instance: Instance, path: str | PathLike[str]) -> None:
    target = Path(path)
    if target.suffix.lower() not in (".lp", ".mps"):
        raise MonooptError(f"Cannot write {target.name}: end the name in .lp or .mps.")
    program = Program.of(instance, "An exported model")
    constant, objective = program.linear(instance.losses[0])
    unit = instance.statement.weights.unit
    losses = np.append(objective, constant) * float(unit.numerator) / float(unit.denominator)
    model = program.in_highs(losses, instance.side_rules)
    # Many readers drop an objective's constant, so a fixed variable carries it.
    model.changeColBounds(len(objective), 1, 1)
    if instance.side_rules:
        highs_model.make_integer(model)
    for column, name in enumerate([*program.names(), "one"]):
        model.passColName(column, name)
    if not target.parent.is_dir() or model.writeModel(str(target)) == highspy.HighsStatus.kError:
        raise MonooptError(f"Cannot write {target}. Check that its folder exists and can be written to.")
