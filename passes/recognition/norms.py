"""Finds layer normalization and RMS normalization, with any scale and offset."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...compiler.dtypes import Array
from ...compiler.ir import Op, Value, call
from ...compiler.sizes import is_symbolic
from ...lowering import hlo
from ..matching import made_by
from .probing import Region
from .shadow import Built, Match, Shadow
from .views import behind_views, reduced_row_length

ANCHORS = ("stablehlo.reduce",)
_ROOT_TAKERS = ("stablehlo.sqrt", "stablehlo.rsqrt", "stablehlo.power")
_LONGEST_ROW = 1 << 15
_FAINT = 1e-30  # The square of a row this small vanishes beside any epsilon of f32.
_MAGNITUDES = np.logspace(-8, 8, 9)[:, np.newaxis]


@dataclass(frozen=True)
class _Norm:
    x: Value
    result: Value
    length: int
    scale: Value | None
    offset: Value | None
    epsilon: float
    is_centered: bool

    def build(self, built: Built) -> Value:
        def vector(given: Value | None, neutral: float) -> Value:
            if given is None:
                return hlo.full([self.length], neutral, self.x.dtype)
            return hlo.reshape(built(given), [self.length])

        rows = hlo.reshape(built(self.x), [self.x.size // self.length, self.length])
        attrs = {"epsilon": self.epsilon, "is_centered": self.is_centered}
        (y,) = call(
            "gradc.layer_norm", rows, vector(self.scale, 1), vector(self.offset, 0), **attrs
        )
        return hlo.reshape(y, self.result.shape)


def match_norm(shadow: Shadow, anchor: Op) -> Match | None:
    length = reduced_row_length(anchor)
    if length is None or is_symbolic(length) or not 2 < length <= _LONGEST_ROW:
        return None
    for root in _roots(anchor):
        region = Region(shadow, root, length)
        for result, ops in region.candidates():
            takes_root = any(op.name in _ROOT_TAKERS for op in ops)
            if anchor not in ops or not takes_root or not shadow.is_closed(ops, result):
                continue
            for scale, offset in _roles(region.vectors_of(ops)):
                if norm := _norm_of(region, ops, length, scale, offset):
                    return Match(result, norm.build)
    return None


def _roots(anchor: Op) -> list[Value]:
    """Lists what could be normalized: what the anchor sums, or what it sums the squares of."""
    summed, _ = behind_views(anchor.operands[0])
    square = made_by(summed, "multiply") or made_by(summed, "power")
    return [summed, behind_views(square.operands[0])[0]] if square else [summed]


def _roles(vectors: Sequence[Value]) -> Iterable[tuple[Value | None, ...]]:
    """Lists the ways to take the vectors as a scale and an offset."""
    missing = [None] * (2 - len(vectors))
    return dict.fromkeys(itertools.permutations([*vectors, *missing])) if len(vectors) <= 2 else ()


def _norm_of(
    region: Region, ops: Sequence[Op], length: int, scale: Value | None, offset: Value | None
) -> _Norm | None:
    def evaluate(rows: Array, *vectors: Array) -> Array:
        pairs = zip((scale, offset), vectors, strict=True)
        return region.evaluate(ops, rows, {x: array for x, array in pairs if x is not None})

    row, gains, terms = np.random.default_rng(0).uniform(0.5, 2, (3, 1, length))
    row[:, ::3] *= -1
    is_centered = sum(op.name == "stablehlo.reduce" for op in ops) > 1
    deviations = row - row.mean() if is_centered else row
    faint = evaluate(_FAINT * row, np.ones(1), np.zeros(1))
    epsilon = float(np.asarray((_FAINT * deviations[0, 0] / faint[0, 0]) ** 2, region.root.dtype))
    variances = _MAGNITUDES**2 * np.mean(deviations**2)
    expected = _MAGNITUDES * deviations / np.sqrt(variances + epsilon)
    expected = expected * (1 if scale is None else gains) + (0 if offset is None else terms)
    actual = evaluate(_MAGNITUDES * row, gains, terms)
    if not region.agrees(actual, expected, abs(expected).max(axis=1, keepdims=True)):
        return None
    return _Norm(region.root, ops[-1].result, length, scale, offset, epsilon, is_centered)
