"""RNN, GRU and LSTM, as scans. The inputs are multiplied for all steps at once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....lowering import hlo, ops
from ....lowering.shapes import require_rank, require_shape
from ....lowering.shortcuts import reshape
from ..converters import converts
from .activations import Activation, named_activations
from .common import as_matrix, moved, require_choice

_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}


class Recurrence(TypedDict, total=False):
    """The attributes that the three ops share."""

    activations: Sequence[str]
    activation_alpha: Sequence[float]
    activation_beta: Sequence[float]
    clip: float
    direction: str
    hidden_size: int
    layout: int


@dataclass(frozen=True)
class _Direction:
    """What a cell has of its own in one direction. The weights have a row for each gate's unit."""

    index: int
    weights: Value
    bias: Value | None  # That of the state's product, unless the inputs have it already.
    activations: Sequence[Activation]
    limit: float | None

    def activate(self, which: int, x: Value) -> Value:
        clipped = x if self.limit is None else ops.ClipByValue(x, -self.limit, self.limit)
        return self.activations[which](clipped)

    def product(self, state: Value) -> Value:
        product = ops.MatMul(state, self.weights, transpose_b=True)
        return product if self.bias is None else product + self.bias


# From a step's share of the gates and the states before it, to those after. The output is first.
_Step: TypeAlias = Callable[[_Direction, Value, Sequence[Value]], Sequence[Value]]


class _Cell(NamedTuple):
    step: _Step
    gates: int
    activations: Sequence[str]  # The defaults.
    merges_biases: bool = True


