"""From columns of values to distinct points with small integer coordinates, in Morton order.

NumPy sorts plain integers several times faster than it argsorts. So a key's leading bits and the row number
are packed into one word, and only rows whose leading bits tie are compared in full.
"""

from collections.abc import Sequence

import numpy as np

from monoopt.arrays import Array, Bools, Ints
from monoopt.compiling.interpreting import in_numpy
from monoopt.compiling.jit import kernel, step
from monoopt.model.columns import Column
from monoopt.order.tree import TOP
from monoopt.progress import checkpoint, in_slices, in_threads

_SLICE = 1 << 18
_CHUNK = 1024  # rows whose keys stay in the first-level cache


def rank_columns(columns: Sequence[Column], n_rows: int) -> Ints:
    """One line of coordinates for each column. They compare as the values do, in the column's direction."""
    coordinates = np.empty((len(columns), n_rows), dtype=np.int32)

    def rank(dim: int) -> None:
        checkpoint("Ranking the criteria", dim, len(columns))
        keys = _sort_keys(columns[dim].values)
        if columns[dim].decreasing:
            np.invert(keys, out=keys)
        if (blank := columns[dim].blank) is not None:
            keys = np.unique(keys, return_inverse=True)[1]  # which leaves room past both ends
            keys[blank] = n_rows if columns[dim].missing == "as-highest-label" else -1
        row_bits, least = n_rows.bit_length(), int(keys.min())
        dropped_bits = max(0, (int(keys.max()) - least).bit_length() + row_bits - 63)
        packed = keys - least  # which may wrap round, and is right without a sign
        packed.view(np.uint64)[:] >>= np.uint64(dropped_bits)
        packed <<= row_bits
        packed |= np.arange(n_rows, dtype=np.int32)
        # With no bit dropped, equal words mean equal values, and there is nothing to compare in full.
        table = keys[None] if dropped_bits else np.empty((0, n_rows), dtype=np.int64)
        spread_ranks(*_sort(packed, row_bits, table), coordinates[dim])

    in_threads(rank, range(len(columns)), n_rows)
    return coordinates


def number_segments(columns: Sequence[Column]) -> Ints | None:
    """One number for each combination of the segment columns."""
    numbers = None
    for column in columns:
        codes = column.values.astype(np.int64)
        numbers = (
            codes
            if numbers is None
            else np.unique(numbers * (codes.max() + 1) + codes, return_inverse=True)[1]
        )
    return numbers


def merge_points(columns: Ints, segment: Ints | None) -> tuple[Ints, Ints, Ints, Ints]:
    """The points' coordinates, each row's point, the rows point by point, and where each point's rows start.

    A segment becomes two opposed coordinates, so that only its own points compare, and leads the sort key.
    """
    n_rows = columns.shape[1]
    row_bits = n_rows.bit_length()
    packed = np.zeros(n_rows, dtype=np.int64) if segment is None else segment.astype(np.int64)
    pack_morton(columns, packed, 63 - row_bits - int(packed.max()).bit_length(), row_bits)
    if segment is not None:
        columns = np.vstack([columns, segment, TOP - segment], dtype=np.int32)
    rows, starts = _sort(packed, row_bits, columns)
    first_row = np.flatnonzero(np.append(starts, True)).astype(np.int32)
    firsts = rows[first_row[:-1]]
    coordinates = np.empty((len(firsts), len(columns)), dtype=np.int32)
    in_slices(
        "Merging equal rows",
        len(firsts),
        lambda start, stop: gather_rows(columns, firsts[start:stop], coordinates[start:stop]),
        _SLICE,
    )
    return coordinates, number_points(rows, starts), rows, first_row


def _sort_keys(values: Array) -> Ints:
    if values.dtype.kind == "f":
        keys = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # adding 0.0 turns -0.0 into 0.0
        # The bits of negative floats run the other way.
        return keys if keys.min() >= 0 else keys ^ (keys >> 63 & 2**63 - 1)
    if values.dtype == np.uint64:
        return (values ^ np.uint64(2**63)).view(np.int64)
    return values.astype(np.int64)


def _sort(packed: Ints, row_bits: int, table: Ints) -> tuple[Ints, Bools]:
    """The rows in order, with marks where a new value starts. ``table`` settles what the words cannot."""
    packed.sort()
    rows, starts, unsettled = unpack(packed, row_bits, table)
    places = np.flatnonzero(unsettled)
    if len(places):
        values = table[:, rows[places]]
        rising = np.lexsort((*values[::-1], packed[places] >> row_bits))
        rows[places], values = rows[places][rising], values[:, rising]
        starts[places[1:]] |= (values[:, 1:] != values[:, :-1]).any(axis=0)
    return rows, starts


@step
def _append_bit(keys: Ints, column: Ints, shift: int) -> None:
    for row in range(len(keys)):
        keys[row] = (keys[row] << 1) | ((column[row] >> shift) & 1)


@in_numpy(_append_bit)
def _append_all_bits(keys: Ints, column: Ints, shift: int) -> None:
    keys[:] = keys << 1 | column >> shift & 1


@kernel
def pack_morton(columns: Ints, packed: Ints, key_bits: int, row_bits: int) -> None:
    """Append to each word of ``packed`` the interleaved top bits of its row, and then the row's number."""
    dims, n = columns.shape
    for start in range(0, n, _CHUNK):
        keys = packed[start : start + _CHUNK]
        for bit in range(min(key_bits, 30 * dims)):
            column, shift = columns[bit % dims, start : start + _CHUNK], 29 - bit // dims
            _append_bit(keys, column, shift)
        for row in range(len(keys)):
            keys[row] = (keys[row] << row_bits) | (start + row)


@step
def _differ(table: Ints, a: int, b: int) -> bool:
    different = False
    for column in range(len(table)):
        different |= table[column, a] != table[column, b]
    return different


@kernel
def unpack(packed: Ints, row_bits: int, table: Ints) -> tuple[Ints, Bools, Bools]:
    """Split sorted words into rows, marks where a new key starts, and marks on runs of unequal rows."""
    n = len(packed)
    rows = np.empty(n, np.int32)
    starts = np.empty(n, np.bool_)
    unsettled = np.zeros(n, np.bool_)
    run, mixed = 0, False
    for at in range(n + 1):
        if at < n:
            rows[at] = packed[at] & ((1 << row_bits) - 1)
            starts[at] = at == 0 or packed[at] >> row_bits != packed[at - 1] >> row_bits
        if at == n or starts[at]:
            if mixed:
                unsettled[run:at].fill(True)
            run, mixed = at, False
        elif not mixed:
            mixed = _differ(table, rows[run], rows[at])
    return rows, starts, unsettled


@kernel
def spread_ranks(rows: Ints, starts: Bools, coordinates: Ints) -> None:
    """Give equal values their middle rank, stretched over 0..TOP so that every column's top bit halves it."""
    n = len(rows)
    stretch = TOP // max(n, 1)
    run = 0
    for at in range(1, n + 1):
        if at == n or starts[at]:
            for member in range(run, at):
                coordinates[rows[member]] = (run + at) // 2 * stretch
            run = at


@kernel
def number_points(rows: Ints, starts: Bools) -> Ints:
    point_of_row = np.empty(len(rows), np.int32)
    point = -1
    for at in range(len(rows)):
        point += starts[at]
        point_of_row[rows[at]] = point
    return point_of_row


@kernel
def gather_rows(columns: Ints, rows: Ints, table: Ints) -> None:
    """Column by column, so that the scattered reads stay within one column's memory."""
    for dim in range(len(columns)):
        for at in range(len(rows)):
            table[at, dim] = columns[dim, rows[at]]
