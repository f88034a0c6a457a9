"""Reads products, sums and transposes, however they are spelled, as one Einsum of many factors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...compiler.types import Shape
from ...lowering import hlo, traits
from ...lowering.builder import current
from ...lowering.folding import flattened, known, static_ints
from ...lowering.legalizations.einsum import parse_equation
from ...lowering.shapes import axes_in, other_axes
from .region import Region

Indices: TypeAlias = Sequence[Hashable]  # One for each axis.

_MOST_OPS = 64  # In one product. What lies beyond is a factor like any other.


class Term(NamedTuple):
    """An operand of an `Equation`."""

    value: Value
    indices: Indices
    is_conjugated: bool = False
    is_divisor: bool = False


class Equation(NamedTuple):
    """An op as a product of terms, summed over the indices that its output lacks."""

    terms: Sequence[Term]
    output: Indices
    build: Callable[..., Value] | None = None  # From the terms, if they are not its first operands.


def _trailing(value: Value) -> Indices:
    """Numbers the axes from the last, which lines them up as broadcasting does."""
    return range(-value.rank, 0)


def long_axes(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size != 1]


def _elementwise(op: Op) -> Equation:
    return Equation([Term(x, _trailing(x)) for x in op.operands], _trailing(op.result))


def _quotient(op: Op) -> Equation:
    (x, y), output, _ = _elementwise(op)
    return Equation([x, y._replace(is_divisor=True)], output)


def _cast(op: Op) -> Equation | None:
    (x,) = op.operands
    drops_a_part = dtypes.is_complex(x.dtype) and not dtypes.is_complex(op.result.dtype)
    return _elementwise(op) if dtypes.is_inexact(x.dtype) and not drops_a_part else None


def _conjugate(op: Op) -> Equation:
    """Describes Conj, and ConjugateTranspose with its permutation."""
    x = op.operands[0]
    order = static_ints(op.operands[1]) if op.operands[1:] else range(x.rank)
    return Equation([Term(x, range(x.rank), True)], [axis % x.rank for axis in order])


def _square(op: Op) -> Equation:
    x = op.operands[0]
    return Equation([Term(x, _trailing(x))] * 2, _trailing(x), hlo.multiply)


def _l2_loss(op: Op) -> Equation:
    def build(x: Value, y: Value) -> Value:
        return hlo.multiply(hlo.reduce_sum(hlo.multiply(x, y), range(x.rank)), 0.5)

    return Equation(_square(op).terms, (), build)


def _sum(op: Op) -> Equation | None:
    x = op.operands[0]
    if op.attrs.get("body", "add") != "add":
        return None
    axes = axes_in(op.attrs.get("dimensions") or static_ints(op.operands[1]), x.rank)
    output = range(x.rank) if op.attrs.get("keep_dims") else other_axes(axes, x.rank)
    return Equation([Term(x, range(x.rank))], output)


def _matmul(op: Op) -> Equation:
    is_batched = op.name != "MatMul"
    flags = ("adj_x", "adj_y") if is_batched else ("transpose_a", "transpose_b")
    terms = []
    for x, letters, flag in zip(op.operands, ("ij", "jk"), flags, strict=True):
        indices = (*_trailing(x)[:-2], *(letters[::-1] if op.attrs[flag] else letters))
        terms.append(Term(x, indices, is_batched and op.attrs[flag]))
    return Equation(terms, (*_trailing(op.result)[:-2], *"ik"))


def _einsum(op: Op) -> Equation:
    operands, output, _ = parse_equation(op.attrs["equation"], op.operands)
    return Equation([Term(*operand) for operand in operands], output)


def _dot_general(op: Op) -> Equation:
    terms, free = [], []
    for x, side in zip(op.operands, ("lhs", "rhs"), strict=True):
        shared = (*op.attrs[f"{side}_batch"], *op.attrs[f"{side}_contracting"])
        indices = [shared.index(axis) if axis in shared else (side, axis) for axis in range(x.rank)]
        terms.append(Term(x, indices))
        free += [indices[axis] for axis in other_axes(shared, x.rank)]
    return Equation(terms, [*range(len(op.attrs["lhs_batch"])), *free])


def _diagonal_matrix(op: Op) -> Equation | None:
    x, *options = op.operands
    if op.result.shape != (*x.shape, *x.shape[-1:]) or x.rank == 0:
        return None
    for option in options[:1] + options[3:]:  # Which diagonal it is, and what lies around it.
        if (given := known(option)) is None or given.any():
            return None
    return Equation([Term(x, range(x.rank))], [*range(x.rank), x.rank - 1])


def rearrangement(op: Op) -> Equation | None:
    """Describes an op that only transposes, broadcasts, or adds and drops axes of size 1."""
    steps = [op] if op.expansion is None else flattened(op.expansion).ops
    if not op.operands or len(op.results) != 1 or op.result.dtype != op.operands[0].dtype:
        return None
    if op.expansion is not None:
        function = flattened(op.expansion)
        chain = [function.params[0], *(step.result for step in steps)]
        if [*(step.operands[:1] for step in steps), function.results] != [(x,) for x in chain]:
            return None
    x = op.operands[0]
    indices: Indices = range(x.rank)
    for step in steps:
        if step.name not in traits.REARRANGES or (sources := _source_axes(step)) is None:
            return None
        axes = range(step.result.rank)
        indices = [indices[sources[axis]] if axis in sources else (step, axis) for axis in axes]
    return Equation([Term(x, range(x.rank))], indices)


def _source_axes(step: Op) -> Mapping[int, int] | None:
    """Maps each axis of a primitive's result to the axis of the operand that it holds, if any."""
    old, new = step.operands[0].shape, step.result.shape
    if step.name == "stablehlo.transpose":
        return dict(enumerate(step.attrs["permutation"]))
    if step.name == "stablehlo.broadcast_in_dim":
        return {step.attrs["broadcast_dimensions"][axis]: axis for axis in long_axes(old)}
    if [size for size in old if size != 1] != [size for size in new if size != 1]:
        return None
    return dict(zip(long_axes(new), long_axes(old), strict=True))


