"""Parquet. Written back to Parquet, the columns keep their types and a pandas index survives."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoopt.errors import MonooptError
from monoopt.tables.grid import check_shape
from monoopt.tables.table import Column, NoRowsError, Table, to_cells

_SUFFIXES = (".parquet", ".pq")


def read_parquet(path: Path, data: bytes | None, top_only: bool) -> Table:
    """Without ``data``, the path is a folder of parts, as Spark and Dask write them."""
    try:
        if data is None:
            stored = _read_parts(path)
        else:
            file = pq.ParquetFile(pa.BufferReader(data))
            check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
            top = next(file.iter_batches(100), None) if top_only else None
            stored = pa.Table.from_batches([top]) if top else file.read()
    except (pa.ArrowException, OSError) as error:
        raise MonooptError(f"{path.name} is not a readable Parquet file: {error} Export it again.") from error
    if not stored.num_rows or not stored.num_columns:
        raise NoRowsError(f"{path.name} has no rows. Export it again.")
    lines = np.arange(1, stored.num_rows + 1)
    about = stored.schema.pandas_metadata or {}
    index = about.get("index_columns", [])
    ordered = [
        each["name"] for each in about.get("columns", []) if (each.get("metadata") or {}).get("ordered")
    ]
    columns = [
        _column(name, values, lines, name in ordered)
        for name, values in zip(stored.column_names, stored.columns, strict=True)
        if not name.startswith(("__index_level_", "__null_dask_index__"))
    ]
    # pandas stores its index last, where it would be taken for the label.
    columns.sort(key=lambda column: column.name not in index)

    def extend(target: Path, added: Mapping[str, Any]) -> None:
        extended = stored
        for name, values in added.items():
            extended = extended.append_column(name, values)
        pq.write_table(extended, target)

    return Table(path, tuple(columns), extend=extend, suffixes=_SUFFIXES)


def _read_parts(folder: Path) -> Any:
    """The folders' names, as in region=north, become the first columns, so that the label stays last."""
    import pyarrow.dataset as ds

    names = (path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    parts = [str(folder / name) for name in names if not any(step[0] in "._" for step in name.parts)]
    if not parts:
        raise MonooptError(f"{folder} is a folder without Parquet files. Name a table, or a folder of parts.")
    parts.sort(key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), part))
    schemas = [pq.read_schema(part) for part in parts]
    own = pa.unify_schemas(schemas, promote_options="permissive")
    whole = ds.dataset(parts, partitioning="hive", partition_base_dir=str(folder))
    keys = [field for field in whole.schema if field.name not in own.names]
    schema = pa.schema([*keys, *own], own.metadata)
    whole = ds.dataset(parts, schema, partitioning="hive", partition_base_dir=str(folder))
    check_shape(folder, whole.count_rows(), len(schema))
    return whole.to_table()


def _column(name: str, values: Any, lines: Any, was_ordered: bool) -> Column:
    kind = values.type
    levels = None
    if pa.types.is_dictionary(kind) and kind.ordered:
        levels = tuple(to_cells(values.combine_chunks().dictionary).to_pylist())
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    is_ordered = levels is not None or was_ordered
    return Column(name, to_cells(values), lines, "row", np.full(len(lines), is_number), levels, is_ordered)


def write_parquet(target: Path, columns: list[tuple[str, Any]]) -> None:
    pq.write_table(pa.table([values for _, values in columns], names=[name for name, _ in columns]), target)
