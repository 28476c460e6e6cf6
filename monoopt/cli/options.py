"""The options that commands share. A command takes them all as one parameter, ``source: Source``."""

import csv
import inspect
import json
import re
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from monoopt.errors import MonooptError
from monoopt.modelfile.source import Source

Command = Callable[..., None]

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Solver = Annotated[str, typer.Option(metavar="NAME", help="auto, flow, highs, pulp or networkx.")]
Within = Annotated[float, typer.Option(metavar="N", min=0, help="Also take losses up to the optimum plus N.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop with the best labels found, or with an error.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="Write the result here: .csv, .tsv, .xlsx or .parquet."
    ),
]
_FILE = Annotated[Path, typer.Argument(metavar="FILE", help="A table, or a model file (.toml).")]


def split_names(texts: list[str]) -> list[str]:
    """Lists are comma-separated, with double quotes around an item that holds a comma."""
    records = csv.reader((" ".join(text.splitlines()) for text in texts), skipinitialspace=True)
    return [item.strip() for record in records for item in record if item.strip()]


def _levels(text: str) -> list[Any]:
    """
    >>> _levels("1..4"), _levels("2, 4, more"), _levels("01,02")
    ([1, 2, 3, 4], ['2', '4', 'more'], ['01', '02'])
    """
    if span := re.fullmatch(r"(-?\d{1,5})\.\.(-?\d{1,5})", text.strip()):
        first, last = int(span[1]), int(span[2])
        return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))
    items = split_names([text])
    are_numbers = all(re.fullmatch(r"-?(0|[1-9]\d{0,15})(\.\d+)?", item) for item in items)
    return [json.loads(item) for item in items] if are_numbers else items


def _orders(texts: list[str]) -> dict[str, list[Any]]:
    for text in texts:
        if "=" not in text:
            raise MonooptError(f"--order takes a column and its levels, as in size=small,big; got {text!r}.")
    return {name.strip(): _levels(levels) for name, levels in (text.split("=", 1) for text in texts)}


def _loss(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("["):
        return {"name": text}
    try:
        return {"matrix": json.loads(text)}
    except ValueError as error:
        raise MonooptError(f"A loss matrix is written as in [[0,2],[1,0]]; got {text!r}.") from error


_PARSERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["criteria", "decreasing", "segments"], split_names),
    "levels": _levels,
    "cut_points": lambda text: split_names([text]),
    "order": _orders,
    "loss": _loss,
    "then": lambda texts: [_loss(text) for text in texts],
}

# name: (type, placeholder, help)
_Group = dict[str, tuple[Any, str | None, str]]
_COLUMNS: _Group = {
    "label": (str, "COL", "The label's column. Default: the last; `label` has no default."),
    "levels": (
        str,
        "LOW,..,HIGH",
        "The label's scale, or a range such as 1..9. Default: its sorted numbers.",
    ),
    "cut_points": (str, "A,B", "Cut a numeric label into classes at these values."),
    "criteria": (list[str], "A,B", "Default: all other columns."),
    "decreasing": (list[str], "A,B", "The criteria on which less is better."),
    "order": (list[str], "COL=LOW,..,HIGH", "The levels of a text criterion. Repeat it for each."),
    "segments": (list[str], "A,B", "Columns within which alone rows compare."),
    "id": (str, "COL", "The column that names the rows."),
    "missing": (
        Literal["refuse", "skip", "as-lowest-label", "as-highest-label", "apart"],
        "HOW",
        "A blank, ? or NA: refuse it (default) or skip the row. A blank criterion can also count "
        "as-lowest-label or as-highest-label, or stay apart.",
    ),
    "missing_code": (list[str], "TEXT", "A further spelling of a blank, such as -999. Repeat it for each."),
}
_RULES: _Group = {
    "loss": (str, "LOSS", "l1 (default), zero-one, squared, a sum such as 'zero-one + 2*l1', or a matrix."),
    "then": (list[str], "LOSS", "A further loss, to choose among the optima of those before it."),
    "weight": (str, "COL", "The column of the rows' weights."),
    "pin": (str, "COL", "A yes/no column: rows that keep their label."),
    "max_up": (int, "N", "No label rises more than N steps."),
    "max_down": (int, "N", "No label falls more than N steps."),
    "max_changes": (int, "N", "At most N labels change."),
    "unlabelled": (
        Literal["refuse", "infer", "predict", "skip"],
        "HOW",
        "Rows without a label: refuse, skip, predict a likely label, or infer the lowest that fits. Default: "
        "skip under --missing skip, else refuse.",
    ),
    "exempt": (str, "COL", "A yes/no column: rows that keep their label and bind no other row."),
    "exceptions": (
        Literal["none", "fewest"],
        None,
        "With fewest, exempt as few rows as it takes to meet the pins, bounds and caps.",
    ),
    "previous": (str, "OUT", "An earlier -o table. Among the optima, stay closest to its labels."),
    "decisions": (str, "D.csv", "A list of changes with its column `decision` filled in."),
}
_READING: _Group = {
    "data": (str, "TABLE", "Run a model file on this table, in place of the one that it names."),
    "header": (bool, None, "Whether the table has column names. Without, they are 1, 2, ..."),
    "header_line": (int, "N", "The line that holds the column names."),
    "sheet": (str, "NAME", "A workbook's sheet, by name or number. Default: the first with a table."),
    "delimiter": (str, "CHAR", "The separator of cells, or 'tab'."),
    "quote": (Literal["double", "single", "none"], None, "The quotes that enclose a cell."),
    "encoding": (str, "NAME", "Such as utf-8 or cp1252."),
    "decimal": (Literal[".", ","], None, "The decimal mark."),
    "dates": (Literal["day-first", "month-first"], None, "How to read 01/02/2024."),
    "latest_year": (int, "YEAR", "The latest year that two digits, as in 12/31/60, can mean."),
}


def with_source(
    *, rules: bool | Collection[str] = True, columns: Collection[str] = tuple(_COLUMNS), file: Any = _FILE
) -> Callable[[Command], Command]:
    """Turn a command's first parameter into FILE and the shared options, with all, none or some rules."""
    chosen = {name: _RULES[name] for name in (_RULES if rules is True else rules or ())}
    panels = {
        "Columns": {name: _COLUMNS[name] for name in columns},
        "Loss and rules": chosen,
        "Reading the file": _READING,
    }
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind | None,
                typer.Option(
                    *([] if kind is bool else [f"--{name.replace('_', '-')}"]),
                    metavar=placeholder,
                    help=text,
                    rich_help_panel=panel,
                ),
            ],
        )
        for panel, group in panels.items()
        for name, (kind, placeholder, text) in group.items()
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def expanded(file: Path, **arguments: Any) -> None:
            given = {
                each.name: value for each in shared if (value := arguments.pop(each.name)) not in (None, [])
            }
            options = {
                name: _PARSERS[name](value) if name in _PARSERS else value for name, value in given.items()
            }
            command(Source(file, options), **arguments)

        first, *own = inspect.signature(command).parameters.values()
        parameters = [first.replace(name="file", annotation=file), *own, *shared]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return expanded

    return decorate
