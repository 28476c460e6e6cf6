"""Weka's ARFF. A nominal attribute lists its values, but does not say that they are ordered."""

import re
from pathlib import Path

import arff
import numpy as np
import pyarrow as pa

from monoopt.errors import MonooptError
from monoopt.tables.grid import check_shape
from monoopt.tables.table import Column, NoRowsError, Table, as_cells, to_cells

_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+)"""
_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_WEIGHT = r"[,\t][ \t]*\{\s*([-+.\deE]+)\s*\}$"
_WEIGHTS = "instance weight"
# From the patterns of Java's SimpleDateFormat to those of strptime.
_DATE_PARTS = {
    **{"yy": "%y", "y": "%Y", "MMM": "%b", "MMMM": "%B", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A"},
    **{"E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z"},
}


def read_arff(path: Path, text: str) -> Table:
    text = re.sub(r"\r\n?", "\n", text)
    check_shape(path, text.count("\n"))
    head, *rest = re.split(r"(?im)(?=^[ \t]*@data\b)", text, maxsplit=1)
    body = [line.strip() for line in "".join(rest).split("\n")]
    # The library would cut 1.5 down to 1 in an integer attribute, and knows no dates, weights or tabs.
    dates = {name.strip("'\""): form for _, name, form in re.findall(_ATTRIBUTE + r"date\b(.*)$", head)}
    head = re.sub(_ATTRIBUTE + r"integer[ \t]*$", r"\1real", head)
    head = re.sub(_ATTRIBUTE + r"date\b.*$", r"\1string", head)
    head = re.sub(r"(?im)^[ \t]*(@\w+)[ \t]+", r"\1 ", head)
    filled = [at for at, line in enumerate(body) if at and line and line[0] != "%"]
    weights = {}
    for at in filled:
        if body[at][-1] == "}" and (weight := re.search(_WEIGHT, body[at])):
            body[at], weights[at] = body[at][: weight.start()].rstrip(), weight[1]
        if "\t" in body[at] and body[at][0] != "{":
            body[at] = re.sub(rf"({_QUOTED})|\s*,\s*|\s*\t\s*", lambda match: match[1] or ",", body[at])
    try:
        content = arff.loads(head + "\n".join(body))
    except (arff.ArffException, ValueError, IndexError) as error:
        raise MonooptError(
            f"{path.name} is not valid ARFF: {error} Correct it, or save it as CSV."
        ) from error
    if not content["data"]:
        raise NoRowsError(f"{path.name} has attributes but no rows below @data. Export it again.")
    lines = np.array(filled) + head.count("\n") + 1
    columns = []
    if weights:  # first, since the last column is taken for the label
        cells = as_cells([weights.get(at, "1") for at in filled])
        columns.append(Column(_WEIGHTS, cells, lines, "line", np.ones(len(lines), bool)))
    for (name, kind), values in zip(content["attributes"], zip(*content["data"], strict=True), strict=True):
        stored = np.full(len(lines), kind in ("REAL", "NUMERIC"))
        levels = tuple(filter(None, kind)) if isinstance(kind, list) else None
        form = _date_format(dates.get(name, ""))
        columns.append(
            Column(name, to_cells(pa.array(values)), lines, "line", stored, levels, date_format=form)
        )
    return Table(path, tuple(columns), roles={"weight": _WEIGHTS} if weights else {})


def _date_format(declared: str) -> str | None:
    """None where the year comes first and then the month, which needs no telling.

    >>> _date_format('"dd.MM.yyyy HH:mm"')
    '%d.%m.%Y %H:%M'
    """
    pattern = re.sub(r"""^(["'])(.*)\1$""", r"\2", declared.strip())
    if not pattern or re.match(r"yyyy($|\W?M)", pattern):
        return None

    def translated(part: re.Match[str]) -> str:
        return part[1] or _DATE_PARTS.get(part[0]) or _DATE_PARTS.get(part[0][0], part[0])

    return re.sub(r"'([^']+)'|([a-zA-Z])\2*", translated, pattern)
