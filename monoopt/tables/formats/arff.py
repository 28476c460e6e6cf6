"""Weka's ARFF. The order in which a nominal attribute lists its values counts as declared."""

import re
from pathlib import Path

import arff
import numpy as np
import pyarrow as pa

from monoopt.errors import MonooptError
from monoopt.tables.grid import check_shape
from monoopt.tables.table import Column, Table, to_cells

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""


def read_arff(path: Path, text: str) -> Table:
    text = re.sub(r"\r\n?", "\n", text)
    check_shape(path, text.count("\n"))
    # The library would cut 1.5 down to 1 in an integer attribute, and knows no dates.
    text = re.sub(_ATTRIBUTE + r"integer[ \t]*$", r"\1real", text)
    text = re.sub(_ATTRIBUTE + r"date\b.*$", r"\1string", text)
    text = re.sub(r"(?im)^[ \t]*(@\w+)[ \t]+", r"\1 ", text)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise MonooptError(
            f"{path.name} is not valid ARFF: {error} Correct it, or save it as CSV."
        ) from error
    if not content["data"]:
        raise MonooptError(f"{path.name} has attributes but no rows below @data. Export it again.")
    numbered = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = np.array(
        [number for number, line in numbered if line and line[0] != "%"][-len(content["data"]) :]
    )
    columns = []
    for (name, kind), values in zip(content["attributes"], zip(*content["data"], strict=True), strict=True):
        stored = np.full(len(lines), kind in ("REAL", "NUMERIC"))
        levels = tuple(filter(None, kind)) if isinstance(kind, list) else None
        columns.append(Column(name, to_cells(pa.array(values)), lines, "line", stored, levels))
    return Table(path, tuple(columns))
