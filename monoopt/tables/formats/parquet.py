"""Parquet. Written back to Parquet, the columns keep their types and a pandas index survives."""

import base64
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from monoopt.errors import MonooptError
from monoopt.tables.grid import check_shape
from monoopt.tables.table import Column, NoRowsError, Table, to_cells

_SUFFIXES = (".parquet", ".pq")
_LOGS = {
    "a Delta table": "_delta_log",
    "a Hudi table": ".hoodie",
    "an Iceberg table": "metadata/*.metadata.json",
}


def read_parquet(path: Path, data: bytes | None, top_only: bool) -> Table:
    """Without ``data``, the path is a folder of parts, as Spark and Dask write them."""
    try:
        if data is None:
            stored, files = _read_parts(path)
        else:
            file = pq.ParquetFile(pa.BufferReader(data))
            check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
            top = next(file.iter_batches(100), None) if top_only else None
            stored = pa.Table.from_batches([top]) if top else file.read()
            files = [file.metadata]
    except (pa.ArrowException, OSError) as error:
        raise MonooptError(f"{path.name} is not a readable Parquet file: {error} Export it again.") from error
    if not stored.num_rows or not stored.num_columns:
        raise NoRowsError(f"{path.name} has no rows. Export it again.", stored.column_names)
    lines = np.arange(1, stored.num_rows + 1)
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    ordered, unlisted = _marked_as_ordered(stored.schema, files[0]), _without_dictionary(files)
    columns = [
        _column(name, values, lines, name in ordered, name not in unlisted)
        for name, values in zip(stored.column_names, stored.columns, strict=True)
        if not name.startswith(("__index_level_", "__null_dask_index__"))
    ]
    lost = {column.name for column in columns if column.levels_are_ordered and column.levels is None}
    # pandas stores its index last, where it would be taken for the label.
    columns.sort(key=lambda column: column.name not in index)

    def extend(target: Path, added: Mapping[str, Any]) -> None:
        extended = stored
        for name, values in added.items():
            extended = extended.append_column(name, values)
        # A dictionary would state an order where the file has none.
        pq.write_table(extended, target, use_dictionary=[n for n in extended.column_names if n not in lost])

    return Table(path, tuple(columns), extend=extend, suffixes=_SUFFIXES)


def _read_parts(folder: Path) -> tuple[Any, list[Any]]:
    """The folders' names, as in region=north, become the first columns, so that the label stays last."""
    import pyarrow.dataset as ds

    _refuse_versioned(folder)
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
    return whole.to_table(), [pq.read_metadata(part) for part in parts]


def _refuse_versioned(folder: Path) -> None:
    """Such a table keeps files that no longer belong to it, and only its log tells which."""
    root = folder.resolve()
    while "=" in root.name:  # one partition of it
        root = root.parent
    for name, log in _LOGS.items():
        if any(root.glob(f"**/{log}")) or (root.name == "data" and any(root.parent.glob(log))):
            raise MonooptError(
                f"{folder} is {name} ({log.split('/')[0]} shows it), so its Parquet files can hold deleted "
                "and repeated rows. Export its current version to Parquet or CSV."
            )


def _marked_as_ordered(schema: Any, file: Any) -> set[str]:
    """Categories that are not text come back as plain values, so look at what the writer recorded."""
    about = (schema.pandas_metadata or {}).get("columns", [])
    names = {each["name"] for each in about if (each.get("metadata") or {}).get("ordered")}
    if recorded := (file.metadata or {}).get(b"ARROW:schema"):
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(recorded)))
    return names | {field.name for field in schema if getattr(field.type, "ordered", False)}


def _without_dictionary(files: list[Any]) -> set[str]:
    groups = (file.row_group(at) for file in files for at in range(file.num_row_groups))
    chunks = (group.column(at) for group in groups if group.num_rows for at in range(group.num_columns))
    return {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}


def _column(name: str, values: Any, lines: Any, is_ordered: bool, is_listed: bool) -> Column:
    kind, levels = values.type, None
    if is_ordered and is_listed and pa.types.is_dictionary(kind):
        levels = _common_order([to_cells(chunk.dictionary).to_pylist() for chunk in values.chunks])
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    column = Column(name, to_cells(values), lines, "row", np.full(len(lines), is_number), levels, is_ordered)
    return replace(column, time_unit=kind.unit) if pa.types.is_duration(kind) else column


def _common_order(orders: list[list[str]]) -> tuple[str, ...] | None:
    """Each part of a file lists its own levels. They state a scale if the longest list holds the others."""
    longest = max(orders, key=len)
    agree = all(list(filter(set(each).__contains__, longest)) == each for each in orders)
    return tuple(longest) if agree else None


def write_parquet(target: Path, columns: list[tuple[str, Any]]) -> None:
    pq.write_table(pa.table([values for _, values in columns], names=[name for name, _ in columns]), target)
