"""What is known about small integer tensors that are not constant.

The bounds of `x[i:i + 2, 0]` arrive as two vectors that depend on `i`. Writing each element as an
affine function of unknowns shows that the slice has a constant shape all the same.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.ir import Op, Value, needed_ops, values_read
from ..compiler.sizes import surely_at_most
from .folding import flattened, known_sizes
from .registry import PRIMITIVES

_MOST_ELEMENTS = 32
_DEEPEST = 12  # Ops to look through.
_MOVES = ("broadcast_in_dim", "concatenate", "reshape", "slice")
_UNDERSTOOD = frozenset(f"stablehlo.{name}" for name in (*_MOVES, "add", "subtract", "multiply"))


@dataclass(frozen=True)
class Affine:
    """A constant plus multiples of unknowns."""

    offset: int
    terms: Mapping[Hashable, int] = field(default_factory=dict)

    @property
    def constant(self) -> int | None:
        return None if self.terms else self.offset

    def scaled(self, factor: int) -> Affine:
        terms = {unknown: factor * coefficient for unknown, coefficient in self.terms.items()}
        return Affine(factor * self.offset, terms if factor != 0 else {})

    def __add__(self, other: Affine) -> Affine:
        unknowns = {**self.terms, **other.terms}
        sums = {
            unknown: self.terms.get(unknown, 0) + other.terms.get(unknown, 0)
            for unknown in unknowns
        }
        return Affine(self.offset + other.offset, {k: v for k, v in sums.items() if v != 0})

    def __sub__(self, other: Affine) -> Affine:
        return self + other.scaled(-1)

    def __mul__(self, other: Affine) -> Affine:
        if self.terms and other.terms:
            return Affine(0, {frozenset([self.frozen(), other.frozen()]): 1})
        return self.scaled(other.offset) if self.terms else other.scaled(self.offset)

    def frozen(self) -> Hashable:
        return self.offset, frozenset(self.terms.items())


def affine_elements(value: Value) -> list[Affine]:
    """The elements of an integer tensor, in row-major order."""
    return list(_describe(value, _DEEPEST, {}).flat)


def outline(values: Sequence[Value]) -> Hashable:
    """All that `affine_elements` can tell about the values, without naming the unknowns."""
    numbers: dict[Hashable, int] = {}

    def anonymous(element: Affine) -> Hashable:
        terms = element.terms.items()
        return element.offset, *((numbers.setdefault(k, len(numbers)), v) for k, v in terms)

    return tuple(tuple(map(anonymous, affine_elements(x))) for x in values if _is_small_integer(x))


def _is_small_integer(value: Value) -> bool:
    return dtypes.is_integer(value.dtype) and surely_at_most(value.size, _MOST_ELEMENTS)


def _constants(array: Array) -> Array:
    return np.array([Affine(element) for element in array.ravel().tolist()], object).reshape(
        array.shape
    )


def _describe(value: Value, depth: int, seen: dict[Value, Array]) -> Array:
    if value not in seen:
        described = _look_through(value, depth, seen)
        if described is None:
            unknowns = [Affine(0, {(value, index): 1}) for index in range(value.size)]
            described = np.array(unknowns, object).reshape(value.shape)
        seen[value] = described
    return seen[value]


def _look_through(value: Value, depth: int, seen: dict[Value, Array]) -> Array | None:
    if (array := known_sizes(value)) is not None:
        return _constants(array)
    if not _is_small_integer(value):
        return None
    op = value.op
    if op is None:
        return None if value.source is None else _describe(value.source, _DEEPEST, seen)
    steps: Sequence[Op] = [op]
    params, target = op.operands, value
    if op.expansion is not None:
        function = flattened(op.expansion)
        params, target = function.params, function.results[op.results.index(value)]
        steps = needed_ops(function.ops, [target])
    if depth == 0 or not all(map(_is_understood, steps)):
        return None
    read = values_read(steps, [target])
    pairs = zip(params, op.operands, strict=True)
    arrays = {param: _describe(x, depth - 1, seen) for param, x in pairs if param in read}
    for step in steps:
        arrays[step.result] = _evaluate(step, [arrays[operand] for operand in step.operands])
    return arrays[target]


def _is_understood(step: Op) -> bool:
    if not all(map(_is_small_integer, (*step.operands, *step.results))):
        return False
    if step.name == "stablehlo.convert":
        return step.result.dtype in (dtypes.I32, dtypes.I64)
    return step.name == "Const" or step.name in _UNDERSTOOD


def _evaluate(step: Op, operands: Sequence[Array]) -> Array:
    if step.name == "Const":
        return _constants(step.attrs["value"].array)
    if step.name == "stablehlo.convert":
        return operands[0]
    evaluate = PRIMITIVES[step.name].evaluate
    assert evaluate is not None
    return np.asarray(evaluate(*operands, **step.attrs), object)
