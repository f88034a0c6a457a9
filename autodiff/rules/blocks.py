"""Derivatives of the ops that move blocks of pixels. Each is its counterpart's transpose."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ..derivatives import Cotangents, Zeros, reverse_rule

_PAIRS = {
    "SpaceToDepth": "DepthToSpace",
    "SpaceToBatch": "BatchToSpace",
    "SpaceToBatchND": "BatchToSpaceND",
}
_TRANSPOSES = _PAIRS | {second: first for first, second in _PAIRS.items()}


@reverse_rule(*_TRANSPOSES, zeros=Zeros.KEPT)
def blocks_grad(op: Op, dy: Value) -> Cotangents:
    attrs = {name: op.attrs[name] for name in ("block_size", "data_format") if name in op.attrs}
    return call(_TRANSPOSES[op.name], dy, *op.operands[1:], **attrs)
