"""Vector instructions on the 16 lanes of a tree block. LLVM lowers them to whatever the processor has."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16

_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(_INT32, LANES)


def _address(context: Any, builder: Any, array_type: Any, value: Any, indices: list[Any]) -> Any:
    array = context.make_array(array_type)(context, builder, value)
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)


def _load_lanes(context: Any, builder: Any, array_type: Any, value: Any, indices: list[Any]) -> Any:
    """Indices that are left out are 0."""
    indices = indices + [context.get_constant(types.intp, 0)] * (array_type.ndim - len(indices))
    address = _address(context, builder, array_type, value, indices)
    vector = ir.VectorType(ir.IntType(array_type.dtype.bitwidth), LANES)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4, typ=vector)


def _call(builder: Any, name: str, vector: Any, returns: Any) -> Any:
    signature, name = ir.FunctionType(returns, [vector.type]), f"{name}.v{LANES}{vector.type.element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [vector])


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), scalar, ir.Constant(_INT32, 0))
    return builder.shuffle_vector(first, first, ir.Constant(_VECTOR, None))


@intrinsic
def lanes_above(typing_context: Any, boxes: Any, block: Any, points: Any, row: Any) -> Any:
    """One bit for each lane of ``boxes[block]`` that is at least ``points[row]`` in every dimension."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        boxes_value, block_value, points_value, row_value = arguments
        shape = context.make_array(boxes)(context, builder, boxes_value).shape
        # Coordinates are small enough not to overflow, so one sign bit collects all the comparisons.
        signs = cgutils.alloca_once(builder, _VECTOR)
        builder.store(ir.Constant(_VECTOR, None), signs)
        with cgutils.for_range(builder, builder.extract_value(shape, 1)) as loop:
            lanes = _load_lanes(context, builder, boxes, boxes_value, [block_value, loop.index])
            least = builder.load(_address(context, builder, points, points_value, [row_value, loop.index]))
            margin = builder.sub(lanes, _broadcast(builder, least))
            builder.store(builder.or_(builder.load(signs), margin), signs)
        return _as_bits(builder, builder.icmp_signed(">=", builder.load(signs), ir.Constant(_VECTOR, None)))

    return types.int64(boxes, types.intp, points, types.intp), generate


@intrinsic
def lanes_below(typing_context: Any, values: Any, line: Any, start: Any, limit: Any) -> Any:
    """One bit for each of the 16 entries from ``values[line, start]`` on that is below the limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _load_lanes(context, builder, values, arguments[0], list(arguments[1:3]))
        return _as_bits(builder, builder.icmp_signed("<", lanes, _broadcast(builder, arguments[3])))

    return types.int64(values, types.intp, types.intp, types.int32), generate


@intrinsic
def greatest_lane(typing_context: Any, boxes: Any, block: Any, dim: Any) -> Any:
    """The maximum of ``boxes[block, dim]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _load_lanes(context, builder, boxes, arguments[0], list(arguments[1:]))
        return _call(builder, "llvm.vector.reduce.smax", lanes, _INT32)

    return types.int32(boxes, types.intp, types.intp), generate


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def bit_count(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@intrinsic
def count_common(typing_context: Any, tables: Any, lines: Any, entries: Any, count: Any, mask: Any) -> Any:
    """The bits that 16 words of ``mask`` share with ``tables[lines[i], entries[i]]`` for all i < count."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = _load_lanes(context, builder, mask, arguments[4], [])
        common = cgutils.alloca_once_value(builder, words)
        with cgutils.for_range(builder, arguments[3]) as loop:
            at = [
                builder.load(_address(context, builder, kind, value, [loop.index]))
                for kind, value in zip((lines, entries), arguments[1:3], strict=True)
            ]
            words = _load_lanes(context, builder, tables, arguments[0], at)
            builder.store(builder.and_(builder.load(common), words), common)
        counts = _call(builder, "llvm.ctpop", builder.load(common), words.type)
        return _call(builder, "llvm.vector.reduce.add", counts, counts.type.element)

    return types.int64(tables, lines, entries, types.intp, mask), generate


_BITS = 1 << np.arange(LANES)

# The same operations, for kernels that are being interpreted.
IN_NUMPY: dict[str, Any] = {
    "lanes_above": lambda boxes, block, points, row: (
        np.logical_and.reduce(boxes[block] >= points[row, : boxes.shape[1], None]) @ _BITS
    ),
    "greatest_lane": lambda boxes, block, dim: max(boxes[block, dim].tolist()),
    "lowest_bit": lambda bits: np.int64((int(bits) & -int(bits)).bit_length() - 1),
    "bit_count": lambda bits: np.int64((int(bits) % 2**64).bit_count()),
}
