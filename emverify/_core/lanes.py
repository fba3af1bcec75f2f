"""What kernels do with vectors. A kernel reads like code for one row, and runs on a tile of `WIDTH` rows.

Each function's Python body says what it means, and runs when a kernel is not compiled.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

from emverify._core.numerics import CACHE_LINE, Array, aligned_zeros
from emverify._core.vectors import (
    DOUBLE,
    FUSE,
    INT32,
    INT64,
    SHORT,
    WIDTH,
    Vector,
    broadcast,
    constant,
    elementwise,
    pick,
    primitive,
)

UNDERFLOW, OVERFLOW = -700.0, 709.0  # arguments of exp, just inside the range of normal doubles
# The first part has so few bits that its product with an exponent is exact.
LOG2_HIGH, LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def _row(array: Array, index: tuple[Any, ...], width: int) -> Array:
    """A run along the last axis, from its start or, if `index` has an entry for that axis, from there."""
    return array[index] if len(index) < array.ndim else array[index[:-1]][index[-1] : index[-1] + width]


def _address(context: Any, builder: Any, kinds: Any, values: Any, width: int) -> Any:
    """The address of `_row(array, index, width)`, for values = (array, *index)."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, v, kind, types.intp) for v, kind in zip(values[1:], kinds[1:], strict=True)
    ]
    first = cgutils.get_item_pointer(context, builder, kinds[0], array, [*index, INT64(0)][: kinds[0].ndim])
    return builder.bitcast(first, ir.VectorType(DOUBLE, width).as_pointer())


def _is_row(array: Any, *index: Any) -> bool:
    return bool(array.layout == "C" and array.dtype == types.float64 and array.ndim - len(index) in (0, 1))


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(
        _address(context, builder, signature.args, args, signature.return_type.width), align=8
    )


@primitive(lambda *row: Vector(WIDTH) if _is_row(*row) else None, _load)
def load(array: Array, *index: Any) -> Array:
    """A row of length `WIDTH`."""
    return _row(array, index, WIDTH).copy()


@primitive(lambda *row: Vector(SHORT) if _is_row(*row) else None, _load)
def load_short(array: Array, *index: Any) -> Array:
    """A row of length `SHORT`."""
    return _row(array, index, SHORT).copy()


def _entry(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(
        builder.bitcast(_address(context, builder, signature.args, args, 1), DOUBLE.as_pointer())
    )


@primitive(lambda *row: types.float64 if _is_row(*row) else None, _entry)
def entry(array: Array, *index: Any) -> float:
    """`array[index]`, without the test for a negative index that would double an inner loop."""
    return array[index]


def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[1:], args[1:], signature.args[0].width)
    builder.store(args[0], address, align=8)
    return context.get_dummy_value()


@primitive(lambda value, *row: types.none if _is_row(*row) else None, _store)
def store(value: Array, array: Array, *index: Any) -> None:
    _row(array, index, len(value))[:] = value


