"""The loss of connectionist temporal classification (Graves et al., 2006), and its gradient.

A row's states are its labels with a blank before, between and after them. A path stays in a state,
steps to the next, or skips a blank. The loss is minus the log of the probability of all paths.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value, call
from ...compiler.sizes import bound_or_size, surely_at_most
from ...compiler.types import TensorType
from .. import hlo, ops
from ..folding import known
from ..indices import along_leading_axes, as_points, check_constant_indices, read
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..traits import EXPANDS, HOLDS_SCAN

_IMPOSSIBLE = -1e30  # Stands for log(0). Being finite, it keeps NaN out of every derivative.


class _Labels(NamedTuple):
    padded: Value  # [batch, longest]
    lengths: Value
    given_lengths: Value  # Before any label was dropped.
    is_bad: Value


def _longest(rows: Value, frames: int) -> int:
    """The most labels that a row can have. One with more than there are frames has no path."""
    array = known(rows)
    most = bound_or_size(rows.size) if array is None else int(np.bincount(array).max(initial=0))
    return most if surely_at_most(most, frames) else bound_or_size(frames)


def _labels(rows: Value, values: Value, logits: Value, blank: int, collapses: bool) -> _Labels:
    """Lays the labels out by row, without the blanks that may pad a row's end."""
    frames, batch, classes = logits.shape

    def counts(flags: Value) -> Value:
        return ops.UnsortedSegmentSum(hlo.cast(flags, dtypes.I32), rows, hlo.sizes(batch))

    def previous(vector: Value) -> Value:
        return hlo.pad_axis(vector, 0, 1, -1, fill=-1)

    continues = hlo.equal(rows, previous(rows))
    is_padding = values >= hlo.sizes(classes - 1 if blank else classes)
    is_kept = ~is_padding
    if collapses:
        is_kept &= ~(continues & hlo.equal(values, previous(values)))
    follows_padding = continues & hlo.equal(previous(hlo.cast(is_padding, dtypes.I32)), 1)
    is_bad = (values < int(blank == 0)) | (follows_padding & ~is_padding)
    lengths = counts(is_kept)
    starts = read(ops.Cumsum(lengths, 0, exclusive=True), as_points(rows))
    columns = ops.Cumsum(hlo.cast(is_kept, dtypes.I32), 0, exclusive=True) - starts
    places = hlo.stack([hlo.cast(rows, dtypes.I32), hlo.select(is_kept, columns, -1)], 1)
    empty = hlo.full((batch, _longest(rows, frames)), 0, dtypes.I32)
    padded = hlo.scatter(empty, places, values, "replace")
    return _Labels(padded, lengths, counts(hlo.full_like(is_kept, True)), counts(is_bad) > 0)


def _log_sum(terms: Value, axis: int) -> Value:
    largest = ops.StopGradient(hlo.reduce_max(terms, [axis], keep_dims=True))
    return hlo.squeeze(largest, axis) + hlo.log(hlo.reduce_sum(hlo.exp(terms - largest), [axis]))


def _shifted(by_state: Value, count: int) -> Value:
    return hlo.pad_axis(by_state, 1, count, -count, fill=_IMPOSSIBLE)


def _barrier(is_allowed: Value, like: Value) -> Value:
    return hlo.select(is_allowed, hlo.full(is_allowed.shape, 0, like.dtype), _IMPOSSIBLE)


