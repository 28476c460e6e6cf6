"""The options for reading a table."""

from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from monoopt.options import EVERY_COMMAND, Option
from monoopt.storage.schema import Keyword, Section

# Sheets, and the columns of a table without a header, can go by their numbers.
Name = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) is int else value), Field(min_length=1)
]
_option = partial(Option, EVERY_COMMAND)


class Reading(Section):
    """How to read a table. None leaves it to the reader, which stops where the file is ambiguous."""

    header: Annotated[
        bool | None, _option(None, "Whether the table has column names. Without, they are 1, 2, ...")
    ] = None
    header_line: Annotated[int | None, Field(ge=1), _option("N", "The line that holds the column names.")] = (
        None
    )
    sheet: Annotated[
        Name | None,
        _option("NAME", "A workbook's sheet, by name or number. Default: the first with a table."),
    ] = None
    delimiter: Annotated[str | None, _option("CHAR", "The separator of cells, or 'tab'.")] = None
    quote: Annotated[
        Literal["double", "single", "none"] | None, Keyword, _option(None, "The quotes that enclose a cell.")
    ] = None
    encoding: Annotated[str | None, _option("NAME", "Such as utf-8 or cp1252.")] = None
    decimal: Annotated[Literal[".", ","] | None, _option(None, "The decimal mark.")] = None
    dates: Annotated[
        Literal["day-first", "month-first", "year-first", "month-year", "month-day"] | None,
        Keyword,
        _option(
            "STYLE", "day-first, month-first or year-first for 01/02/03; month-year or month-day for Jan-24."
        ),
    ] = None
    latest_year: Annotated[
        int | None,
        Field(ge=1800, le=2200),
        _option("YEAR", "The latest year that two digits, as in 12/31/60, can mean."),
    ] = None