def _add_products(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    a, b = (broadcast(context, builder, args[i], signature.args[i], WIDTH) for i in (0, 1))
    address = _address(context, builder, signature.args[2:], args[2:], SHORT)
    parts = [[pick(builder, v, range(at, at + SHORT)) for v in (a, b)] for at in range(0, WIDTH, SHORT)]
    chains = [builder.load(address, align=8), builder.fmul(*parts[0])]  # two, to halve the wait
    for i, part in enumerate(parts[1:]):
        chains[i % 2] = builder.fadd(chains[i % 2], builder.fmul(*part, flags=FUSE), flags=FUSE)
    builder.store(builder.fadd(*chains), address, align=8)
    return context.get_dummy_value()


@primitive(lambda a, b, *row: types.none if _is_row(*row) else None, _add_products)
def add_products(a: Array, b: Array | float, sums: Array, *index: Any) -> None:
    """Add a·b to a row of `SHORT` partial sums. Finishing the sum would cost more than the product."""
    sums[index] += (a * b).reshape(-1, SHORT).sum(axis=0)


def _total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = args[0]
    while (half := value.type.count // 2) > 0:
        value = builder.fadd(pick(builder, value, range(half)), pick(builder, value, range(half, 2 * half)))
    return builder.extract_element(value, INT32(0))


@primitive(lambda value: types.float64, _total)
def total(value: Array) -> float:
    return value.sum()


def _largest(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = args[0]
    while (half := value.type.count // 2) > 0:
        low, high = pick(builder, value, range(half)), pick(builder, value, range(half, 2 * half))
        value = _if_less(builder, low, high, high, low)
    return builder.extract_element(value, INT32(0))


@primitive(lambda value: types.float64, _largest)
def largest(value: Array) -> float:
    return value.max()


def _take_total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args, args, SHORT)
    value = builder.load(address, align=8)
    builder.store(constant(value, 0), address, align=8)
    return _total(context, builder, signature, [value])


@primitive(lambda *row: types.float64 if _is_row(*row) else None, _take_total)
def take_total(sums: Array, *index: Any) -> float:
    """Finish a sum that `add_products` made, and clear it for the next."""
    finished = sums[index].sum()
    sums[index] = 0
    return finished


def _repeat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return broadcast(context, builder, args[0], signature.args[0], signature.return_type.width)


@primitive(lambda value: Vector(WIDTH), _repeat)
def repeat(value: float) -> Array:
    return np.full(WIDTH, value)


@primitive(lambda value: Vector(SHORT), _repeat)
def repeat_short(value: float) -> Array:
    return np.full(SHORT, value)


def _zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    shape = [context.cast(builder, v, kind, types.intp) for v, kind in zip(args, signature.args, strict=True)]
    strides = [INT64(8)]
    for length in reversed(shape):
        strides.insert(0, builder.mul(strides[0], length))
    memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], CACHE_LINE)
    data = context.nrt.meminfo_data(builder, memory)
    cgutils.memset(builder, data, strides[0], 0)
    array = context.make_array(signature.return_type)(context, builder)
    populate_array(array, builder.bitcast(data, DOUBLE.as_pointer()), shape, strides[1:], INT64(8), memory)
    return array._getvalue()


@primitive(lambda *shape: types.Array(types.float64, len(shape), "C"), _zeros)
def zeros(*shape: int) -> Array:
    return aligned_zeros(*shape)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@elementwise(_if_less)
def if_less(a: Array | float, b: Array | float, then: Array | float, otherwise: Array | float) -> Array:
    return np.where(np.less(a, b), then, otherwise)


@elementwise(lambda builder, a, b: _if_less(builder, a, b, b, a))
def larger(a: Array, b: Array | float) -> Array:
    return np.where(a < b, b, a)


def _multiply_add(builder: Any, x: Any, factor: Any, term: Any) -> Any:
    return builder.fadd(builder.fmul(x, factor, flags=FUSE), term, flags=FUSE)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    value = constant(x, coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = _multiply_add(builder, value, x, constant(x, coefficient))
    return value


def _exp(builder: Any, x: Any) -> Any:
    rounder = constant(x, 1.5 * 2**52 + 1023)  # adding it leaves the biased exponent in the low bits
    biased = _multiply_add(builder, x, constant(x, 1 / math.log(2)), rounder)
    exponent, rest = builder.fsub(biased, rounder), x
    for part in LOG2_HIGH, LOG2_LOW:
        rest = _multiply_add(builder, exponent, constant(x, -part), rest)
    places = constant(x, 52, INT64)
    power = builder.bitcast(builder.shl(builder.bitcast(biased, places.type), places), x.type)
    value = builder.fmul(_polynomial(builder, rest, [1 / math.factorial(n) for n in range(14)]), power)
    value = _if_less(builder, constant(x, OVERFLOW), x, constant(x, math.inf), value)
    return _if_less(builder, x, constant(x, UNDERFLOW), constant(x, 0), value)


@elementwise(_exp)
def exp(x: Array) -> Array:
    """Zero below `UNDERFLOW`, so that no slow subnormal number comes of it."""
    return np.where(x < UNDERFLOW, 0, np.exp(x))


def _log(builder: Any, x: Any) -> Any:
    places, one = constant(x, 52, INT64), constant(x, 1)
    bits = builder.bitcast(x, places.type)
    exponent = builder.ashr(builder.sub(bits, builder.bitcast(constant(x, 0.5**0.5), places.type)), places)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, places)), x.type)
    ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
    series = _polynomial(builder, builder.fmul(ratio, ratio), [2 / (2 * n + 1) for n in range(11)])
    whole = builder.sitofp(builder.trunc(exponent, ir.VectorType(INT32, x.type.count)), x.type)
    value = _multiply_add(builder, whole, constant(x, math.log(2)), builder.fmul(series, ratio))
    value = _if_less(builder, x, constant(x, math.inf), value, x)
    return _if_less(builder, x, constant(x, float(np.finfo(float).tiny)), constant(x, -math.inf), value)


@elementwise(_log)
def log(x: Array) -> Array:
    """For x >= 0. A subnormal number counts as zero."""
    return np.log(x)
