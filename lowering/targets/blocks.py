"""Attention and a large loss in StableHLO, a block of rows at a time, for a CPU or a GPU.

Neither the square of the length nor all the logits are then ever stored.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ...compiler import dtypes
from ...compiler.ir import Value, call
from ...compiler.types import Ints, TensorType
from .. import hlo
from ..legalizations.attention import Scoring, attend, attention_gradients, scores_shape
from ..primitives.control import types_of
from ..registry import tunes
from ..shapes import with_size

_FEWEST_ROWS = 128  # Of a block. With fewer, its products would be slow.
_EXTENTS = 4  # How many numbers of keys a causal mask is compiled for.
_UNDERFLOW = 750  # The exponential of minus this is 0 in any dtype.
_HARMLESS = 1e15  # Products of numbers below this stay finite.


def _rows(x: Value, axis: int, start: Value, count: int) -> Value:
    starts = [start if index == axis else hlo.zeros_like(start) for index in range(x.rank)]
    return hlo.dynamic_slice(x, starts, with_size(x.shape, axis, count))


def _in_blocks(
    compute: Callable[[Value, int], Sequence[Value]],
    block: int,
    axis: int,
    by_row: Sequence[TensorType],
    summed: Sequence[TensorType] = (),
) -> Sequence[Value]:
    """Joins the first results of `compute(start, count)` along the axis, and sums the others."""

    def step(start: Value, count: int, state: Sequence[Value]) -> list[Value]:
        parts = compute(start, count)
        new_state = list(map(hlo.add, state[len(by_row) :], parts[len(by_row) :]))
        for index, part in enumerate(parts[: len(by_row)]):
            starts = [start if dim == axis else hlo.zeros_like(start) for dim in range(part.rank)]
            new_state.insert(index, hlo.dynamic_update_slice(state[index], part, starts))
        return new_state

    count, rest = divmod(by_row[0].shape[axis], block)
    initial = [hlo.zeros(type) for type in (*by_row, *summed)]
    state = hlo.for_loop(count, lambda index, *state: step(index * block, block, state), initial)
    return step(hlo.constant(count * block, dtypes.I32), rest, state) if rest else state


def _block_rows(row_elements: int, block_elements: int) -> int:
    return max(block_elements // row_elements // _FEWEST_ROWS, 1) * _FEWEST_ROWS


def _for_block(scoring: Scoring, start: Value, count: int) -> Scoring:
    steps = [
        step
        if step.tensor is None or step.tensor.shape[2] == 1
        else replace(step, tensor=_rows(step.tensor, 2, start, count))
        for step in scoring.steps
    ]
    return replace(scoring, steps=steps, first_query=start)


def _may_skip(scoring: Scoring, q: Value, k: Value, *others: Value) -> Value:
    """Whether every hidden key surely gets a weight of 0, and that hides no NaN."""
    magnitudes = [hlo.reduce_max(hlo.abs(hlo.widen(x)), range(x.rank)) for x in (q, k, *others)]
    hidden = magnitudes[0] * magnitudes[1] * (1.01 * q.shape[-1])
    visible = -hidden
    for step in scoring.steps:
        hidden = step.hidden(hidden)
        visible = visible * step.number if step.kind == "scale" else visible
    is_harmless = functools.reduce(hlo.add, magnitudes) < _HARMLESS
    return is_harmless & (hidden < visible - _UNDERFLOW)


def _attend_in_blocks(
    scoring: Scoring,
    compute: Callable[..., Sequence[Value]],
    by_query: Sequence[Value],
    k: Value,
    v: Value,
    results: Sequence[TensorType],
    block_elements: int,
) -> Sequence[Value]:
    """Runs `compute(scoring, *by_query, k, v)`, whose results after the first are by key."""
    batch, heads, queries, keys = scores_shape(by_query[-1], k)
    block = _block_rows(batch * heads * keys, block_elements)
    if queries < 2 * block:
        return []
    horizon = scoring.horizon
    may_skip = None if horizon is None else _may_skip(scoring, by_query[-1], k, v, *by_query[:-1])
    extent_step = -(-keys // _EXTENTS)

    def with_keys(start: Value, count: int, extent: int) -> Sequence[Value]:
        rows = [_rows(x, 1, start, count) for x in by_query]
        seen = [hlo.slice_axis(x, 1, 0, min(extent, keys)) for x in (k, v)]
        first, *by_key = compute(_for_block(scoring, start, count), *rows, *seen)
        return [first, *(hlo.pad_axis(x, 1, 0, keys - x.shape[1]) for x in by_key)]

    def one_block(start: Value, count: int) -> Sequence[Value]:
        if may_skip is None or horizon is None:
            return with_keys(start, count, keys)
        last_key = hlo.select(may_skip, start + (count - 1 + horizon), keys)
        extents = range(extent_step, keys + extent_step, extent_step)
        branches = [functools.partial(with_keys, start, count, extent) for extent in extents]
        return hlo.case(hlo.divide(last_key, extent_step), branches)

    return _in_blocks(one_block, block, 1, results[:1], results[1:])


@tunes("cpu", "gradc.attention", block_elements=1 << 20)
@tunes("gpu", "gradc.attention", block_elements=1 << 25)
def attention(
    q: Value, k: Value, v: Value, *tensors: Value, block_elements: int, **attrs: Any
) -> Sequence[Value]:
    outputs = TensorType(q.dtype, (*q.shape[:-1], v.shape[-1]))
    scoring = Scoring.of(tensors, **attrs)
    return _attend_in_blocks(
        scoring, lambda *operands: [attend(*operands)], [q], k, v, [outputs], block_elements
    )


@tunes("cpu", "gradc.attention_grad", block_elements=1 << 20)
@tunes("gpu", "gradc.attention_grad", block_elements=1 << 25)
def attention_grad(
    dy: Value,
    q: Value,
    k: Value,
    v: Value,
    *tensors: Value,
    wanted: Ints,
    block_elements: int,
    **attrs: Any,
) -> Sequence[Value]:
    if wanted:  # A bias that is trained is as a rule as large as the scores.
        return []
    scoring, results = Scoring.of(tensors, **attrs), types_of([q, k, v])
    return _attend_in_blocks(scoring, attention_gradients, [dy, q], k, v, results, block_elements)


def _loss_in_blocks(
    *operands: Value, name: str, transposed: bool, block_elements: int
) -> Sequence[Value]:
    *by_row, weights, bias, labels = operands
    x, block = by_row[-1], _block_rows(bias.size, block_elements)
    # Summing the weights' gradient over blocks takes about three more tensors of its size.
    overhead = 0 if name == "gradc.linear_loss" else 3 * x.shape[1]
    if x.shape[0] < 2 * block + overhead:
        return []

    def one_block(start: Value, count: int) -> Sequence[Value]:
        *rows, own_labels = (_rows(tensor, 0, start, count) for tensor in (*by_row, labels))
        return call(name, *rows, weights, bias, own_labels, transposed=transposed)

    losses = TensorType(x.dtype, labels.shape)
    if name == "gradc.linear_loss":
        return _in_blocks(one_block, block, 0, [losses])
    return _in_blocks(one_block, block, 0, [losses, x.type], [weights.type, bias.type])


for _name in ("gradc.linear_loss", "gradc.linear_loss_grad"):
    tunes("cpu", _name, name=_name, block_elements=1 << 24)(_loss_in_blocks)
    tunes("gpu", _name, name=_name, block_elements=1 << 26)(_loss_in_blocks)
