"""Derivatives of slices.

What shows that a slice at a run-time position has a constant shape may be out of sight in the
backward graph. So such a slice is differentiated through the legalization that it already has.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.folding import known, static_ints
from ..derivatives import Cotangents, Zeros, reverse_rule
from ..reverse_mode import inline_expansion, pull_back_through


def _are_constant(bounds: Sequence[Value]) -> bool:
    return all(known(bound) is not None for bound in bounds)


def _by_expansion(op: Op, dy: Value) -> Cotangents:
    return pull_back_through(lambda *operands: inline_expansion(op, operands)[1], op.operands, [dy])


@reverse_rule("StridedSlice", zeros=Zeros.KEPT)
def strided_slice_grad(op: Op, dy: Value) -> Cotangents:
    x, begin, end, strides = op.operands
    if not _are_constant([begin, end]) or begin.dtype.itemsize < 4:
        return _by_expansion(op, dy)
    shape = hlo.sizes(x.shape, begin.dtype)
    return [ops.StridedSliceGrad(shape, begin, end, strides, dy, **op.attrs)]


@reverse_rule("StridedSliceGrad", zeros=Zeros.KEPT)
def strided_slice_grad_grad(op: Op, dy: Value) -> Cotangents:
    _, begin, end, strides, _ = op.operands
    if not _are_constant([begin, end]):
        return _by_expansion(op, dy)
    return [None, None, None, None, ops.StridedSlice(dy, begin, end, strides, **op.attrs)]


@reverse_rule("Slice", zeros=Zeros.KEPT)
def slice_grad(op: Op, dy: Value) -> Cotangents:
    x, begin, _ = op.operands
    if not _are_constant([begin]):
        return _by_expansion(op, dy)
    axes = zip(static_ints(begin), dy.shape, x.shape, strict=True)
    amounts = [amount for start, taken, size in axes for amount in (start, size - start - taken)]
    return [ops.Pad(dy, ops.Reshape(hlo.sizes(amounts), [x.rank, 2]))]
