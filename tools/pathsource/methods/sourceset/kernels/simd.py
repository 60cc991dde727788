"""A numba SIMD vector type with one lane for each of 32 resamples.

numba's auto-vectorised loops keep such a row in memory and check for aliasing at every step. With this type
the values stay in registers, and LLVM selects the vector instructions of the host CPU.
"""

import math
import operator
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def allocate_aligned(
    shape: tuple[int, ...], precision: type, allocator: Callable[..., Any] = np.zeros
) -> np.ndarray:
    """Allocate an array of `shape` that is aligned to a 64-byte cache line."""
    buffer: np.ndarray = allocator(math.prod(shape) + 16, precision)
    start = -buffer.__array_interface__["data"][0] % 64 // buffer.itemsize
    return buffer[start : start + len(buffer) - 16].reshape(shape)


def allocate_workspace(lengths: Sequence[int], precision: type) -> list[np.ndarray]:
    """Allocate one aligned, zeroed array of `length * LANES` elements for each of `lengths`."""
    buffer = allocate_aligned((sum(lengths) * LANES,), precision)
    return [buffer[start * LANES : stop * LANES] for start, stop in pairwise([0, *accumulate(lengths)])]


def _get_vector_pointer(context: Any, builder: Any, argument_types: Any, values: Any) -> Any:
    data = context.make_array(argument_types[0])(context, builder, values[0]).data
    start = builder.gep(data, [context.cast(builder, values[1], argument_types[1], types.intp)])
    return builder.bitcast(start, context.get_value_type(Lanes(argument_types[0].dtype)).as_pointer())


@intrinsic
def load_lanes(_: Any, array: Any, start: Any) -> Any:
    """Load `array.flat[start : start + LANES]` from a contiguous array, without a bounds check."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, signature.args, values), align=4)

    return Lanes(array.dtype)(array, start), generate_code


@intrinsic
def store_lanes(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Store `lanes` in `array.flat[start : start + LANES]`, without a bounds check."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _get_vector_pointer(context, builder, signature.args, values), align=4)

    return types.none(array, start, Lanes(array.dtype)), generate_code


@intrinsic
def broadcast_element(_: Any, array: Any, index: Any) -> Any:
    """Broadcast `array.flat[index]` to every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _get_vector_pointer(context, builder, signature.args, values)
        vector = address.type.pointee
        number = builder.load(builder.bitcast(address, vector.element.as_pointer()))
        first = builder.insert_element(vector(None), number, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return Lanes(array.dtype)(array, index), generate_code


@intrinsic
def broadcast_constant(_: Any, array: Any, number: Any) -> Any:
    """Broadcast the integer literal `number` to every lane, at the precision of `array`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.get_value_type(signature.return_type)(float(number.literal_value))

    return (
        (Lanes(array.dtype)(array, number), generate_code)
        if isinstance(number, types.IntegerLiteral)
        else None
    )


@intrinsic
def transpose_block(_: Any, source: Any, start: Any, target: Any, target_start: Any) -> Any:
    """Copy an 8 × 8 block, transposed, between arrays whose rows are LANES long."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def get_row_pointers(arguments: slice) -> list[Any]:
            first = _get_vector_pointer(context, builder, signature.args[arguments], values[arguments])
            pointer_type = ir.VectorType(first.type.pointee.element, 8).as_pointer()
            return [builder.bitcast(builder.gep(first, [_INDEX(row)]), pointer_type) for row in range(8)]

        def shuffle_pair(a: Any, b: Any, indices: list[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, 8)(indices))

        block = [builder.load(row, align=4) for row in get_row_pointers(slice(0, 2))]
        for bit in 1, 2, 4:  # swap this bit between row and column
            block = [
                shuffle_pair(
                    block[r & ~bit],
                    block[r | bit],
                    [8 * bool(c & bit) + (c & ~bit | r & bit) for c in range(8)],
                )
                for r in range(8)
            ]
        for vector, row in zip(block, get_row_pointers(slice(2, 4)), strict=True):
            builder.store(vector, row, align=4)

    return types.none(source, start, target, target_start), generate_code


@intrinsic
def clamp_positive(_: Any, lanes: Any) -> Any:
    """Clamp each lane to at least the machine epsilon."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        epsilon = values[0].type(float(np.finfo(lanes.dtype.name).eps))
        return builder.select(builder.fcmp_ordered(">", values[0], epsilon), values[0], epsilon)

    return lanes(lanes), generate_code


@intrinsic
def compute_log(_: Any, lanes: Any) -> Any:
    """Compute log x = e log 2 + 2 artanh s for positive x = m 2^e, where s = (m - 1) / (m + 1)."""
    precision = np.finfo(lanes.dtype.name)

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real = values[0].type
        integer = ir.VectorType(ir.IntType(precision.bits), LANES)
        bits = builder.bitcast(values[0], integer)
        shift = integer(precision.nmant)
        min_mantissa_bits = np.array(math.sqrt(0.5), precision.dtype).view(f"i{precision.bits // 8}")
        exponent = builder.ashr(builder.sub(bits, integer(int(min_mantissa_bits))), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), real)
        s = builder.fdiv(builder.fsub(mantissa, real(1.0)), builder.fadd(mantissa, real(1.0)))
        square = builder.fmul(s, s)
        series = real(0.0)
        for power in range(precision.nmant // 5 * 2 - 1, 0, -2):  # each term gains five bits
            series = _multiply_add(builder, series, square, real(2 / power))
        exponent = builder.sitofp(builder.trunc(exponent, ir.VectorType(_INDEX, LANES)), real)
        return _multiply_add(builder, exponent, real(math.log(2)), builder.fmul(series, s))

    return lanes(lanes), generate_code


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _register_operator(symbol: Callable[..., Any], instruction: str) -> None:
    @type_callable(symbol)
    def infer_type(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(symbol, Lanes, Lanes)
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _register_operator(getattr(operator, _name), _instruction)
    _register_operator(getattr(operator, f"i{_name}"), _instruction)