def _scan(
    step: Callable[[Value, Sequence[Value]], Sequence[Value]],
    shares: Value,
    initial: Sequence[Value],
    lengths: Value | None,
    is_reversed: bool,
) -> Sequence[Value]:
    """Returns the last states, and the outputs. Past its length, a sequence keeps its states."""

    def body(states: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        news = step(rows[0], states)
        if lengths is None:
            return [*news, news[0]]
        is_running = (rows[1] < lengths)[:, None]
        kept = [ops.SelectV2(is_running, *pair) for pair in zip(news, states, strict=True)]
        return [*kept, ops.SelectV2(is_running, news[0], 0)]

    times = [] if lengths is None else [hlo.iota(dtypes.I32, shares.shape[:1])]
    return hlo.scan(body, shares.shape[0], initial, [shares, *times], is_reversed)


def _activations(cell: _Cell, directions: int, attrs: Recurrence) -> list[Sequence[Activation]]:
    count = len(cell.activations)
    names = attrs.get("activations") or [*cell.activations] * directions
    if len(names) not in (count * directions, 2 * count):
        raise Error(f"needs {count} activations for each direction, not {list(names)}")
    alphas, betas = attrs.get("activation_alpha", ()), attrs.get("activation_beta", ())
    functions = named_activations(names, alphas, betas)
    return [functions[count * index : count * (index + 1)] for index in range(directions)]


def _run(
    cell: _Cell,
    x: Value,
    input_weights: Value,
    state_weights: Value,
    biases: Value | None,
    lengths: Value | None,
    initial: Sequence[Value | None],
    attrs: Recurrence,
) -> Sequence[Value]:
    require_choice("direction", attrs["direction"], _DIRECTIONS)
    require_rank(x, "X", 3)
    require_rank(state_weights, "R", 3)
    reversals, time_axis = _DIRECTIONS[attrs["direction"]], 1 if attrs.get("layout") else 0
    x = moved(x, time_axis, 0)
    (steps, batch, features), count = x.shape, len(reversals)
    hidden = attrs.get("hidden_size", state_weights.shape[2])
    units = cell.gates * hidden
    require_shape(input_weights, "W", (count, units, features))
    require_shape(state_weights, "R", (count, units, hidden))
    if biases is not None:
        require_shape(biases, "B", (count, 2 * units))
    if lengths is not None:
        require_shape(lengths, "sequence_lens", [batch])
    states = [hlo.full((count, batch, hidden), 0, x.dtype)] * len(initial)
    for index, given in enumerate(initial):
        if given is not None:
            require_rank(given, "initial state", 3)
            states[index] = moved(given, time_axis, 0)
            require_shape(states[index], "initial state", (count, batch, hidden))

    results = []
    for index, activations in enumerate(_activations(cell, count, attrs)):
        shares = ops.MatMul(as_matrix(x, 2), input_weights[index], transpose_b=True)
        state_bias = None
        if biases is not None and cell.merges_biases:
            shares = shares + (biases[index, :units] + biases[index, units:])
        elif biases is not None:
            shares, state_bias = shares + biases[index, :units], biases[index, units:]
        own = _Direction(index, state_weights[index], state_bias, activations, attrs.get("clip"))
        step, first = functools.partial(cell.step, own), [state[index] for state in states]
        shares = reshape(shares, (steps, batch, units))
        results.append(_scan(step, shares, first, lengths, reversals[index]))
    *finals, outputs = zip(*results, strict=True)
    y = moved(ops.Pack(outputs, axis=1), 2, 0 if time_axis else 2)
    return [y, *(ops.Pack(final, axis=time_axis) for final in finals)]


@converts("RNN")
def simple_rnn(
    x: Value,
    input_weights: Value,
    state_weights: Value,
    biases: Value | None,
    lengths: Value | None,
    initial_h: Value | None,
    **attrs: Unpack[Recurrence],
) -> Sequence[Value]:
    def step(own: _Direction, share: Value, states: Sequence[Value]) -> Sequence[Value]:
        return [own.activate(0, share + own.product(states[0]))]

    cell = _Cell(step, 1, ["Tanh"])
    return _run(cell, x, input_weights, state_weights, biases, lengths, [initial_h], attrs)


@converts("GRU")
def gru(
    x: Value,
    input_weights: Value,
    state_weights: Value,
    biases: Value | None,
    lengths: Value | None,
    initial_h: Value | None,
    *,
    linear_before_reset: bool,
    **attrs: Unpack[Recurrence],
) -> Sequence[Value]:
    def step(own: _Direction, share: Value, states: Sequence[Value]) -> Sequence[Value]:
        (h,), gated = states, 2 * states[0].shape[1]
        if linear_before_reset:
            product = own.product(h)
            for_gates = product[:, :gated]
        else:
            for_gates = ops.MatMul(h, own.weights[:gated], transpose_b=True)
        gates = own.activate(0, share[:, :gated] + for_gates)
        update, reset = ops.Split(1, gates, num_split=2)
        if linear_before_reset:
            recalled = reset * product[:, gated:]
        else:
            recalled = ops.MatMul(reset * h, own.weights[gated:], transpose_b=True)
        return [(1 - update) * own.activate(1, share[:, gated:] + recalled) + update * h]

    cell = _Cell(step, 3, ["Sigmoid", "Tanh"], merges_biases=not linear_before_reset)
    return _run(cell, x, input_weights, state_weights, biases, lengths, [initial_h], attrs)


@converts("LSTM")
def lstm(
    x: Value,
    input_weights: Value,
    state_weights: Value,
    biases: Value | None,
    lengths: Value | None,
    initial_h: Value | None,
    initial_c: Value | None,
    peepholes: Value | None,
    *,
    input_forget: bool,
    **attrs: Unpack[Recurrence],
) -> Sequence[Value]:
    def gate(own: _Direction, share: Value, c: Value, peephole: int) -> Value:
        if peepholes is None:
            return own.activate(0, share)
        require_shape(peepholes, "P", (state_weights.shape[0], 3 * c.shape[1]))
        return own.activate(
            0, share + c * ops.Split(0, peepholes[own.index], num_split=3)[peephole]
        )

    def step(own: _Direction, share: Value, states: Sequence[Value]) -> Sequence[Value]:
        h, c = states
        for_input, for_output, for_forget, for_cell = ops.Split(
            1, share + own.product(h), num_split=4
        )
        admitted = gate(own, for_input, c, 0)
        kept = 1 - admitted if input_forget else gate(own, for_forget, c, 2)
        c = kept * c + admitted * own.activate(1, for_cell)
        return [gate(own, for_output, c, 1) * own.activations[2](c), c]

    cell, initial = _Cell(step, 4, ["Sigmoid", "Tanh", "Tanh"]), [initial_h, initial_c]
    return _run(cell, x, input_weights, state_weights, biases, lengths, initial, attrs)