def _paths(
    emissions: Value, is_live: Value, states: Value, lengths: Value, merges_repeats: bool
) -> tuple[Value, Value]:
    """The log-probability of all paths, and of those that pass through each state at each frame."""
    number, last = hlo.iota(dtypes.I32, states.shape, 1), hlo.expand_dims(2 * lengths, 1)
    is_label = hlo.equal(number % 2, 1)
    is_new = hlo.not_equal(states, hlo.pad_axis(states, 1, 2, -2))
    stay = _barrier(~is_label | merges_repeats, emissions)
    skip = _barrier(is_label & (is_new | (not merges_repeats)), emissions)
    start = _barrier(hlo.equal(number, 0), emissions)
    end = _barrier((number >= last - 1) & (number <= last), emissions)

    def forward(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        (before,), (emitted, is_frame) = state, rows
        ways = [before + stay, _shifted(before, 1), _shifted(before, 2) + skip]
        alpha = ops.Select(is_frame, _log_sum(hlo.stack(ways), 0) + emitted, before)
        return [alpha, alpha]

    def backward(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        (beta,), (emitted, is_frame) = state, rows
        after = beta + emitted
        ways = [after + stay, _shifted(after, -1), _shifted(after + skip, -2)]
        return [ops.Select(is_frame, _log_sum(hlo.stack(ways), 0), beta), beta]

    frames = emissions.shape[0]
    final, alphas = hlo.scan(forward, frames, [start], [emissions, is_live])
    _, betas = hlo.scan(backward, frames, [end], [emissions, is_live], reverse=True)
    return _log_sum(final + end, 1), alphas + betas


@legalizes("gradc.ctc", traits=[HOLDS_SCAN])
def loss_over_states(
    logits: Value, frames: Value, states: Value, lengths: Value, *, merges_repeats: bool
) -> Sequence[Value]:
    """Each row has so many `frames`, a class for each of its `states`, and so many labels."""
    require_rank(logits, "logits", 3)
    require_rank(states, "states", 2)
    batch = logits.shape[1]
    require_shape(states, "states", (batch, states.shape[1]))
    hlo.require_types("the counts", [frames, lengths], [TensorType(dtypes.I32, (batch,))] * 2)
    is_live = hlo.iota(dtypes.I32, logits.shape[:2]) < frames
    is_logit = along_leading_axes(is_live, logits.shape)
    log_probabilities = ops.LogSoftmax(hlo.select(is_logit, logits, 0))
    by_class = hlo.move_axis(ops.Maximum(log_probabilities, _IMPOSSIBLE), 0, 2)
    emissions = hlo.move_axis(read(by_class, as_points(states), 1, checked=False), 2, 0)
    total, through = _paths(emissions, is_live, states, lengths, merges_repeats)
    has_no_path = total < _IMPOSSIBLE / 2
    shares = hlo.select(hlo.expand_dims(has_no_path, 1), 0, ops.Softmax(through))
    shares = hlo.move_axis(shares, 0, 2)
    expected = hlo.scatter(hlo.zeros_like(by_class), as_points(states), shares, "add", 1)
    gradient = hlo.exp(log_probabilities) - hlo.move_axis(expected, 2, 0)
    return [hlo.select(has_no_path, math.inf, -total), hlo.select(is_logit, gradient, 0)]


def _with_blanks(labels: Value, blank: Value) -> Value:
    batch, count = labels.shape
    pairs = hlo.stack([labels, hlo.broadcast_to(blank, labels.shape)], 2)
    return hlo.pad_axis(hlo.reshape(pairs, (batch, 2 * count)), 1, 1, 0, fill=blank)


@legalizes("CTCLoss", blank=-1, derivative=EXPANDS, traits=[HOLDS_SCAN])
@legalizes("CTCLossV2", blank=0, derivative=EXPANDS, traits=[HOLDS_SCAN])
def ctc_loss(
    logits: Value,
    indices: Value,
    values: Value,
    sequence_length: Value,
    *,
    blank: int,
    preprocess_collapse_repeated: bool,
    ctc_merge_repeated: bool,
    ignore_longer_outputs_than_inputs: bool,
) -> Sequence[Value]:
    """Returns each row's loss, and its gradient. The logits are [frames, batch, classes]."""
    require_rank(logits, "inputs", 3)
    frames, batch, classes = logits.shape
    if classes == 0:
        raise Error(f"needs a class for the blank, but the logits are {logits.type}")
    require_rank(values, "labels_values", 1)
    require_shape(indices, "labels_indices", (values.size, 2))
    require_shape(sequence_length, "sequence_length", [batch])
    rows = hlo.slice_axis(indices, 1, 0, 1)
    check_constant_indices(rows, [batch])
    labels = _labels(hlo.squeeze(rows, 1), values, logits, blank, preprocess_collapse_repeated)
    states = _with_blanks(labels.padded, hlo.sizes(classes - 1 if blank else 0))
    is_skipped = hlo.equal(sequence_length, 0)
    if ignore_longer_outputs_than_inputs:
        is_skipped |= labels.given_lengths > sequence_length
    is_bad = labels.is_bad | (sequence_length < 0) | (sequence_length > hlo.sizes(frames))
    # A skipped row has no frames and no labels, which costs 0. A bad one reads NaN in every frame.
    spoiled = logits + hlo.select(
        hlo.expand_dims(is_bad, 1), math.nan, hlo.constant(0, logits.dtype)
    )
    used = hlo.select(is_bad, hlo.sizes(frames), hlo.select(is_skipped, 0, sequence_length))
    lengths = hlo.select(is_skipped, 0, labels.lengths)
    return call("gradc.ctc", spoiled, used, states, lengths, merges_repeats=ctc_merge_repeated)
