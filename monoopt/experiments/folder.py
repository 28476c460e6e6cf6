"""The folder of an experiment: its journal, and the tables and plots that follow from it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import get_args

from monoopt import __version__
from monoopt.errors import MonooptError
from monoopt.experiments.journal import FORMAT, Journal
from monoopt.experiments.own_code import as_json
from monoopt.experiments.plan import Plan
from monoopt.experiments.results import Results
from monoopt.experiments.sections import PlotFormat, Plotted
from monoopt.experiments.spec import Spec
from monoopt.experiments.tables import TABLES
from monoopt.progress import checkpoint
from monoopt.storage.atomic import atomic_path, together, write_text
from monoopt.storage.journal import open_journal_file

_JOURNAL, _ABOUT = "journal.jsonl", "experiment.json"
_TABLE_FILES = [f"{name}.csv" for name in TABLES]


def _plot_files(formats: list[PlotFormat]) -> list[str]:
    return [f"{name}.{suffix}" for name in get_args(Plotted) for suffix in formats]


@contextmanager
def open_folder(folder: Path, plan: Plan) -> Iterator[Journal]:
    """The folder's journal, which no other process can open meanwhile."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        outputs = [_ABOUT, *_TABLE_FILES, *_plot_files(plan.spec.plots.formats)]
        taken = [name for name in outputs if (folder / name).exists()]
    except OSError as error:
        raise MonooptError(f"Cannot use {folder} as the folder for results: {error.strerror}.") from error
    if taken and not (folder / _JOURNAL).exists():
        raise MonooptError(
            f"{folder} holds a {taken[0]} that is not from this experiment. Choose another folder."
        )
    with open_journal_file(folder / _JOURNAL, FORMAT) as file:
        yield Journal(file, plan)


def write_results(results: Results, spec: Spec, folder: Path) -> None:
    """Replace all files together. Then remove those of an earlier start, which would now be out of date."""
    checkpoint("writing tables and plots", 0, 0)
    tables = {f"{name}.csv": table for name in TABLES if not (table := getattr(results, name)).empty}
    chosen, earlier = spec.plots, _earlier_files(folder)
    measures = [name for name in results.measures(chosen.learners) if name in chosen.measures]
    plots = {name: [f"{name}.{suffix}" for suffix in chosen.formats] for name in measures if chosen.formats}
    files = [*tables, *(file for names in plots.values() for file in names)]
    about = {"format": FORMAT.name, "version": FORMAT.version, "monoopt": __version__}
    about |= {"spec": spec.model_dump(exclude_none=True), "files": files}
    try:
        with together():
            for file, table in tables.items():
                with atomic_path(folder / file) as draft:
                    table.to_csv(draft, index=False, float_format="%.6g")
            for measure, names in plots.items():
                figure = results.plot(measure, chosen.learners, chosen.pools)
                for file in names:
                    with atomic_path(folder / file) as draft:
                        figure.savefig(draft, dpi=90)
            write_text(folder / _ABOUT, json.dumps(about, indent=1, default=as_json) + "\n")
    except MonooptError as error:
        raise MonooptError(
            f"{error} The runs are safe in the journal: put this right and start again."
        ) from error
    for file in earlier - set(files):
        with suppress(OSError):
            (folder / file).unlink()


def _earlier_files(folder: Path) -> set[str]:
    """The first release kept no list of its files, and drew only PNG."""
    try:
        listed = set(json.loads((folder / _ABOUT).read_bytes()).get("files", _plot_files(["png"])))
    except (OSError, ValueError, AttributeError, TypeError):
        listed = set()
    return {*_TABLE_FILES, *listed.intersection(_plot_files(list(get_args(PlotFormat))))}
