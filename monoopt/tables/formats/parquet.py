"""Parquet. Written back to Parquet, the columns keep their types and a pandas index survives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoopt.errors import MonooptError
from monoopt.tables.grid import check_shape
from monoopt.tables.table import Column, Table, to_cells


def read_parquet(path: Path, data: bytes) -> Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        stored = file.read()
    except (pa.ArrowException, OSError) as error:
        raise MonooptError(f"{path.name} is not a readable Parquet file: {error} Export it again.") from error
    if not stored.num_rows or not stored.num_columns:
        raise MonooptError(f"{path.name} has no rows. Export it again.")
    lines = np.arange(1, stored.num_rows + 1)
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        _column(name, values, lines)
        for name, values in zip(stored.column_names, stored.columns, strict=True)
        if not name.startswith("__index_level_")
    ]
    # pandas stores its index last, where it would be taken for the label.
    columns.sort(key=lambda column: column.name not in index)

    def extend(target: Path, added: Mapping[str, Any]) -> None:
        extended = stored
        for name, values in added.items():
            extended = extended.append_column(name, values)
        pq.write_table(extended, target)

    return Table(path, tuple(columns), extend=extend, suffixes=(".parquet", ".pq"))


def _column(name: str, values: Any, lines: Any) -> Column:
    kind = values.type
    levels = None
    if pa.types.is_dictionary(kind) and kind.ordered:
        levels = tuple(to_cells(values.combine_chunks().dictionary).to_pylist())
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return Column(
        name, to_cells(values), lines, "row", np.full(len(lines), is_number), levels, levels is not None
    )


def write_parquet(target: Path, columns: list[tuple[str, Any]]) -> None:
    pq.write_table(pa.table([values for _, values in columns], names=[name for name, _ in columns]), target)
