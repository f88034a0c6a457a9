"""Elementwise primitives. Their builders broadcast their operands and accept literals."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error, counted
from ...compiler.ir import Attrs, Op, Operand, Value
from ...compiler.types import TensorType
from ..builder import as_value, current, same_dtype
from ..registry import PRIMITIVES, MlirForm, Primitive
from ..shapes import broadcast_shapes
from ..traits import (
    BIT_LEVEL,
    CHEAP,
    ELEMENTWISE,
    LINEAR,
    LINEAR_IN_FIRST,
    LINEAR_IN_SECOND,
    ROUNDS,
    ZERO,
    Trait,
    declare,
)
from .definition import attrs_to_mlir, mlir_attributes, primitive
from .layout import broadcast_to

# Kinds of dtype, as NumPy names them: bool, signed, unsigned, float and complex.
_ANY, _NUMBER, _INEXACT, _FLOAT, _INTEGER, _BITS = "biufc", "iufc", "fc", "f", "iu", "biu"


def _broadcast_together(values: Sequence[Value]) -> list[Value]:
    shape = broadcast_shapes(*(value.shape for value in values))
    return [value if value.shape == shape else broadcast_to(value, shape) for value in values]


def _aligned(operands: Sequence[Operand], kinds: str) -> list[Value]:
    values = same_dtype(operands)
    dtype = values[0].dtype
    if any(value.dtype != dtype for value in values):
        raise Error(f"needs one dtype, not {' and '.join(str(value.type) for value in values)}")
    if ("f" if dtypes.is_float(dtype) else dtype.kind) not in kinds:
        raise Error(f"does not take {dtypes.name_of(dtype)}")
    return _broadcast_together(values)


def _define(
    name: str,
    arity: int,
    kinds: str,
    evaluate: Callable[..., Any] | None = None,
    result_dtype: Callable[[DType], DType] | None = None,
    traits: Sequence[Trait] = (),
) -> Callable[..., Value]:
    def build(*operands: Operand) -> Value:
        values = _aligned(operands, kinds)
        type = values[0].type
        if result_dtype is not None:
            type = TensorType(result_dtype(type.dtype), type.shape)
        return current().append(name, values, {}, [type])[0]

    def build_flat(operands: Sequence[Value], attrs: Attrs) -> Sequence[Value]:
        if len(operands) != arity or attrs:
            raise Error(f"takes {counted(arity, 'operand')} and no attributes")
        return [build(*operands)]

    PRIMITIVES.add(name, Primitive(build_flat, evaluate, attrs_to_mlir))
    declare(name, [ELEMENTWISE, *traits])
    return build


def _divide(x: Array, y: Array) -> Array:
    if not dtypes.is_integer(x.dtype):
        return np.asarray(x / y)
    # Integers round toward zero, and XLA's x / 0 has every bit set.
    return np.where(y == 0, ~np.zeros_like(x), (x - _remainder(x, y)) // y)


def _remainder(x: Array, y: Array) -> Array:
    return np.where(y == 0, x, np.fmod(x, y)) if dtypes.is_integer(x.dtype) else np.fmod(x, y)


def _sign(x: Array) -> Array:
    return np.where(x == 0, x, x / np.abs(x) if dtypes.is_complex(x.dtype) else np.sign(x))


def _shift(shift: Callable[[Array, Array], Array], kind: str) -> Callable[[Array, Array], Array]:
    def evaluate(x: Array, y: Array) -> Array:
        view = f"{kind}{x.dtype.itemsize}"
        return np.asarray(shift(x.view(view), y.view(view))).view(x.dtype)

    return evaluate


def _count_ones(x: Array) -> Array:
    return np.asarray(np.bitwise_count(x.view(f"u{x.dtype.itemsize}")))


def _complex_dtype(part: DType) -> DType:
    if part not in (dtypes.F32, dtypes.F64):
        raise Error(f"does not take {dtypes.name_of(part)}")
    return dtypes.complex_of(part)


def _complex(real: Array, imaginary: Array) -> Array:
    result = real.astype(dtypes.complex_of(real.dtype))
    result.imag = imaginary
    return result


abs = _define("stablehlo.abs", 1, "ifc", np.abs, dtypes.real_part)
cbrt = _define("stablehlo.cbrt", 1, _FLOAT, np.cbrt)
ceil = _define("stablehlo.ceil", 1, _FLOAT, np.ceil, traits=[ROUNDS, ZERO])
cos = _define("stablehlo.cosine", 1, _INEXACT, np.cos)
count_leading_zeros = _define("stablehlo.count_leading_zeros", 1, _INTEGER, traits=[ZERO])
exp = _define("stablehlo.exponential", 1, _INEXACT, np.exp)
expm1 = _define("stablehlo.exponential_minus_one", 1, _INEXACT, np.expm1)
floor = _define("stablehlo.floor", 1, _FLOAT, np.floor, traits=[ROUNDS, ZERO])
imag = _define("stablehlo.imag", 1, _INEXACT, np.imag, dtypes.real_part, traits=[LINEAR])
is_finite = _define(
    "stablehlo.is_finite", 1, _FLOAT, np.isfinite, lambda _: dtypes.BOOL, traits=[ZERO]
)
log = _define("stablehlo.log", 1, _INEXACT, np.log)
log1p = _define("stablehlo.log_plus_one", 1, _INEXACT, np.log1p)
logistic = _define("stablehlo.logistic", 1, _INEXACT, lambda x: 1 / (1 + np.exp(-x)))
negate = _define("stablehlo.negate", 1, _NUMBER, np.negative, traits=[LINEAR, CHEAP])
not_ = _define("stablehlo.not", 1, _BITS, np.invert, traits=[ZERO])
popcnt = _define("stablehlo.popcnt", 1, _INTEGER, _count_ones, traits=[ZERO])
real = _define("stablehlo.real", 1, _INEXACT, np.real, dtypes.real_part, traits=[LINEAR])
round_nearest_afz = _define("stablehlo.round_nearest_afz", 1, _FLOAT, traits=[ROUNDS, ZERO])
round_nearest_even = _define(
    "stablehlo.round_nearest_even", 1, _FLOAT, np.rint, traits=[ROUNDS, ZERO]
)
rsqrt = _define("stablehlo.rsqrt", 1, _INEXACT, lambda x: 1 / np.sqrt(x))
sign = _define("stablehlo.sign", 1, "ifc", _sign)
sin = _define("stablehlo.sine", 1, _INEXACT, np.sin)
sqrt = _define("stablehlo.sqrt", 1, _INEXACT, np.sqrt)
tan = _define("stablehlo.tan", 1, _INEXACT, np.tan)
tanh = _define("stablehlo.tanh", 1, _INEXACT, np.tanh)

add = _define("stablehlo.add", 2, _ANY, np.add, traits=[LINEAR, CHEAP])
and_ = _define("stablehlo.and", 2, _BITS, np.bitwise_and, traits=[ZERO])
atan2 = _define("stablehlo.atan2", 2, _FLOAT, np.arctan2)
complex = _define("stablehlo.complex", 2, _FLOAT, _complex, _complex_dtype, traits=[LINEAR])
divide = _define("stablehlo.divide", 2, _NUMBER, _divide, traits=[LINEAR_IN_FIRST])
maximum = _define("stablehlo.maximum", 2, "biuf", np.maximum, traits=[CHEAP])
minimum = _define("stablehlo.minimum", 2, "biuf", np.minimum, traits=[CHEAP])
multiply = _define(
    "stablehlo.multiply", 2, _ANY, np.multiply, traits=[LINEAR_IN_FIRST, LINEAR_IN_SECOND, CHEAP]
)
or_ = _define("stablehlo.or", 2, _BITS, np.bitwise_or, traits=[ZERO])
remainder = _define("stablehlo.remainder", 2, "iuf", _remainder, traits=[ROUNDS])
shift_left = _define("stablehlo.shift_left", 2, _INTEGER, _shift(np.left_shift, "u"), traits=[ZERO])
shift_right_arithmetic = _define(
    "stablehlo.shift_right_arithmetic", 2, _INTEGER, _shift(np.right_shift, "i"), traits=[ZERO]
)
shift_right_logical = _define(
    "stablehlo.shift_right_logical", 2, _INTEGER, _shift(np.right_shift, "u"), traits=[ZERO]
)
subtract = _define("stablehlo.subtract", 2, _NUMBER, np.subtract, traits=[LINEAR, CHEAP])
xor = _define("stablehlo.xor", 2, _BITS, np.bitwise_xor, traits=[ZERO])


def _power(x: Array, y: Array) -> Array:
    if not dtypes.is_integer(x.dtype):
        return np.asarray(np.power(x, y))
    # A negative power of an integer is 0, unless the base is 1 or -1.
    return np.where((y < 0) & (np.abs(x) != 1), 0, np.power(x, np.where(y < 0, y & 1, y)))


power = _define("stablehlo.power", 2, _NUMBER, _power)

acos = _define("chlo.acos", 1, _INEXACT, np.arccos)
acosh = _define("chlo.acosh", 1, _INEXACT, np.arccosh)
asin = _define("chlo.asin", 1, _INEXACT, np.arcsin)
asinh = _define("chlo.asinh", 1, _INEXACT, np.arcsinh)
atan = _define("chlo.atan", 1, _INEXACT, np.arctan)
atanh = _define("chlo.atanh", 1, _INEXACT, np.arctanh)
cosh = _define("chlo.cosh", 1, _INEXACT, np.cosh)
sinh = _define("chlo.sinh", 1, _INEXACT, np.sinh)
erf = _define("chlo.erf", 1, _FLOAT)
erf_inv = _define("chlo.erf_inv", 1, _FLOAT)
erfc = _define("chlo.erfc", 1, _FLOAT)
next_after = _define("chlo.next_after", 2, _FLOAT, traits=[BIT_LEVEL])

_COMPARISONS = {
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


def _compare_to_mlir(op: Op) -> MlirForm:
    direction = f"#stablehlo<comparison_direction {op.attrs['direction']}>"
    return MlirForm(mlir_attributes(comparison_direction=direction))


@primitive(
    "stablehlo.compare",
    lambda x, y, direction: _COMPARISONS[direction](x, y),
    _compare_to_mlir,
    traits=[ELEMENTWISE, CHEAP, ZERO],
)
def _compare(x: Value, y: Value, direction: str) -> TensorType:
    directions = ("EQ", "NE") if dtypes.is_complex(x.dtype) else _COMPARISONS
    if x.type != y.type or direction not in directions:
        raise Error(f"cannot compare {x.type} and {y.type} in direction {direction!r}")
    return TensorType(dtypes.BOOL, x.shape)


def compare(direction: str, x: Operand, y: Operand) -> Value:
    left, right = _aligned([x, y], _ANY if direction in ("EQ", "NE") else "biuf")
    return _compare(left, right, direction)


equal = functools.partial(compare, "EQ")
not_equal = functools.partial(compare, "NE")
less = functools.partial(compare, "LT")
less_equal = functools.partial(compare, "LE")
greater = functools.partial(compare, "GT")
greater_equal = functools.partial(compare, "GE")


@primitive("stablehlo.select", np.where, traits=[ELEMENTWISE, LINEAR, CHEAP])
def _select(condition: Value, on_true: Value, on_false: Value) -> TensorType:
    if on_true.type != on_false.type or condition.type != (dtypes.BOOL, on_true.shape):
        raise Error(f"cannot choose between {on_true.type} and {on_false.type} by {condition.type}")
    return on_true.type


def select(condition: Operand, on_true: Operand, on_false: Operand) -> Value:
    choices = same_dtype([on_true, on_false])
    return _select(*_broadcast_together([as_value(condition, dtypes.BOOL), *choices]))


def _convert_array(x: Array, dtype: DType) -> Array:
    if dtypes.is_complex(x.dtype) and not dtypes.is_complex(dtype):
        x = x.real
    if not (dtypes.is_float(x.dtype) and dtypes.is_integer(dtype)):
        return x.astype(dtype)
    # As XLA does: NaN becomes 0, and what is out of range saturates.
    wide, limits = np.nan_to_num(x.astype(dtypes.F64)), np.iinfo(dtype)
    inside = np.clip(wide, limits.min, np.nextafter(limits.max + 1.0, 0)).astype(dtype)
    return np.asarray(np.where(wide >= limits.max, np.asarray(limits.max, dtype), inside))


@primitive("stablehlo.convert", _convert_array, traits=[ELEMENTWISE, LINEAR, CHEAP])
def convert(x: Value, dtype: DType) -> TensorType:
    """Converts to the dtype. Unlike `cast`, it adds an op even if the dtype stays the same."""
    return TensorType(dtype, x.shape)


def _bitcast_array(x: Array, dtype: DType) -> Array:
    bits = np.ascontiguousarray(x).reshape(-1).view(dtype)
    return bits.reshape(_bitcast_shape(x.shape, x.dtype, dtype))


def _bitcast_shape(shape: tuple[int, ...], source: DType, target: DType) -> tuple[int, ...]:
    if source.itemsize > target.itemsize:
        return (*shape, source.itemsize // target.itemsize)
    if source.itemsize == target.itemsize:
        return shape
    if shape[-1:] != (ratio := target.itemsize // source.itemsize,):
        raise Error(f"needs a last axis of size {ratio} to make {dtypes.name_of(target)}")
    return shape[:-1]


@primitive("stablehlo.bitcast_convert", _bitcast_array, traits=[BIT_LEVEL, ZERO])
def bitcast(x: Value, dtype: DType) -> TensorType | Value:
    """Reinterprets the bits. A narrower dtype adds a last axis, and a wider one removes it."""
    if x.dtype.kind != dtype.kind and {x.dtype.kind, dtype.kind} & set("bc"):
        raise Error(f"cannot read the bits of {x.type} as {dtypes.name_of(dtype)}")
    return x if dtype == x.dtype else TensorType(dtype, _bitcast_shape(x.shape, x.dtype, dtype))


def cast(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else convert(x, dtype)


def widen(x: Value) -> Value:
    """`x` in the dtype that its sums are kept in."""
    return cast(x, dtypes.accumulator(x.dtype))


def widen_indices(indices: Value) -> Value:
    return cast(indices, dtypes.for_indexing(indices.dtype))


def clamp(x: Operand, low: Operand, high: Operand) -> Value:
    return minimum(maximum(x, low), high)


def is_nan(x: Value) -> Value:
    return not_equal(x, x)
