"""Run what is still missing of an experiment, and tabulate it."""

from collections.abc import Mapping
from contextlib import closing, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from monoopt.errors import MonooptError
from monoopt.experiments.folder import open_folder, write_results
from monoopt.experiments.plan import Plan
from monoopt.experiments.results import Results
from monoopt.experiments.spec import FORMAT, Spec
from monoopt.experiments.tables import tabulate
from monoopt.experiments.workers import on_cluster, on_cores
from monoopt.model.values import whole_number
from monoopt.progress import checkpoint
from monoopt.storage.guard import guarded
from monoopt.storage.schema import read_toml, validated


def run(
    spec: str | PathLike[str] | Mapping[str, object],
    output: str | PathLike[str] | None = None,
    *,
    runs: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> Results:
    """Compare learners on simulated experts, as ``monoopt experiment`` does.

    Parameters
    ----------
    spec : path or mapping
        A spec file, or its keys as nested dicts; see docs/experiments.md. In a dict, ``format`` may be left
        out, a function may stand for "module:function", and a `monoopt.Problem` for a table.
    output : path, optional
        A folder for the journal, the tables and the plots. If it holds a part of the experiment, only the
        rest is run. Without it, nothing is written.
    runs : int, optional
        Overrides the spec's ``runs``.
    workers : int, optional
        The number of processes on this machine. By default one for each core; 1 runs in this process.
    scheduler : str, optional
        The address of a Dask scheduler, whose cluster then does the runs.
    force : bool
        Replace files in the folder that are not from this experiment, or to which somebody has added,
        and keep runs that were made before one of your functions was edited.

    Returns
    -------
    Results
        The tables as DataFrames. They are the same for any number of workers.

    Raises
    ------
    MonooptError
        If the spec is wrong, the folder holds other results, or the scheduler or a worker is lost.

    Examples
    --------
    >>> spec = {
    ...     "error_rates": [0],
    ...     "checkpoints": [7],
    ...     "pools": {"chain": {"generator": "Chain"}},
    ...     "learners": {"mal": {}},
    ... }
    >>> run(spec, runs=3, workers=1).summary[["learner", "questions", "wrong_mean"]]
      learner  questions  wrong_mean
    0     mal          7         0.0
    """
    with guarded(force):
        return run_plan(read_plan(spec, runs), None if output is None else Path(output), workers, scheduler)


def read_plan(
    spec: str | PathLike[str] | Mapping[str, object], runs: int | None, plots: Mapping[str, Any] = {}
) -> Plan:
    """``runs`` and ``plots`` override the spec."""
    if isinstance(spec, Mapping):
        settings, origin, folder = {"format": FORMAT, **spec}, "The spec", Path()
    elif isinstance(spec, str | PathLike):
        path = Path(spec)
        origin, folder = path.name, path.parent
        settings = read_toml(path, "an experiment's spec", FORMAT, '[learners."smal+"]')
    else:
        raise MonooptError(f"The spec must be the path of a TOML file or a dict, not {type(spec).__name__}.")
    if runs is not None:
        settings["runs"] = runs
    if isinstance(in_spec := settings.get("plots", {}), dict):
        settings["plots"] = {**in_spec, **plots}
    return Plan.of(validated(Spec, settings, origin), folder)


def run_plan(plan: Plan, folder: Path | None, workers: int | None, scheduler: str | None) -> Results:
    if workers is not None:
        workers = whole_number(workers, "workers", least=1)
        if scheduler:
            raise MonooptError("A cluster has workers of its own. Give either --workers or --scheduler.")
    with open_folder(folder, plan) if folder else nullcontext() as journal:
        outcomes, trials = journal.outcomes if journal else {}, plan.trials
        jobs = [
            (trial, missing)
            for trial in trials
            if (missing := [name for name in plan.spec.variants if name not in outcomes.get(trial, ())])
        ]
        resumed = len(trials) - len(jobs)
        _report(resumed, len(trials))
        if jobs:
            finished = on_cluster(plan, jobs, scheduler) if scheduler else on_cores(plan, jobs, workers)
            with closing(finished):
                for done, (trial, found) in enumerate(finished, start=resumed + 1):
                    if journal:
                        journal.add(trial, found)
                    outcomes.setdefault(trial, {}).update(found)
                    _report(done, len(trials))
        results = Results(**tabulate(plan, outcomes), resumed=resumed, _spec=plan.spec)
        if folder:
            write_results(results, plan.spec, folder)
    return results


def _report(done: int, total: int) -> None:
    checkpoint(f"{done:,} of {total:,} runs", done, total)
