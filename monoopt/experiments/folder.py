"""The folder of an experiment: its journal, and the tables and plots that follow from it."""

import hashlib
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, get_args

from monoopt.errors import MonooptError, MonooptWarning
from monoopt.experiments.own_code import as_json, code_of
from monoopt.experiments.plan import Plan, Trial
from monoopt.experiments.pools import TablePool, fingerprint
from monoopt.experiments.results import Results
from monoopt.experiments.spec import HELD_OUT, MEASURE_NAME, ExpertSection, PlotFormat, Spec
from monoopt.experiments.tables import TABLES
from monoopt.experiments.trial import RunRecord
from monoopt.progress import checkpoint
from monoopt.storage.atomic import atomic_path, together, write_figure, write_text
from monoopt.storage.guard import Kind, check_targets, is_forced
from monoopt.storage.journal import JournalFile, JournalFormat, open_journal_file
from monoopt.storage.kinds import json_kind
from monoopt.tables.kinds import list_kind
from monoopt.version import __version__

FORMAT = JournalFormat(
    "monoopt-experiment",
    1,
    "the journal of an experiment",
    "choose another folder",
    "Delete that line, and its run is done again.",
    compact=True,
)

_JOURNAL, _ABOUT = "journal.jsonl", "experiment.json"
_TABLE_FILES = [f"{name}.csv" for name in TABLES]
_ABOUT_KIND = json_kind("the record of an experiment", FORMAT.name)
_TABLE_COLUMNS = (
    "pool|error_rate|runs?|questions|asked|Q|recall|precision|(expected_)?wrong|sampled(_runs)?|restarts|"
    "brier|calibration_error|bin_from|rows|mean_probability|share_right|against|settings|ratio(_low|_high)?|"
    "(each_)?at_most|worst(_ratio)?|target|measure"
)
_PLOT_FILE = re.compile(rf"({HELD_OUT})?{MEASURE_NAME.pattern}\.({'|'.join(get_args(PlotFormat))})")
# What a folder holds whose experiment.json has no list of files.
_UNLISTED_FILES = [*_TABLE_FILES, "Q.png", "recall.png", "precision.png", "wrong.png", "calibration.png"]


class Journal:
    """Each line holds digests of the definitions behind it, so that unlike results are never mixed.

    A setting that the first release lacked enters a digest only where it is used, so its folders resume.
    """

    def __init__(self, file: JournalFile, plan: Plan) -> None:
        self._file, spec = file, plan.spec
        held_out = [spec.held_out] if spec.held_out else []
        self._setup = _digest([spec.seed, spec.checkpoints, spec.steps, *held_out])
        self._pools = {name: _digest(_pool_and_expert(plan, name)) for name in plan.pools}
        self._learners = {name: _digest(section.model_dump()) for name, section in spec.variants.items()}
        self._measures = {name: _digest(function) for name, function in spec.measures.items()}
        plan.find_modules()
        self._code = {name: list(map(_digest, texts)) for name, texts in code_of(spec.model_dump()).items()}
        self.outcomes: dict[Trial, dict[str, RunRecord]] = {}
        for line, entry in file.records.items():
            try:
                self._admit(entry)
            except (KeyError, TypeError, AttributeError) as error:
                raise file.damaged(line) from error
        self._other_releases = {str(each.get("monoopt", "0.1.0")) for each in file.records.values()}
        self._other_releases.discard(__version__)

    def add(self, trial: Trial, outcomes: dict[str, RunRecord]) -> None:
        if self._other_releases:
            message = (
                f"{self._file.path.parent} holds runs by monoopt {min(self._other_releases)}, to which "
                f"{__version__} now adds. A learner can change between releases. To keep them apart, choose "
                "another folder."
            )
            warnings.warn(message, MonooptWarning, stacklevel=2)
            self._other_releases.clear()
        digests = {
            "setup": self._setup,
            "pool": self._pools[trial.pool],
            "measures": self._measures,
            "code": self._code,
        }
        marked = {name: outcome | {"digest": self._learners[name]} for name, outcome in outcomes.items()}
        self._file.append(trial._asdict() | {"monoopt": __version__, "digests": digests, "learners": marked})

    def _admit(self, entry: dict[str, Any]) -> None:
        trial, digests = Trial(*(entry[field] for field in Trial._fields)), entry["digests"]
        self._expect(
            self._setup, digests["setup"], "another seed, or other checkpoints, questions or held_out"
        )
        other_pool = f"another pool named {trial.pool!r}, or another expert for it"
        self._expect(self._pools.get(trial.pool), digests["pool"], other_pool)
        for name, outcome in entry["learners"].items():
            self._expect(self._learners.get(name), outcome.pop("digest"), f"another learner named {name!r}")
        for name, earlier in digests.get("code", {}).items():
            if not set(earlier) <= set(self._code.get(name, earlier)) and not is_forced():
                raise MonooptError(
                    f"{self._file.path.parent} holds results made before {name} was edited. Choose another "
                    "folder, or keep them with --force (force=True in Python)."
                )
        measures = digests.get("measures", {})
        for name, digest in measures.items():
            self._expect(self._measures.get(name), digest, f"another measure named {name!r}")
        if measures.keys() >= self._measures.keys():  # else the run is done again, since no labels are kept
            self.outcomes.setdefault(trial, {}).update(entry["learners"])

    def _expect(self, wanted: str | None, found: str, difference: str) -> None:
        if wanted not in (None, found):
            raise MonooptError(
                f"{self._file.path.parent} holds results made with {difference}. "
                "Choose another folder, or restore the spec."
            )