CASTS = ("Cast", "stablehlo.convert")
DIAGONAL_MATRICES = ("MatrixDiag", "BatchMatrixDiag", "MatrixDiagV2", "MatrixDiagV3", "Diag")
_DESCRIPTIONS: dict[str, Callable[[Op], Equation | None]] = {
    **dict.fromkeys(("Mul", "Neg", "stablehlo.multiply", "stablehlo.negate"), _elementwise),
    **dict.fromkeys(("Div", "RealDiv", "stablehlo.divide"), _quotient),
    **dict.fromkeys(CASTS, _cast),
    **dict.fromkeys(("Conj", "ConjugateTranspose"), _conjugate),
    **dict.fromkeys(("Sum", "Mean", "stablehlo.reduce"), _sum),
    **dict.fromkeys(("MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), _matmul),
    **dict.fromkeys(DIAGONAL_MATRICES, _diagonal_matrix),
    "Square": _square,
    "L2Loss": _l2_loss,
    "Einsum": _einsum,
    "stablehlo.dot_general": _dot_general,
}


def equation_of(op: Op, region: Region) -> Equation | None:
    if not region.may_replace(op) or not dtypes.is_inexact(op.result.dtype):
        return None
    return _square(op) if region.is_power(op, 2) else _DESCRIPTIONS.get(op.name, rearrangement)(op)


@dataclass(eq=False)
class Factor:
    """One use of a value in a product. It has an index for each axis whose size is not 1."""

    value: Value
    indices: tuple[Hashable, ...]
    is_conjugated: bool = False
    is_divisor: bool = False
    parts: Sequence[Factor] = ()  # If it is a product itself.
    build: Callable[..., Value] | None = None  # From its parts.

    def rebuilt(self, replacements: Mapping[Factor, Value]) -> Value:
        """Builds the value again, with other values of the same types for some factors."""
        values = [part.rebuilt(replacements) for part in self.parts]
        if self.build is None or values == [part.value for part in self.parts]:
            return replacements.get(self, self.value)
        return self.build(*values)

    def descendants(self) -> Iterator[Factor]:
        for part in self.parts:
            yield part
            yield from part.descendants()


class Product:
    """The result of an op that has an equation, as a product of the values that lead to it."""

    def __init__(self, op: Op, region: Region, opens: Callable[[Op], bool]) -> None:
        """`opens` tells which ops to read as products too."""
        self._region, self._opens = region, opens
        self._merged: dict[Hashable, Hashable] = {}  # A diagonal matrix makes two indices one.
        self.ops: list[Op] = []
        self.root = Factor(op.result, tuple(long_axes(op.result.shape)))
        self._open(self.root, op)
        for factor in (self.root, *self.root.descendants()):
            factor.indices = tuple(map(self._representative, factor.indices))
        self.factors = [factor for factor in self.root.descendants() if not factor.parts]

    def _representative(self, index: Hashable) -> Hashable:
        while index in self._merged:
            index = self._merged[index]
        return index

    def _open(self, factor: Factor, op: Op) -> None:
        equation = equation_of(op, self._region)
        if equation is None or (factor.is_divisor and rearrangement(op) is None):
            return
        self.ops.append(op)
        outer: dict[Hashable, Hashable] = {}
        for axis, index in zip(long_axes(op.result.shape), factor.indices, strict=True):
            first = self._representative(outer.setdefault(equation.output[axis], index))
            if first != (second := self._representative(index)):
                self._merged[second] = first
        factor.build = equation.build or functools.partial(with_operands, op)
        factor.parts = [
            Factor(
                value,
                tuple(outer.setdefault(indices[axis], object()) for axis in long_axes(value.shape)),
                is_conjugated != factor.is_conjugated,
                is_divisor or factor.is_divisor,
            )
            for value, indices, is_conjugated, is_divisor in equation.terms
        ]
        for part in factor.parts:
            source = part.value.op
            may_open = source is not None and self._region.may_bypass(source)
            if (
                source is not None
                and may_open
                and len(self.ops) < _MOST_OPS
                and self._opens(source)
            ):
                self._open(part, source)


def with_operands(op: Op, *first: Value) -> Value:
    """Builds the op again with other first operands."""
    return current().copy(op, [*first, *op.operands[len(first) :]])[0]
