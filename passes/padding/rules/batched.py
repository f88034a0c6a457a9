"""Primitives that have no way to mask, and so take bounded sizes only along their batch axes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....compiler.ir import Op, Value
from ....lowering.primitives.pooling import window_in
from ....lowering.windows import STILL
from ..lengths import bounded_axes
from ..padder import Padder, cannot_mask, pads, same_op


def _unless_bounded(op: Op, operands: Sequence[Value], axes: Iterable[int]) -> Sequence[Value]:
    mixed = list(axes)
    if any(bounded_axes(value.shape, mixed) for value in (*op.operands, *op.results)):
        raise cannot_mask(op)
    return same_op(op, operands)


@pads("stablehlo.transpose", "stablehlo.bitcast_convert", "stablehlo.optimization_barrier")
@pads("gradc.stop_gradient")
def mixes_nothing(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    return same_op(op, operands)


@pads("stablehlo.fft")
def fft(padder: Padder, op: Op, x: Value) -> Sequence[Value]:
    return _unless_bounded(op, [x], range(-len(op.attrs["fft_length"]), 0))


@pads("gradc.sort_by")
def sort_by(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    return _unless_bounded(op, operands, [op.attrs["dimension"]])


@pads("stablehlo.select_and_scatter")
def select_and_scatter(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    moving = (axis for axis, dim in enumerate(window_in(op)) if dim != STILL)
    return _unless_bounded(op, operands, moving)
