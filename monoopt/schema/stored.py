"""What the files of all fits share: the envelope with its checksum, the columns and the rows."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from monoopt.arrays import Floats
from monoopt.errors import MonooptError
from monoopt.messages import fold
from monoopt.model.values import plain
from monoopt.schema.columns import ColumnKind, FittedColumn
from monoopt.schema.precedents import Precedents
from monoopt.schema.table import MAX_COMBINATIONS, Schema
from monoopt.storage.text import read_bytes

Scalar = bool | int | float | str
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class _Column(Stored):
    name: Scalar
    kind: ColumnKind
    levels: list[Scalar]
    decreasing: bool
    missing: Literal["as-lowest-label", "as-highest-label", "apart"] | None
    typical: float
    band_starts: list[float]
    as_is: bool = False
    bits: Literal[16, 32, 64] = 64
    seen: list[float | None] = []  # the values of the rows in the file count too
    n_seen: Count = 0


class _Rows(Stored):
    values: list[list[float | None]]
    ranks: list[Count]
    counts: list[Count]
    ids: list[Scalar] | None


class StoredFit(Stored):
    """The keys that every fit has. Each kind adds its own."""

    label: str
    reading: dict[str, Any] | None
    columns: list[_Column]
    positions: list[Count] | None = None
    rows: _Rows

    def precedents(self, n_levels: int) -> Precedents:
        """Every size and index is checked, because the compiled code that uses them checks none."""
        rows, segments = self.rows, [each.kind == "segment" for each in self.columns]
        require(False in segments and segments == sorted(segments), "the criteria do not come first")
        n_ids = len(rows.ranks if rows.ids is None else rows.ids)
        require(n_ids == len(rows.counts) == len(rows.ranks), "the rows' lists differ in length")
        require(max(rows.ranks, default=0) < n_levels, "a row's label is not on the scale")
        is_permutation = self.positions is None or sorted(self.positions) == list(range(len(segments)))
        require(is_permutation, "the positions do not fit the columns")
        numbers = np.array(rows.values, dtype=np.float64).reshape(len(self.columns), len(rows.ranks))
        read = [_read_column(*each) for each in zip(self.columns, numbers, strict=True)]
        return Precedents(
            with_codes(Schema(tuple(column for column, _ in read), self.positions), self.reading),
            np.array([line for _, line in read]),
            np.array(rows.ranks, dtype=np.int64),
            np.array(rows.counts, dtype=np.int64),
            n_levels,
            None if rows.ids is None else [*rows.ids],
        )


def with_codes(schema: Schema, reading: dict[str, Any] | None) -> Schema:
    """So that Python too reads as blanks the codes that the ``reading`` of a table declares for criteria."""
    recorded, columns = (reading or {}).get("columns", {}), []
    for column in schema.columns:
        own = recorded.get("criteria", {}).get(column.name, {})
        codes = [*recorded.get("missing_codes", ()), *own.get("missing_codes", ())]
        # A code that all columns share is no code where it is a level or an alias.
        names = [] if own.get("bands") else [*own.get("levels", ()), *own.get("aliases", ())]
        codes = [code for code in codes if not _readings([code]) & _readings(names)]
        columns.append(replace(column, codes=[*codes, *_readings(codes)]) if own else column)
    return replace(schema, columns=tuple(columns))


def _readings(cells: list[Any]) -> set[str | float]:
    """As text, and as numbers where they are any."""
    numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").dropna()
    return {*(fold(str(each)) for each in cells), *numbers}


def _read_column(stored: _Column, numbers: Floats) -> tuple[FittedColumn, Floats]:
    column = FittedColumn(**stored.model_dump(exclude={"seen", "n_seen"}))
    seen = np.unique(np.r_[numbers, np.array(stored.seen, dtype=np.float64)])
    known = seen if column.missing is None else seen[~np.isnan(seen)]
    has_levels = column.kind in ("level", "segment")
    fits = np.isin(known, range(len(column.levels))) if has_levels else ~np.isnan(known)
    require(fits.all() and len(seen), f"column {column.name!r} has a value that it does not allow")
    withheld = max(stored.n_seen - len(seen), 0)
    return replace(column, seen=np.sort(column.encode(seen)), withheld=withheld), column.encode(numbers)


def stored_rows(precedents: Precedents) -> dict[str, Any]:
    """The keys `columns`, `positions` and `rows`."""
    schema = precedents.schema
    refuse_unstorable(schema)
    can_combine = math.prod(schema.sizes) <= MAX_COMBINATIONS
    return {
        "columns": [_stored_column(each, can_combine) for each in schema.columns],
        "positions": schema.positions,
        "rows": {
            "values": [_numbers(*each) for each in zip(schema.columns, precedents.values, strict=True)],
            "ranks": precedents.ranks,
            "counts": precedents.counts,
            "ids": None if precedents.ids is None else scalars(precedents.ids),
        },
    }


def _stored_column(column: FittedColumn, can_combine: bool) -> dict[str, Any]:
    """A column's numbers are listed only if a table of combinations needs them. Else its ends suffice."""
    seen, filled = column.seen, column.seen[np.isfinite(column.seen)]
    if not can_combine and not column.levels and len(filled):
        seen = filled[[0, -1]]
    return {key: getattr(column, key) for key in _Column.model_fields if key != "n_seen"} | {
        "name": scalars([column.name])[0],
        "levels": scalars(column.levels),
        "seen": _numbers(column, seen),
        "n_seen": len(column.seen) + column.withheld,
    }


