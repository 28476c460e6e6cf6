"""The options for reading a table."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from monoopt.storage.schema import Keyword, Section

# Sheets, and the columns of a table without a header, can go by their numbers.
Name = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) is int else value), Field(min_length=1)
]


class Reading(Section):
    """How to read a table. None leaves it to the reader, which stops where the file is ambiguous."""

    header: bool | None = None
    header_line: Annotated[int, Field(ge=1)] | None = None
    sheet: Name | None = None
    delimiter: str | None = None
    quote: Annotated[Literal["double", "single", "none"], Keyword] | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Annotated[Literal["day-first", "month-first"], Keyword] | None = None
    latest_year: Annotated[int, Field(ge=1800, le=2200)] | None = None
