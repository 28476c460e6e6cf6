"""Run what is still missing of an experiment, then write its tables and plots."""

import itertools
import json
from contextlib import closing
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

from monoopt.errors import MonooptError
from monoopt.experiments import journal as journals
from monoopt.experiments.tables import MEASURES, Tables, tabulate
from monoopt.experiments.trial import Plan, Trial
from monoopt.experiments.workers import on_cluster, on_cores
from monoopt.progress import checkpoint

_TABLES = {f"{field.name}.csv": field.name for field in fields(Tables)}
_OUTPUTS = ["experiment.json", *_TABLES, *(f"{name}.png" for name in (*MEASURES, "calibration"))]


def run_experiment(
    plan: Plan, directory: Path, workers: int | None = None, scheduler: str | None = None
) -> tuple[Tables, int]:
    """The tables, and how many runs ``directory`` already held in full."""
    spec = plan.spec
    _prepare(directory)
    with journals.open_journal(directory, plan) as journal:
        grid = itertools.product(range(spec.runs), spec.pools, spec.error_rates)
        trials = [Trial(pool, error_rate, run) for run, pool, error_rate in grid]
        jobs = [
            (trial, missing)
            for trial in trials
            if (missing := [name for name in spec.contestants if name not in journal.outcomes.get(trial, ())])
        ]
        resumed = len(trials) - len(jobs)
        _report(resumed, len(trials))
        if jobs:
            finished = on_cluster(plan, jobs, scheduler) if scheduler else on_cores(plan, jobs, workers)
            with closing(finished):
                for done, (trial, outcomes) in enumerate(finished, start=resumed + 1):
                    journal.add(trial, outcomes)
                    _report(done, len(trials))
        checkpoint("writing tables and plots", 0, 0)
        tables = tabulate(spec, journal.outcomes)
        _write(plan, tables, directory)
    return tables, resumed


def _report(done: int, total: int) -> None:
    checkpoint(f"{done:,} of {total:,} runs", done, total)


def _prepare(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        taken = [name for name in _OUTPUTS if (directory / name).exists()]
        if taken and not (directory / journals.NAME).exists():
            raise MonooptError(
                f"{directory} holds a {taken[0]} that is not from this experiment. Choose another folder."
            )
        (directory / journals.NAME).touch()
    except OSError as error:
        raise MonooptError(f"Cannot use {directory} as the folder for results: {error.strerror}.") from error


def _write(plan: Plan, tables: Tables, directory: Path) -> None:
    """All of this follows from the journal, so the next start makes good whatever a kill leaves undone."""
    from monoopt.experiments.plots import plot_calibration, plot_curves

    about = journals.HEADER | {"monoopt": version("monoopt"), "spec": plan.spec.model_dump(exclude_none=True)}
    try:
        for name in _OUTPUTS:
            (directory / name).unlink(missing_ok=True)
        (directory / "experiment.json").write_text(json.dumps(about, indent=1, default=str) + "\n")
        for name, field in _TABLES.items():
            if not (table := getattr(tables, field)).empty:
                table.to_csv(directory / name, index=False, float_format="%.6g")
        for measure in MEASURES:
            plot_curves(plan.spec, tables.curves, measure, directory / f"{measure}.png")
        if not tables.calibration.empty:
            plot_calibration(plan.spec, tables.calibration, directory / "calibration.png")
    except OSError as error:
        raise MonooptError(
            f"Cannot write {error.filename or directory}: {error.strerror}. "
            "The runs are safe in the journal: put this right and start again."
        ) from error