def _numbers(column: FittedColumn, values: Floats) -> Any:
    return np.where(np.isinf(values), np.array(None), column.numbers_of(values))


def refuse_unstorable(schema: Schema) -> None:
    for column in schema.columns:
        if column.exact is not None:
            raise MonooptError(
                f"Column {column.name!r} has values that agree in their first 15 digits, which a saved fit "
                "cannot tell apart. Round them, or subtract a constant."
            )


def scalars(values: Any) -> list[Scalar]:
    """What JSON has no type for is stored as its text."""
    return [
        each
        if isinstance(each, int | str) or (isinstance(each, float) and math.isfinite(each))
        else str(each)
        for each in map(plain, values)
    ]


def envelope(stored_format: str, version: int, key: str, content: dict[str, Any]) -> str:
    """The text of a file that holds ``content`` under ``key``."""
    text = _compact(content)
    return f'{{"format":"{stored_format}","version":{version},"sha256":"{_digest(text)}",\n"{key}":{text}}}\n'


def read_envelope(path: Path) -> dict[str, Any]:
    """The file's top level, or nothing if that is not an object."""
    try:
        file = json.loads(read_bytes(path))
    except (ValueError, RecursionError):
        raise MonooptError(
            f"{path.name} is not a predictor, or is damaged: it is not complete JSON. Name a file that "
            "`monoopt fit` or Predictor.save wrote."
        ) from None
    return file if isinstance(file, dict) else {}


@contextmanager
def unpacking(file: dict[str, Any], key: str, latest: int, origin: str) -> Iterator[Any]:
    """Yield the content under ``key``. A fault that the block finds in it is reported as damage."""
    if file.get("version") not in range(1, latest + 1):
        raise MonooptError(
            f"{origin} is of version {file.get('version')!r}, and this monoopt reads up to version {latest}. "
            "Upgrade monoopt, or fit again."
        )
    try:
        require(_digest(_compact(file.get(key))) == file.get("sha256"), "its checksum does not match")
        yield file.get(key)
    except (ValueError, MonooptError) as error:
        fault = str(error).rstrip(".")
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            fault = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
        raise MonooptError(f"{origin} is damaged: {fault}. Restore it from a copy, or fit again.") from None


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _compact(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"), sort_keys=True, default=lambda array: array.tolist())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
