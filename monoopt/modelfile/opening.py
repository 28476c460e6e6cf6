"""A table with its problem: the one object behind `open_model`, the commands and the pages."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from monoopt.assumptions.advice import warn_fully
from monoopt.decisions.writing import with_numbers
from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.model.stated_order import Criteria
from monoopt.modelfile.change_list import explained_list, listed_table, read_decision_file
from monoopt.modelfile.columns.criteria import categories
from monoopt.modelfile.dataset import Dataset, load
from monoopt.modelfile.delivery import Request, write_files
from monoopt.modelfile.earlier_runs.certificate_source import record
from monoopt.modelfile.earlier_runs.previous import read_previous
from monoopt.modelfile.report_origin import origin_of
from monoopt.modelfile.to_problem import problem_arguments
from monoopt.options import Source
from monoopt.problem import Problem
from monoopt.progress import checkpoint
from monoopt.report.origin import Origin
from monoopt.storage.guard import Targets, guarded
from monoopt.tables.writing import extended_frame

if TYPE_CHECKING:
    from monoopt.prediction.rating.predictor import Predictor


class ModelProblem(Problem):
    """A `Problem` that was read from a file, and can hand back that file's table. `open_model` makes one.

    Its rows are those of the table, less any that were skipped.
    """

    _data: Dataset | None = None

    def __init__(self, data: Dataset, unread: Collection[str] = ()) -> None:
        """The files of "previous" and "decisions" are read, unless they are named in ``unread``."""
        checkpoint("ordering the rows", 0, 0)
        spec, self._data, self.previous, earlier = data.spec, data, None, dict[str, Any]()
        arguments = problem_arguments(data)
        if spec.previous and "previous" not in unread:
            self.previous = read_previous(data.path_of(spec.previous), data)
            earlier["previous"] = categories(self.previous.ranks, data.label.levels)
        if spec.decisions and "decisions" not in unread:
            earlier["decisions"] = read_decision_file(data.path_of(spec.decisions), data)
        super().__init__(**arguments, **earlier)
        if isinstance(order := self.statement.order, Criteria):
            cells = {each.name: each for each in [*(c.column for c in data.criteria), *data.segments]}
            self.statement = replace(self.statement, order=order.with_cells(cells))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_data"}

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy keeps the table."""
        other = object.__new__(type(self))
        vars(other).update(self.__getstate__(), _data=self._data)
        return other

    @property
    def data(self) -> Dataset:
        """Internal: the table, and how it was read."""
        if self._data is None:
            raise MonooptError("A pickled problem does not carry its table. Open the model file again.")
        return self._data

    def describe(self) -> dict[str, str]:
        """Say in words what was read and what was left out, and then the settings.

        Returns
        -------
        dict of str to str
            The lines of the command's summary, by heading.
        """
        return (self._data.describe() if self._data else {}) | super().describe()

    def solve(self, solver: str = "auto", pick: str = "closest", time_limit: float | None = None) -> Result:
        """Find the cheapest monotone labels.

        Parameters
        ----------
        solver, pick : str
            As for `Problem.solve`.
        time_limit : float, optional
            In seconds. The default is that of the model file.

        Returns
        -------
        Result
        """
        return super().solve(solver, pick, self.time_limit(time_limit))

    def time_limit(self, given: float | None) -> float | None:
        """Internal: the limit that was given, or else that of the model file."""
        return self._data.spec.time_limit if given is None and self._data else given

    def packed_certificate(
        self, result: Result | None, solver: str, time_limit: float | None = None
    ) -> dict[str, Any]:
        """Internal: the certificate, which also records how the table was read."""
        source = {"source": record(self._data)} if self._data else {}
        return super().packed_certificate(result, solver, time_limit) | source

    def fit(self, seed: int = 0) -> "Predictor":
        """Learn a predictor that knows how the table was read, as one from `monoopt fit` does.

        Parameters
        ----------
        seed : int
            The same seed gives the same answer.

        Returns
        -------
        Predictor
        """
        from monoopt.modelfile.new_cases import with_reading

        predictor = super().fit(seed)
        return with_reading(predictor, self._data) if self._data else predictor

    def suspects(
        self,
        features: Sequence[str] | ArrayLike | pd.DataFrame | None = None,
        probabilities: ArrayLike | pd.DataFrame | None = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Estimate which labels are wrong, as `monoopt suspects` does.

        Parameters
        ----------
        features : list of str, or array or DataFrame, optional
            Names of the table's unused columns, or a table with a line for each of the file's rows.
        probabilities : array or DataFrame, optional
            As for `Problem.suspects`. Both tables may also leave out the rows that were skipped.
        seed : int
            The same seed gives the same answer.

        Returns
        -------
        DataFrame
            A line for each row that was not skipped.
        """
        from monoopt.modelfile.columns.features import as_features, for_rows_in_use

        if self._data:
            features, probabilities = (
                as_features(self._data, features),
                for_rows_in_use(self._data, probabilities),
            )
        return super().suspects(features, probabilities, seed)

    def output_table(self, result: Result | None = None) -> pd.DataFrame:
        """Return the whole table, with the new labels in a column `LABEL_monotone`.

        Parameters
        ----------
        result : Result, optional
            The labels to add. By default the problem is solved.

        Returns
        -------
        DataFrame
            A line for each row of the table. A skipped row has no new label. A column holds numbers where
            that loses nothing, and otherwise the text as it was typed.
        """
        data = self.data
        return extended_frame(
            data.table, {f"{data.label.name}_monotone": data.label.cells(self._own(result).ranks)}, data.rows
        )

    def changes(self, result: Result | None = None, solver: str = "auto") -> pd.DataFrame:
        """Return the list of changes that `relabel --changes` writes, with any decisions and notes so far.

        Parameters
        ----------
        result : Result, optional
            What `solve` returned. By default the problem is solved.
        solver : str
            "auto", or the name of a solver, as for `solve`. Every solver gives the same answer.

        Returns
        -------
        DataFrame
            A line for each change, with its reason and its criteria, and a column `decision` to fill in.
        """
        table, result = listed_table(self.data), self.solve(solver) if result is None else result
        columns = explained_list(self, table, result, solver, self.time_limit(None))
        return pa.table(with_numbers(columns, table)).to_pandas()

    def write(
        self,
        path: str | PathLike[str] | None = None,
        result: Result | None = None,
        *,
        changes: str | PathLike[str] | None = None,
        certificate: str | PathLike[str] | None = None,
        report: str | PathLike[str] | None = None,
        force: bool = False,
    ) -> None:
        """Write the files of `monoopt relabel`: all that are named, or none of them.

        Parameters
        ----------
        path : str or path, optional
            For the table with the column `LABEL_monotone`. The suffix chooses .csv, .tsv, .xlsx or .parquet.
        result : Result, optional
            What `solve` returned. By default the problem is solved.
        changes, certificate, report : str or path, optional
            For the list of changes, the proof, and the page to hand on.
        force : bool
            Also replace a file that is no earlier output of its kind.

        Raises
        ------
        MonooptError
            If a path is one of the inputs, holds something that would be lost, or cannot be written.
        """
        named = {"output": path, "changes": changes, "certificate": certificate, "report": report}
        paths: dict[str, Any] = {kind: Path(each) for kind, each in named.items() if each is not None}
        if not paths:
            raise MonooptError("Name a file to write: the table, changes, certificate or report.")
        with guarded(force):
            (request := Request(**paths)).check(self.data)
            self.deliver(self._own(result), request)

    def deliver(self, result: Result, request: Request) -> dict[str, Any]:
        """Internal: write the files of a request that has been checked, and return what that found out."""
        return write_files(self, self.data, self.previous, result, request)

    def inputs(self) -> list[Path]:
        """Internal: the model file, the table, and the files that they name."""
        return self._data.inputs if self._data else []

    def origin(self) -> Origin | None:
        """Internal: what the report says of those files."""
        return origin_of(self._data, self.previous) if self._data else None

    def _own(self, result: Result | None) -> Result:
        if result is None:
            return self.solve()
        if len(result.ranks) != self.n_rows or result.ranks.max() >= len(self.levels):
            raise MonooptError("The result belongs to another problem. Give one from this problem's solve().")
        return result


def start(
    source: Source, output: Path | None = None, added: Sequence[str] = (), others: Targets = ()
) -> ModelProblem:
    """The first steps of a command: read the table, check the outputs' names, state the problem, advise."""
    data = load(source)
    data.check_outputs(output, added, others)
    return with_advice(ModelProblem(data))


def with_advice(problem: ModelProblem) -> ModelProblem:
    warn_fully(problem.statement)
    return problem


def open_model(path: str | PathLike[str], **options: object) -> ModelProblem:
    """Read a model file, or a table, as the command line does.

    Parameters
    ----------
    path : str or path
        A model file (.toml), or a table in any format that the command line reads.
    **options
        The options of `monoopt relabel` for columns, rules and reading, with underscores for hyphens, as in
        ``data="june.csv"``, ``decreasing=["debt"]`` or ``max_down=1``. They override the model file.

    Returns
    -------
    ModelProblem
        A `Problem`, with the further methods `output_table`, `changes` and `write`.

    Raises
    ------
    MonooptError
        If the file or an option cannot be read. The message names the line, the column and the way out.
    """
    given = {key: _as_setting(key, value) for key, value in options.items() if value is not None}
    return ModelProblem(load(Source(Path(path), given)))


def _as_setting(key: str, value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if key in ("data", "previous", "decisions") and not isinstance(value, str | PathLike):
        raise MonooptError(f"open_model takes a file's path as {key}. Save the table first, as with to_csv.")
    if key == "then":
        return [_as_setting("loss", each) for each in ([value] if isinstance(value, str) else value)]
    if key == "loss" and not isinstance(value, dict):
        return {"name" if isinstance(value, str) else "matrix": value}
    return fspath(value) if isinstance(value, PathLike) else value
