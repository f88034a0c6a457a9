"""Identities, casts, and ops that make a tensor or tell its shape."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.dtypes import DType
from ...compiler.ir import Value
from .. import hlo
from ..folding import static_ints
from ..registry import legalizes
from ..shapes import require_rank


@legalizes("Identity", "StopGradient")
def identity(x: Value) -> Value:
    return x


@legalizes("IdentityN")
def identity_n(inputs: Sequence[Value]) -> Sequence[Value]:
    return inputs


@legalizes("Cast")
def cast(x: Value, *, DstT: DType) -> Value:
    return hlo.cast(x, DstT)


@legalizes("ZerosLike", fill=0)
@legalizes("OnesLike", fill=1)
def filled_like(x: Value, *, fill: int) -> Value:
    return hlo.full_like(x, fill)


@legalizes("Fill")
def fill(dims: Value, value: Value) -> Value:
    require_rank(value, "value", 0)
    return hlo.broadcast_to(value, static_ints(dims))


@legalizes("Shape")
def shape(x: Value, *, out_type: DType) -> Value:
    return hlo.sizes(x.shape, out_type)


@legalizes("Size")
def size(x: Value, *, out_type: DType) -> Value:
    return hlo.sizes(x.size, out_type)


@legalizes("Rank")
def rank(x: Value) -> Value:
    return hlo.sizes(x.rank)
