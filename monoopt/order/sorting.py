"""From columns of numbers to distinct points in Morton order.

NumPy sorts plain integers several times faster than it argsorts. So a key's leading bits and the row number
are packed into one word, and only rows whose leading bits tie are compared in full.
"""

import numpy as np

from monoopt.arrays import Bools, Ints
from monoopt.compiling.interpreting import in_numpy
from monoopt.compiling.jit import kernel, step
from monoopt.order.tree import TOP

_CHUNK = 1024  # rows whose keys stay in the first-level cache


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
