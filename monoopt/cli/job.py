"""The steps that most commands share: read, check the outputs' names, warn, build the problem, summarise."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from monoopt.assumptions.advice import warn_fully
from monoopt.modelfile.dataset import Dataset, load
from monoopt.modelfile.to_problem import build_problem
from monoopt.options import Source
from monoopt.problem import Problem
from monoopt.progress import checkpoint
from monoopt.storage.atomic import check_targets
from monoopt.tables.writing import check_format, check_new_names, write_table

_LOSSES = ("Loss", "Then")


@dataclass(frozen=True)
class Job:
    data: Dataset
    problem: Problem

    def facts(self, *, loss: bool = True) -> dict[str, str]:
        asked = {key: text for key, text in self.problem.describe().items() if loss or key not in _LOSSES}
        return self.data.describe() | asked

    def counts(self) -> dict[str, int]:
        return {"rows": self.data.n_rows, "skipped": self.data.skipped}

    def time_limit(self, given: float | None) -> float | None:
        return self.data.spec.time_limit if given is None else given

    def write(self, output: Path | None, added: dict[str, Any]) -> None:
        write_output(self.data, output, added)


def write_output(data: Dataset, output: Path | None, added: dict[str, Any]) -> None:
    """Write the user's table with a column LABEL_key for each key of ``added``."""
    if output is not None:
        checkpoint("writing", 0, 0)
        named = {f"{data.label.name}_{key}": values for key, values in added.items()}
        write_table(data.table, output, named, data.rows)


def check_outputs(
    data: Dataset, output: Path | None, added: Sequence[str] = (), others: Sequence[Path | None] = ()
) -> None:
    """Fails before any solving if ``output`` with its ``added`` columns, or ``others``, cannot be written."""
    check_targets([output, *others], data.inputs)
    if output is not None:
        check_format(output, data.table)
        check_new_names(data.table, [f"{data.label.name}_{key}" for key in added])


def start(
    source: Source, output: Path | None = None, added: Sequence[str] = (), others: Sequence[Path | None] = ()
) -> Job:
    data = load(source)
    check_outputs(data, output, added, others)
    return pose(data)


def pose(data: Dataset) -> Job:
    problem = build_problem(data)
    warn_fully(problem._statement)
    return Job(data, problem)


def written(*paths: Path | None) -> dict[str, str]:
    return {"Written": ", ".join(map(str, filter(None, paths)))} if any(paths) else {}