def _pool_and_expert(plan: Plan, name: str) -> Any:
    pool, expert = plan.pools[name], plan.spec.expert_of(name)
    if expert == ExpertSection():
        return pool.definition
    if expert.kind == "recorded" and isinstance(pool, TablePool):
        return [pool.definition, expert.model_dump(), fingerprint(pool.drawn.recorded)]
    return [pool.definition, expert.model_dump()]


def _digest(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True, default=as_json).encode()).hexdigest()[:12]


@contextmanager
def open_folder(folder: Path, plan: Plan) -> Iterator[Journal]:
    """The folder's journal, which no other process can open meanwhile."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MonooptError(f"Cannot use {folder} as the folder for results: {error.strerror}.") from error
    spec, kind = plan.spec, _Earlier(folder).kind
    plots = [f"{name}.{suffix}" for name in spec.plottable for suffix in spec.plots.formats]
    targets = [(folder / name, kind) for name in [*_TABLE_FILES, *plots]]
    check_targets([*targets, (folder / _ABOUT, _ABOUT_KIND)], plan.inputs)
    with open_journal_file(folder / _JOURNAL, FORMAT) as file:
        yield Journal(file, plan)


def write_results(results: Results, spec: Spec, folder: Path) -> None:
    """Replace all files together. Then remove those of an earlier start, which would now be out of date."""
    checkpoint("writing tables and plots", 0, 0)
    tables = {f"{name}.csv": table for name in TABLES if not (table := getattr(results, name)).empty}
    chosen, earlier = spec.plots, _Earlier(folder)
    measures = results.measures(chosen.learners)
    if chosen.measures is not None:
        measures = [name for name in measures if name in chosen.measures]
    plots = {name: [f"{name}.{suffix}" for suffix in chosen.formats] for name in measures if chosen.formats}
    files = [*tables, *(file for names in plots.values() for file in names)]
    about = {"format": FORMAT.name, "version": FORMAT.version, "monoopt": __version__}
    about |= {"spec": spec.model_dump(exclude_none=True), "files": files}
    try:
        with together():
            for file, table in tables.items():
                with atomic_path(folder / file, earlier.kind) as draft:
                    table.to_csv(draft, index=False, float_format="%.6g")
            for measure, names in plots.items():
                figure = results.plot(measure, chosen.learners, chosen.pools)
                for file in names:
                    write_figure(folder / file, figure, earlier.kind, dpi=90)
            write_text(folder / _ABOUT, json.dumps(about, indent=1, default=as_json) + "\n", _ABOUT_KIND)
    except MonooptError as error:
        raise MonooptError(
            f"{error} The runs are safe in the journal: put this right and start again."
        ) from error
    for file in earlier.files - set(files):
        with suppress(OSError):
            if not earlier.kind.objection(folder / file):
                (folder / file).unlink()


class _Earlier:
    """The tables and plots that an experiment last wrote in a folder. Only those may be replaced."""

    def __init__(self, folder: Path) -> None:
        self.files: set[str] = set()
        columns = [_TABLE_COLUMNS]
        with suppress(OSError, ValueError, AttributeError, TypeError, KeyError):
            about = json.loads((folder / _ABOUT).read_bytes())
            listed = about.get("files", _UNLISTED_FILES)
            self.files = {file for file in listed if file in _TABLE_FILES or _PLOT_FILE.fullmatch(file)}
            columns += map(re.escape, about["spec"].get("measures", ()))
        pattern = f"({HELD_OUT})?({'|'.join(columns)})(_(mean|sd|min|max|se))?"
        self._table, self.kind = list_kind("a table", ["learner"], pattern), Kind(self._objection)

    def _objection(self, path: Path) -> str | None:
        if path.name not in self.files:
            return "is not from this experiment"
        return self._table.objection(path) if path.suffix == ".csv" else None
