"""Finds GELU, exact or approximate."""

from __future__ import annotations

import functools
import math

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


@functools.cache
def _expected(approximate: bool) -> Array:
    x = _PROBES
    if approximate:
        return np.asarray(x * (1 + np.tanh(x * (LINEAR + CUBIC * x * x) / 2)) / 2)
    return np.asarray(x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2)


def _roots(anchor: Op) -> list[Value]:
    """Lists what the anchor's operand is computed from, the nearest first."""
    found = list(anchor.operands)
    for value in found:
        op = value.op
        if op is not None and (op.name in ANALYTIC or is_view(op)) and len(found) < _MOST_ROOTS:
            found += [x for x in op.operands if x not in found and constant_of(x) is None]
    return found[1:]


def match_gelu(shadow: Shadow, anchor: Op) -> Match | None:
    approximate = not anchor.name.startswith("chlo.")
    for root in _roots(anchor):
        region = Region(shadow, root)
        for result, ops in region.candidates():
            if anchor in ops and shadow.is_closed(ops, result):
                actual = region.evaluate(ops, _PROBES, {})
                if region.agrees(actual, _expected(approximate), abs(_PROBES)):
                    return Match(result, functools.partial(_build, root, result, approximate))
    return None


def _build(root: Value, result: Value, approximate: bool, built: Built) -> Value:
    (y,) = call("gradc.gelu", built(root), approximate=approximate)
    return hlo.reshape(y, result.shape)
