"""Picks the rows that a mask keeps after a row-wise op, rather than before it.

Padded, the picked rows are as many as all rows, so the op costs the same either way. But a loss
then picks numbers instead of rows of logits, and its gradient does not scatter those rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...autodiff.derivatives import is_customized
from ...compiler import dtypes
from ...compiler.ir import Function, Op, Value, call
from ...compiler.sizes import bound_of, is_bounded, surely_at_most, surely_less
from ...lowering import hlo, ops, traits
from ...lowering.bounded.intervals import interval_of
from ...lowering.bounded.numbering import ValueNumbers
from ...lowering.folding import known
from ...lowering.indices import along_leading_axes, as_points
from ...lowering.legalizations.custom_gradients import with_gradient
from ...lowering.primitives.derivatives import split_operands
from ..rewriting import contains, rewrite_with
from .padder import is_elementwise_op

_GATHERS = ("Gather", "GatherV2")
_REDUCTIONS = ("Sum", "Mean", "Max", "Min")
_ALONG_LAST_AXIS = (
    *("Softmax", "LogSoftmax"),
    *("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"),
)


class _Picked(NamedTuple):
    """A value that is `whole[positions]`."""

    whole: Value
    positions: Value


def sink_gathers(function: Function) -> Function:
    return rewrite_with(function, _Sinker) if contains(function, *_GATHERS) else function


class _Sinker:
    def __init__(self, function: Function) -> None:
        requests = (op for op in function.ops if op.name in traits.DERIVATIVE_REQUEST)
        self._wrt = {x for op in requests for x in split_operands(op.operands, op.attrs).xs}
        self._picked: dict[Value, _Picked] = {}  # By the value in the old function.
        self._numbers = ValueNumbers()

    def __call__(self, op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name in _GATHERS and not is_customized(op.name) and _picks_rows(op):
            self._remember(op.result, _guarded(*operands[:2]), operands[1])
        elif op.operands and (first := self._picked.get(op.operands[0])):
            if op.name in ("Identity", "Reshape") and op.result.type == op.operands[0].type:
                self._remember(op.result, *first)
            elif self._is_row_wise(op, first):
                return self._on_all_rows(op, operands, first.positions)
        return None

    def _remember(self, value: Value, whole: Value, positions: Value) -> None:
        if value not in self._wrt:  # Nothing may go around a value that a derivative is for.
            self._picked[value] = _Picked(whole, positions)

    def _is_row_wise(self, op: Op, first: _Picked) -> bool:
        x, *others = op.operands
        if op.name in _REDUCTIONS:
            axes = known(others[0])
            return axes is not None and not {0, -x.rank} & set(axes.ravel().tolist())
        if op.name in _ALONG_LAST_AXIS:
            return x.rank > 1 and all(self._has_same_rows(other, first) for other in others)
        return (op.name == "Cast" or is_elementwise_op(op)) and all(
            self._is_plain_scalar(other)
            or (other.rank == x.rank and self._has_same_rows(other, first))
            for other in others
        )

    def _is_plain_scalar(self, value: Value) -> bool:
        is_constant = value.op is not None and value.op.name == "Const"
        return value.rank == 0 and is_constant and value not in self._wrt

    def _has_same_rows(self, value: Value, first: _Picked) -> bool:
        other = self._picked.get(value)
        if other is None or other.whole.shape[0] != first.whole.shape[0]:
            return False
        return self._numbers[other.positions] == self._numbers[first.positions]

    def _on_all_rows(self, op: Op, operands: Sequence[Value], positions: Value) -> list[Value]:
        pairs = zip(op.operands, operands, strict=True)
        wholes = [self._picked[old].whole if old in self._picked else new for old, new in pairs]
        results = call(op.name, *wholes, **op.attrs)
        for old, whole in zip(op.results, results, strict=True):
            self._remember(old, whole, positions)
        return [hlo.gather(whole, as_points(positions)) for whole in results]


def _picks_rows(op: Op) -> bool:
    """Whether a gather takes rows that exist, and may take as many as there are."""
    x, positions, *axis = op.operands
    if positions.rank != 1 or op.attrs.get("batch_dims") or (axis and known(axis[0]) != 0):
        return False
    rows, most = x.shape[0], bound_of(positions.size)
    if not is_bounded(positions.size) or is_bounded(rows) or most is None or known(x) is not None:
        return False
    interval = interval_of(positions)
    is_inside = (
        interval.is_natural and interval.high is not None and surely_less(interval.high, rows)
    )
    return is_inside and surely_at_most(rows, most)


def _guarded(whole: Value, positions: Value) -> Value:
    """`whole`, whose rows that are not picked get no gradient, even if an op gives NaN for them."""
    if not dtypes.is_inexact(whole.dtype):
        return whole
    unpicked = hlo.full(whole.shape[:1], False, dtypes.BOOL)
    marks = hlo.full(positions.shape, True, dtypes.BOOL)
    is_picked = hlo.scatter(unpicked, as_points(positions), marks, "replace")

    def backward(dy: Value) -> list[Value]:
        return [ops.SelectV2(along_leading_axes(is_picked, dy.shape), dy, 0)]

    return with_gradient([whole], [whole], backward)[0]
