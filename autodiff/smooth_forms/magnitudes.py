"""Squares of magnitudes. |z|, a root and a norm have a corner at 0, and their squares have none."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, traits
from ...lowering.folding import static_ints
from ...lowering.legalizations.reductions import squared_magnitude
from .products import Factor, Product, equation_of, with_operands
from .region import Region, SmoothForm

_ABSOLUTE_VALUES = ("Abs", "ComplexAbs", "stablehlo.abs")
_ROOTS = ("Sqrt", "stablehlo.sqrt")
STARTS = (*_ABSOLUTE_VALUES, *_ROOTS, "EuclideanNorm", "Pow", "stablehlo.power")


class _Magnitude(NamedTuple):
    """Elements of a magnitude. Two are equal if they are computed in the same way."""

    source: Op  # The first of the ops that have its name and operands.
    selections: tuple[Op, ...] = ()  # The slices, gathers and reshapes that follow it.

    def square_as_products(self) -> list[tuple[Value, Value]]:
        """Returns pairs of smooth values whose products add up to the square."""
        (x, *axes), result = self.source.operands, self.source.result
        if self.source.name in _ABSOLUTE_VALUES:
            parts = [hlo.real(x), hlo.imag(x)] if dtypes.is_complex(x.dtype) else [x]
            return [(part, part) for part in map(self._selected, parts)]
        if self.source.name == "EuclideanNorm":
            total = hlo.reduce_sum(squared_magnitude(hlo.widen(x)), static_ints(axes[0]))
            x = hlo.reshape(hlo.cast(total, result.dtype), result.shape)
        return [(self._selected(x), self._selected(hlo.full_like(x, 1)))]

    def _selected(self, value: Value) -> Value:
        for op in self.selections:
            value = with_operands(op, value)
        return value


def _is_magnitude(op: Op, region: Region) -> bool:
    if op.result not in region.active:
        return False
    if op.name in _ROOTS or region.is_power(op, 0.5):
        return not dtypes.is_complex(op.result.dtype)
    return op.name in (*_ABSOLUTE_VALUES, "EuclideanNorm")


def find_forms(region: Region) -> Iterator[SmoothForm]:
    """Finds the products that hold the same magnitude twice."""
    magnitudes: dict[Value, _Magnitude] = {}
    sources: dict[object, Op] = {}
    products: set[Op | None] = set()  # Those that have a magnitude among their factors.

    def has_magnitude(value: Value) -> bool:
        return value in magnitudes or value.op in products

    for op in region.ops:
        if op.name in STARTS and _is_magnitude(op, region) and region.may_bypass(op):
            source = sources.setdefault((op.name, op.operands, op.result.type), op)
            magnitudes[op.result] = _Magnitude(source)
        if not any(map(has_magnitude, op.operands)):
            continue
        if _selects(op) and op.operands[0] in magnitudes and region.may_bypass(op):
            source, selections = magnitudes[op.operands[0]]
            magnitudes[op.result] = _Magnitude(source, (*selections, op))
        if equation := equation_of(op, region):
            count = sum(has_magnitude(term.value) for term in equation.terms if not term.is_divisor)
            product = Product(op, region, products.__contains__) if count > 1 else None
            if product and (form := _form(product, magnitudes)):
                yield form
            elif count:
                products.add(op)


def _selects(op: Op) -> bool:
    return op.name in (*traits.LOOKUP, *traits.COPIES, "stablehlo.slice", "stablehlo.reshape")


def _form(product: Product, magnitudes: dict[Value, _Magnitude]) -> SmoothForm | None:
    factors = [x for x in product.factors if x.value in magnitudes and not x.is_divisor]
    for left, right in itertools.combinations(factors, 2):
        magnitude = magnitudes[left.value]
        if magnitude == magnitudes[right.value] and left.indices == right.indices:
            bypassed = [*product.ops, *magnitude.selections, magnitude.source]
            build = functools.partial(_with_square, product, left, right, magnitude)
            return SmoothForm(product.ops[0], bypassed, build)
    return None


def _with_square(product: Product, left: Factor, right: Factor, magnitude: _Magnitude) -> Value:
    terms = [product.root.rebuilt({left: x, right: y}) for x, y in magnitude.square_as_products()]
    return functools.reduce(hlo.add, terms)
