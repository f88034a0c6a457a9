"""Ops that reduce along axes."""

from __future__ import annotations

from collections.abc import Callable

from ...compiler.ir import Value
from .. import hlo
from ..folding import static_ints
from ..registry import legalizes


@legalizes("Sum", reduce=hlo.reduce_sum)
def reduction(x: Value, axes: Value, *, keep_dims: bool, reduce: Callable[..., Value]) -> Value:
    return reduce(x, static_ints(axes), keep_dims)
