"""StableHLO's dynamic ops, which the emitter writes where a primitive has symbolic sizes.

They take as tensors what the static ops take as attributes. The arithmetic on sizes is written
once, at the top of the function, from the shapes of its arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array, DType
from ..compiler.errors import Error, located
from ..compiler.ir import Op
from ..compiler.sizes import (
    Factor,
    NeedsSizeError,
    Quotient,
    is_static,
    is_symbolic,
    names_in,
    surely_at_most,
    surely_less,
    terms_of,
)
from ..compiler.types import Ints, TensorType
from .precision import precision_attribute
from .primitives.convolution import convolution_attributes, plan_of
from .primitives.definition import mlir_attributes
from .primitives.indexing import gather_numbers, gather_slice_sizes

_SIZE = TensorType(dtypes.I64, ())


class Named(NamedTuple):
    """A value of the MLIR text."""

    name: str
    type: TensorType


class Writer(Protocol):
    def constant(self, array: Array) -> str: ...

    def write(
        self, name: str, operands: Sequence[Named], type: TensorType, attributes: str = ""
    ) -> Named: ...


def _vector(writer: Writer, scalars: Sequence[Named]) -> Named:
    dtype = scalars[0].type.dtype
    parts = [writer.write("reshape", [scalar], TensorType(dtype, (1,))) for scalar in scalars]
    if len(parts) == 1:
        return parts[0]
    type = TensorType(dtype, (len(parts),))
    return writer.write("concatenate", parts, type, mlir_attributes(dimension=0))


def _converted(writer: Writer, x: Named, dtype: DType) -> Named:
    type = TensorType(dtype, x.type.shape)
    return x if x.type == type else writer.write("convert", [x], type)


class SizeTensors:
    """Writes each size, and each vector of sizes, when it is first asked for."""

    def __init__(self, writer: Writer, arguments: Sequence[Named]) -> None:
        self.writer = writer
        self.arguments = arguments
        self.written: dict[Hashable, Named] = {}

    def _once(self, key: Hashable, write: Callable[[], Named]) -> Named:
        if key not in self.written:
            self.written[key] = write()
        return self.written[key]

    def _constant(self, numbers: int | Ints) -> Named:
        array = np.asarray(numbers, dtypes.I64)
        return Named(self.writer.constant(array), TensorType(array.dtype, array.shape))

    def _apply(self, name: str, *operands: Named) -> Named:
        return self._once((name, operands), lambda: self.writer.write(name, operands, _SIZE))

    def vector(self, sizes: Ints) -> Named:
        if is_static(sizes):
            return self._once(tuple(sizes), lambda: self._constant(sizes))
        return self._once(tuple(sizes), lambda: _vector(self.writer, [*map(self.scalar, sizes)]))

    def scalar(self, size: int) -> Named:
        if not is_symbolic(size):
            return self._once(size, lambda: self._constant(size))
        first, *others = (self._term(*term) for term in terms_of(size).items())
        for term in others:
            first = self._apply("add", first, term)
        return first

    def _term(self, product: Sequence[Factor], coefficient: int) -> Named:
        scale = [] if product and coefficient == 1 else [self.scalar(coefficient)]
        first, *others = [*scale, *map(self._factor, product)]
        for factor in others:
            first = self._apply("multiply", first, factor)
        return first

    def _factor(self, factor: Factor) -> Named:
        if isinstance(factor, str):
            return self._once(factor, lambda: self._read(factor))
        assert isinstance(factor, Quotient), "bounded sizes are gone by now"
        dividend, divisor = map(self.scalar, factor)
        if not (surely_at_most(0, factor.dividend) and surely_less(0, factor.divisor)):
            # StableHLO's division rounds toward zero, so it is given an exact multiple.
            raised = self._apply("add", self._apply("remainder", dividend, divisor), divisor)
            dividend = self._apply("subtract", dividend, self._apply("remainder", raised, divisor))
        return self._apply("divide", dividend, divisor)

    def _read(self, name: str) -> Named:
        for argument in self.arguments:
            for axis, size in enumerate(argument.type.shape):
                if str(size) == name:
                    type, where = TensorType(dtypes.I32, ()), mlir_attributes(dimension=axis)
                    read = self.writer.write("get_dimension_size", [argument], type, where)
                    return _converted(self.writer, read, dtypes.I64)
        raise Error(f"no input has an axis of size {name!r}, so nothing tells that size")


class DynamicOps:
    """Has a method for each primitive that has a dynamic form, under the primitive's name."""

    def __init__(self, writer: Writer, sizes: SizeTensors, precision: str | None) -> None:
        self.writer = writer
        self.sizes = sizes
        self.precision = precision

    def write(self, op: Op, operands: Sequence[Named]) -> Named | None:
        """The result, or None if the op's static form takes these sizes."""
        form = getattr(self, f"_{op.name.partition('.')[2]}", None)
        attrs = list(op.attrs.values())
        if form is None and names_in(attrs):
            raise located(NeedsSizeError(attrs, subject=op.name), op.location)
        is_static_form = not names_in([attrs, *(operand.type.shape for operand in operands)])
        return None if form is None or is_static_form else form(op, *operands)

    def empty(self, type: TensorType) -> Named:
        zero = Named(self.writer.constant(np.zeros((), type.dtype)), TensorType(type.dtype, ()))
        return self._broadcast(zero, type, ())

    def _broadcast(self, x: Named, type: TensorType, axes: Ints) -> Named:
        kept = tuple(axis for axis, size in enumerate(x.type.shape) if size != 1)
        facts = mlir_attributes(broadcast_dimensions=axes, known_nonexpanding_dimensions=kept)
        shape = self.sizes.vector(type.shape)
        return self.writer.write("dynamic_broadcast_in_dim", [x, shape], type, facts)

    def _with_vectors(self, name: str, op: Op, operands: Sequence[Named], *attrs: str) -> Named:
        vectors = [self.sizes.vector(op.attrs[attr]) for attr in attrs]
        return self.writer.write(name, [*operands, *vectors], op.result.type)

    def _sizes(self, op: Op) -> Named:
        sizes = op.attrs["sizes"]
        wide = self.sizes.vector(sizes) if op.result.rank else self.sizes.scalar(sizes)
        return _converted(self.writer, wide, op.result.dtype)

    def _broadcast_in_dim(self, op: Op, x: Named) -> Named:
        return self._broadcast(x, op.result.type, op.attrs["broadcast_dimensions"])

    def _reshape(self, op: Op, x: Named) -> Named:
        return self._with_vectors("dynamic_reshape", op, [x], "shape")

    def _iota(self, op: Op) -> Named:
        axis = mlir_attributes(iota_dimension=op.attrs["iota_dimension"])
        shape = self.sizes.vector(op.result.shape)
        return self.writer.write("dynamic_iota", [shape], op.result.type, axis)

    def _slice(self, op: Op, x: Named) -> Named:
        bounds = ("start_indices", "limit_indices", "strides")
        return self._with_vectors("real_dynamic_slice", op, [x], *bounds)

    def _pad(self, op: Op, x: Named, fill: Named) -> Named | None:
        if is_static([*op.attrs["low"], *op.attrs["high"], *op.attrs["interior"]]):
            return None
        return self._with_vectors("dynamic_pad", op, [x, fill], "low", "high", "interior")

    def _dynamic_slice(self, op: Op, x: Named, *starts: Named) -> Named | None:
        shape = op.result.shape
        if is_static(shape):
            return None
        room = [whole - size for whole, size in zip(x.type.shape, shape, strict=True)]
        lowest, highest = self.sizes.vector([0] * len(shape)), self.sizes.vector(room)
        asked = _converted(self.writer, _vector(self.writer, starts), dtypes.I64)
        first = self.writer.write("clamp", [lowest, asked, highest], asked.type)
        limit = self.writer.write("add", [first, self.sizes.vector(shape)], asked.type)
        strides = self.sizes.vector([1] * len(shape))
        return self.writer.write("real_dynamic_slice", [x, first, limit, strides], op.result.type)

    def _gather(self, op: Op, x: Named, indices: Named) -> Named | None:
        if is_static(slice_sizes := gather_slice_sizes(op)):
            return None
        numbers = mlir_attributes(dimension_numbers=gather_numbers(op))
        operands = [x, indices, self.sizes.vector(slice_sizes)]
        return self.writer.write("dynamic_gather", operands, op.result.type, numbers)

    def _convolution(self, op: Op, x: Named, kernel: Named) -> Named | None:
        window = plan_of(op).window
        amounts = [amount for dim in window for amount in (dim.low, dim.high)]
        if is_static(amounts):
            return None
        pairs = TensorType(dtypes.I64, (len(window), 2))
        padding = self.writer.write("reshape", [self.sizes.vector(amounts)], pairs)
        attributes = convolution_attributes(op) + precision_attribute(op, self.precision)
        return self.writer.write("dynamic_conv", [x, kernel, padding], op.result.type, attributes)
