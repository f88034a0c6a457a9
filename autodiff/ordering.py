"""Keeps XLA from undoing a recomputation, by running remat regions' backward passes in turn."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler.ir import Op, Value, call
from ..lowering.folding import known


def held_back(op: Op, dys: Sequence[Value]) -> list[Value]:
    """Returns the operands, ordered after the cotangents, so CSE cannot reuse the forward pass."""
    (token,) = call("gradc.token", *dys)
    return [call("gradc.after", x, token)[0] if known(x) is None else x for x in op.operands]


def all_at_once(dxs: Sequence[Value | None]) -> list[Value | None]:
    """Returns the cotangents, each ordered after all of them.

    Otherwise the weights' gradients might be put off until the end, and keep what they read alive.
    """
    (token,) = call("gradc.token", *(dx for dx in dxs if dx is not None))
    return [None if dx is None else call("gradc.after", dx, token)[0] for dx in dxs]
