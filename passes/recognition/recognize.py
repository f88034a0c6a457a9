"""Replaces the ops that spell a layer by its fused op, which has a rule and fast forms."""

from __future__ import annotations

import numpy as np

from ...compiler.ir import Function, Op
from ...compiler.sizes import surely_less
from ...lowering.folding import flattened
from . import attention, batch_norm, gates, losses, norms
from .probing import TOLERANCES
from .shadow import Match, Shadow, in_every_function

_MATCHERS = {
    **dict.fromkeys(attention.ANCHORS, attention.match_attention),
    **dict.fromkeys(batch_norm.ANCHORS, batch_norm.match_batch_norm),
    **dict.fromkeys(gates.ANCHORS, gates.match_gate),
    **dict.fromkeys(losses.ANCHORS, losses.match_loss),
    **dict.fromkeys(norms.ANCHORS, norms.match_norm),
}
_FEWEST_ELEMENTS = 1024  # A smaller layer gains nothing.


def recognize(function: Function) -> Function:
    return in_every_function(function, _may_hold_anchor, _matches)


def _matches(shadow: Shadow) -> list[Match]:
    with np.errstate(all="ignore"):
        found = [_MATCHERS[op.name](shadow, op) for op in shadow.ops if _is_anchor(op)]
    return [match for match in found if match is not None]


def _is_large(op: Op) -> bool:
    first = op.operands[0]
    return first.dtype in TOLERANCES and not surely_less(first.size, _FEWEST_ELEMENTS)


def _is_anchor(op: Op) -> bool:
    return op.name in _MATCHERS and _is_large(op)


def _may_hold_anchor(op: Op) -> bool:
    if not op.operands or not _is_large(op):
        return False
    return _is_anchor(op) or (
        op.expansion is not None and any(map(_is_anchor, flattened(op.expansion).ops))
    )
