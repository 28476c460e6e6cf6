"""A model file, or a table, opened from Python."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from monoopt.errors import MonooptError
from monoopt.model.result import Result
from monoopt.modelfile.dataset import Dataset, load
from monoopt.modelfile.predictor_file import with_reading
from monoopt.modelfile.to_problem import problem_arguments
from monoopt.options import Source
from monoopt.prediction.predictor import Predictor
from monoopt.problem import Problem
from monoopt.storage.atomic import check_targets
from monoopt.tables.writing import extended_frame, write_table


class ModelProblem(Problem):
    """A `Problem` that was read from a file, and can hand back that file's table. `open_model` makes one.

    Its rows are those of the table, less any that were skipped.
    """

    _data: Dataset | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_data"}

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
        stated = self._data.spec.time_limit if self._data else None
        return super().solve(solver, pick, stated if time_limit is None else time_limit)

    def fit(self, seed: int = 0) -> Predictor:
        """Learn a predictor that knows how the table was read, as one from `monoopt fit` does.

        Parameters
        ----------
        seed : int
            The same seed gives the same answer.

        Returns
        -------
        Predictor
        """
        predictor = super().fit(seed)
        return with_reading(predictor, self._data) if self._data else predictor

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
        data, added = self._with_labels(result)
        return extended_frame(data.table, added, data.rows)

    def write(self, path: str | PathLike[str], result: Result | None = None) -> None:
        """Write the table with the column `LABEL_monotone`, in the form that it came in.

        Parameters
        ----------
        path : str or path
            Where to write. The suffix chooses the format: .csv, .tsv, .xlsx or .parquet.
        result : Result, optional
            The labels to add. By default the problem is solved.

        Raises
        ------
        MonooptError
            If the path is one of the inputs, or cannot be written.
        """
        data, added = self._with_labels(result)
        check_targets([Path(path)], data.inputs)
        write_table(data.table, Path(path), added, data.rows)

    def _with_labels(self, result: Result | None) -> tuple[Dataset, dict[str, Any]]:
        if (data := self._data) is None:
            raise MonooptError("A pickled problem does not carry its table. Open the model file again.")
        ranks = np.asarray((self.solve() if result is None else result).ranks)
        if len(ranks) != data.n_rows or ranks.max() >= len(data.label.levels):
            raise MonooptError("The result belongs to another problem. Give one from this problem's solve().")
        return data, {f"{data.label.name}_monotone": data.label.cells(ranks)}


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
        A `Problem`, with the further methods `output_table` and `write`.

    Raises
    ------
    MonooptError
        If the file or an option cannot be read. The message names the line, the column and the way out.
    """
    given = {key: _as_setting(key, value) for key, value in options.items() if value is not None}
    data = load(Source(Path(path), given))
    problem = ModelProblem(**problem_arguments(data))
    problem._data = data
    return problem


def _as_setting(key: str, value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if key == "then":
        return [_as_setting("loss", each) for each in ([value] if isinstance(value, str) else value)]
    if key == "loss" and not isinstance(value, dict):
        return {"name" if isinstance(value, str) else "matrix": value}
    return fspath(value) if isinstance(value, PathLike) else value
