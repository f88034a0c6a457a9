"""Ops that define, read and check sizes."""

from __future__ import annotations

from ....compiler.ir import Op, Value
from ....compiler.op_names import BOUNDED_SIZE, REQUIREMENT
from ....compiler.sizes import bounded_in
from ....lowering import hlo
from ..lengths import padded_shape
from ..padder import Padder, pads


@pads(BOUNDED_SIZE)
def bounded_size(padder: Padder, op: Op, count: Value) -> Value:
    (size,) = bounded_in(op.attrs["size"])
    padder.lengths.define(size, count)
    return count


@pads(REQUIREMENT)
def requirement(padder: Padder, op: Op, condition: Value) -> Value:
    padder.lengths.require(condition, op.attrs["problem"])
    return condition


@pads("gradc.sizes")
def sizes(padder: Padder, op: Op) -> Value:
    given, lengths = op.attrs["sizes"], padder.lengths
    counts = hlo.stack([lengths[size] for size in given]) if op.result.rank else lengths[given]
    return hlo.cast(counts, op.result.dtype)


@pads("stablehlo.iota")
def iota(padder: Padder, op: Op) -> Value:
    return hlo.iota(op.result.dtype, padded_shape(op.result.shape), op.attrs["iota_dimension"])
