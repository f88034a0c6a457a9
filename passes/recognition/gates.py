"""Finds the activations that are `x` times a gate: GELU, exact or approximate, and SiLU."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...compiler.dtypes import Array
from ...compiler.ir import Op, Value, call
from ...lowering import hlo
from ...lowering.legalizations.gelu import CUBIC, LINEAR
from .probing import ANALYTIC, Region
from .shadow import Built, Match, Shadow
from .views import constant_of, is_view

ANCHORS = ("chlo.erf", "chlo.erfc", "stablehlo.tanh", "stablehlo.logistic")
_MOST_ROOTS = 12
_MAGNITUDES = np.concatenate([np.logspace(-6, 8, 15), np.linspace(0.3, 5, 12)])
_PROBES = np.concatenate([_MAGNITUDES, -_MAGNITUDES])[np.newaxis]


class _Activation(NamedTuple):
    op: str
    attrs: dict[str, bool]
    gate: Callable[[Array], Array]


def _logistic(x: Array) -> Array:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def _normal(x: Array) -> Array:
    return np.asarray(np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2)


def _nearly_normal(x: Array) -> Array:
    return _logistic(x * (LINEAR + CUBIC * x * x))


_ACTIVATIONS = (
    _Activation("gradc.gelu", {"approximate": False}, _normal),
    _Activation("gradc.gelu", {"approximate": True}, _nearly_normal),
    _Activation("gradc.silu", {}, _logistic),
)


def _roots(anchor: Op) -> list[Value]:
    """Lists the anchor's operand and what it is computed from, the nearest first."""
    found = list(anchor.operands)
    for value in found:
        op = value.op
        if op is not None and (op.name in ANALYTIC or is_view(op)) and len(found) < _MOST_ROOTS:
            found += [x for x in op.operands if x not in found and constant_of(x) is None]
    return found


def match_gate(shadow: Shadow, anchor: Op) -> Match | None:
    for root in _roots(anchor):
        region = Region(shadow, root)
        for result, ops in region.candidates():
            if anchor not in ops or not shadow.is_closed(ops, result):
                continue
            actual = region.evaluate(ops, _PROBES, {})
            for activation in _ACTIVATIONS:
                if region.agrees(actual, _PROBES * activation.gate(_PROBES), abs(_PROBES)):
                    return Match(result, functools.partial(_build, root, result, activation))
    return None


def _build(root: Value, result: Value, activation: _Activation, built: Built) -> Value:
    (y,) = call(activation.op, built(root), **activation.attrs)
    return hlo.reshape(y, result.shape)
