"""XLA's CPU backend drops optimization barriers before its last CSE, so a Select stands in."""

from __future__ import annotations

from ....compiler.ir import Value
from ... import hlo
from ...registry import tunes


@tunes("cpu", "gradc.after")
def after(x: Value, token: Value) -> Value:
    return hlo.select(hlo.broadcast_to(token, x.shape), hlo.zeros_like(x), x)
