"""`grad` and `jvp` as ops. They are typed here, and the pass `differentiate` expands them.

The operands are the ys, then the xs, then the seeds if any are given. The attributes count them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error, counted
from ...compiler.ir import Attrs, Value
from ..builder import as_value, current
from ..registry import PRIMITIVES, Primitive
from ..traits import DERIVATIVE_REQUEST, declare
from .layout import broadcast_to


class Request(NamedTuple):
    ys: Sequence[Value]
    xs: Sequence[Value]
    seeds: Sequence[Value]  # Cotangents of the ys, or tangents of the xs. None given means ones.


def split_operands(operands: Sequence[Any], attrs: Attrs) -> Request:
    xs_start, xs_end = attrs["ys"], attrs["ys"] + attrs["xs"]
    return Request(operands[:xs_start], operands[xs_start:xs_end], operands[xs_end:])


def _seed(given: Any, like: Value) -> Value:
    if isinstance(given, Value):
        seed = given
    else:
        seed = broadcast_to(as_value(given, like.dtype), like.shape)
    if seed.type != like.type:
        raise Error(f"needs a seed of type {like.type} for a tensor of that type, not {seed.type}")
    return seed


def _define(name: str) -> None:
    def build(operands: Sequence[Any], attrs: Attrs) -> Sequence[Value]:
        builder = current()
        ys, xs, seeds = split_operands(operands, attrs)
        ys, xs = [as_value(y) for y in ys], [as_value(x) for x in xs]
        for value in [*ys, *xs]:
            if not dtypes.is_inexact(value.dtype):
                what = f"{value.name}, which is {value.type}" if value.name else value.type
                raise Error(f"needs floating-point tensors, and cannot use {what}")
        if any(x.scope is not builder for x in xs):
            raise Error("inside a loop or branch must be with respect to a value of that body")
        seeded, typed_like = (ys, xs) if name == "grad" else (xs, ys)
        if seeds and len(seeds) != len(seeded):
            raise Error(f"needs {counted(len(seeded), 'seed')}, but was given {len(seeds)}")
        seeds = [_seed(seed, like) for seed, like in zip(seeds, seeded, strict=False)]
        return builder.append(name, [*ys, *xs, *seeds], attrs, [value.type for value in typed_like])

    PRIMITIVES.add(name, Primitive(build))
    declare(name, [DERIVATIVE_REQUEST])


_define("grad")
_define("jvp")
