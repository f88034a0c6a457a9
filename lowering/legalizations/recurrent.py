"""TensorFlow 1's fused LSTM and GRU cells, the LSTM over a sequence, and their gradient ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import may_ascend
from .. import hlo, ops
from ..folding import known_sizes
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..traits import EXPANDS, HOLDS_SCAN

Peepholes = Sequence[Value] | None  # The cell's weights in the gates i, f and o.


class _Step(NamedTuple):
    """What an LSTM computes in one step, in the order of the ops' results. `h` comes after."""

    i: Value
    cs: Value
    f: Value
    o: Value
    ci: Value
    co: Value


def _cell_size(x: Value, h_prev: Value, rank: int) -> int:
    require_rank(x, "x", rank)
    require_rank(h_prev, "h_prev", 2)
    require_shape(h_prev, "h_prev", (x.shape[-2], h_prev.shape[1]))
    return h_prev.shape[1]


def _checked_peepholes(operands: Sequence[Value], rank: int, use_peephole: bool) -> Peepholes:
    """Checks the shapes of the operands that all LSTM ops share, and returns the peepholes."""
    x, cs_prev, h_prev, w, *peepholes, b = operands
    size = _cell_size(x, h_prev, rank)
    require_shape(cs_prev, "cs_prev", h_prev.shape)
    require_shape(w, "w", (x.shape[-1] + size, 4 * size))
    require_shape(b, "b", [4 * size])
    for name, peephole in zip(("wci", "wcf", "wco"), peepholes, strict=True):
        require_shape(peephole, name, [size])
    return peepholes if use_peephole else None


def _require_like(model: Value, names: Sequence[str], values: Sequence[Value]) -> None:
    for name, value in zip(names, values, strict=True):
        require_shape(value, name, model.shape)


def _lstm_step(
    gates: Value, cs_prev: Value, peepholes: Peepholes, order: str, forget_bias: float, clip: float
) -> _Step:
    gate = dict(zip(order, hlo.split(gates, 1, [cs_prev.shape[1]] * 4), strict=True))
    if peepholes:
        gate["i"] += cs_prev * peepholes[0]
        gate["f"] += cs_prev * peepholes[1]
    i, f, ci = ops.Sigmoid(gate["i"]), ops.Sigmoid(gate["f"] + forget_bias), ops.Tanh(gate["c"])
    cs = i * ci + f * cs_prev
    if clip > 0:
        cs = ops.ClipByValue(cs, -clip, clip)
    o = ops.Sigmoid(gate["o"] + cs * peepholes[2] if peepholes else gate["o"])
    return _Step(i, cs, f, o, ci, ops.Tanh(cs))


def _lstm_step_back(
    step: _Step, cs_prev: Value, dcs: Value, dh: Value, peepholes: Peepholes, order: str
) -> tuple[Value, Value]:
    """The cotangents of the previous cell and of the gates. Like TensorFlow's, it knows no clip."""
    do = ops.SigmoidGrad(step.o, dh * step.co)
    dcs += ops.TanhGrad(step.co, dh * step.o)
    if peepholes:
        dcs += do * peepholes[2]
    di, df = ops.SigmoidGrad(step.i, dcs * step.ci), ops.SigmoidGrad(step.f, dcs * cs_prev)
    dgate = {"i": di, "c": ops.TanhGrad(step.ci, dcs * step.i), "f": df, "o": do}
    dcs_prev = dcs * step.f
    if peepholes:
        dcs_prev += di * peepholes[0] + df * peepholes[1]
    return dcs_prev, hlo.concatenate([dgate[letter] for letter in order], 1)


def _peephole_grads(
    dgates: Value, cs_prev: Value, cs: Value, peepholes: Peepholes, order: str
) -> list[Value]:
    size = cs.shape[-1]
    if not peepholes:
        return [hlo.full([size], 0, cs.dtype)] * 3
    dgate = dict(zip(order, hlo.split(dgates, -1, [size] * 4), strict=True))
    terms = dgate["i"] * cs_prev, dgate["f"] * cs_prev, dgate["o"] * cs
    return [hlo.reduce_sum(term, range(cs.rank - 1)) for term in terms]


@legalizes("LSTMBlockCell", derivative=EXPANDS)
def lstm_cell(
    *operands: Value, forget_bias: float, cell_clip: float, use_peephole: bool
) -> Sequence[Value]:
    x, cs_prev, h_prev, w, *_, b = operands
    peepholes = _checked_peepholes(operands, 2, use_peephole)
    gates = hlo.concatenate([x, h_prev], 1) @ w + b
    step = _lstm_step(gates, cs_prev, peepholes, "icfo", forget_bias, cell_clip)
    return [*step, step.o * step.co]


@legalizes("LSTMBlockCellGrad", derivative=EXPANDS)
def lstm_cell_grad(*operands: Value, use_peephole: bool) -> Sequence[Value]:
    cs_prev, step, (dcs, dh) = operands[1], _Step(*operands[8:14]), operands[14:]
    peepholes = _checked_peepholes(operands[:8], 2, use_peephole)
    _require_like(cs_prev, [*_Step._fields, "cs_grad", "h_grad"], operands[8:])
    dcs_prev, dgates = _lstm_step_back(step, cs_prev, dcs, dh, peepholes, "icfo")
    return [dcs_prev, dgates, *_peephole_grads(dgates, cs_prev, step.cs, peepholes, "icfo")]


def _until(steps: Value, sequence: Value) -> Value:
    """The sequence with zeros from `steps` on."""
    require_rank(steps, "seq_len_max", 0)
    if (constant := known_sizes(steps)) is not None:
        count, length = constant.item(), sequence.shape[0]
        if not may_ascend(0, count, length):
            raise Error(f"cannot make {count} steps over a sequence of {length}")
        if count == length:
            return sequence
    return hlo.select(hlo.iota(dtypes.I64, sequence.shape) < steps, sequence, 0)


@legalizes("BlockLSTM", order="icfo", derivative=EXPANDS, traits=[HOLDS_SCAN])
@legalizes("BlockLSTMV2", order="ifco", derivative=EXPANDS, traits=[HOLDS_SCAN])
def block_lstm(
    steps: Value,
    *operands: Value,
    order: str,
    cell_clip: float,
    use_peephole: bool,
    forget_bias: float = 0.0,
) -> Sequence[Value]:
    x, cs_prev, h_prev, w, *_, b = operands
    peepholes = _checked_peepholes(operands, 3, use_peephole)
    w_x, w_h = hlo.split(w, 0, [x.shape[2], h_prev.shape[1]])
    from_inputs = hlo.dot_general(_until(steps, x), w_x, [2], [0]) + b

    def advance(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        cs, h = state
        step = _lstm_step(rows[0] + h @ w_h, cs, peepholes, order, forget_bias, cell_clip)
        h = step.o * step.co
        return [step.cs, h, *step, h]

    _, _, *sequences = hlo.scan(advance, x.shape[0], [cs_prev, h_prev], [from_inputs])
    return [_until(steps, sequence) for sequence in sequences]


def _delayed(first: Value, sequence: Value) -> Value:
    joined = hlo.concatenate([hlo.expand_dims(first, 0), sequence], 0)
    return hlo.slice_axis(joined, 0, 0, sequence.shape[0])


@legalizes("BlockLSTMGrad", order="icfo", derivative=EXPANDS, traits=[HOLDS_SCAN])
@legalizes("BlockLSTMGradV2", order="ifco", derivative=EXPANDS, traits=[HOLDS_SCAN])
def block_lstm_grad(
    steps: Value, *operands: Value, order: str, use_peephole: bool
) -> Sequence[Value]:
    x, cs_first, h_first, w = operands[:4]
    peepholes = _checked_peepholes(operands[:8], 3, use_peephole)
    require_shape(operands[8], "i", (x.shape[0], *h_first.shape))
    _require_like(operands[8], [*_Step._fields, "h", "cs_grad", "h_grad"], operands[8:])
    *forward, h, dcs, dh = (_until(steps, sequence) for sequence in operands[8:])
    cs = _Step(*forward).cs
    cs_prev = _delayed(cs_first, cs)
    w_x, w_h = hlo.split(w, 0, [x.shape[2], h_first.shape[1]])

    def go_back(later: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        *step, cs_prev, dcs, dh = rows
        dcs_prev, dgates = _lstm_step_back(
            _Step(*step), cs_prev, dcs + later[0], dh + later[1], peepholes, order
        )
        return [dcs_prev, ops.MatMul(dgates, w_h, transpose_b=True), dgates]

    zeros, scanned = hlo.zeros_like(h_first), [*forward, cs_prev, dcs, dh]
    dcs_first, dh_first, dgates = hlo.scan(go_back, x.shape[0], [zeros, zeros], scanned, True)
    inputs = hlo.concatenate([_until(steps, x), _delayed(h_first, h)], 2)
    dx, dw = hlo.dot_general(dgates, w_x, [2], [1]), hlo.dot_general(inputs, dgates, [0, 1], [0, 1])
    dpeepholes = _peephole_grads(dgates, cs_prev, cs, peepholes, order)
    return [dx, dcs_first, dh_first, dw, *dpeepholes, hlo.reduce_sum(dgates, [0, 1])]


def _check_gru(x: Value, h_prev: Value, w_ru: Value, w_c: Value, b_ru: Value, b_c: Value) -> None:
    size = _cell_size(x, h_prev, 2)
    require_shape(w_ru, "w_ru", (x.shape[1] + size, 2 * size))
    require_shape(w_c, "w_c", (x.shape[1] + size, size))
    require_shape(b_ru, "b_ru", [2 * size])
    require_shape(b_c, "b_c", [size])


@legalizes("GRUBlockCell", derivative=EXPANDS)
def gru_cell(
    x: Value, h_prev: Value, w_ru: Value, w_c: Value, b_ru: Value, b_c: Value
) -> Sequence[Value]:
    _check_gru(x, h_prev, w_ru, w_c, b_ru, b_c)
    gates = ops.Sigmoid(hlo.concatenate([x, h_prev], 1) @ w_ru + b_ru)
    reset, update = hlo.split(gates, 1, [h_prev.shape[1]] * 2)
    candidate = ops.Tanh(hlo.concatenate([x, h_prev * reset], 1) @ w_c + b_c)
    return [reset, update, candidate, candidate + update * (h_prev - candidate)]


@legalizes("GRUBlockCellGrad", derivative=EXPANDS)
def gru_cell_grad(*operands: Value) -> Sequence[Value]:
    """Returns the cotangents of `x` and `h_prev`, and of the candidate's and the gates' sums."""
    x, h_prev, w_ru, w_c, _, _, reset, update, candidate, dh = operands
    _check_gru(*operands[:6])
    _require_like(h_prev, ["r", "u", "c", "d_h"], operands[6:])

    def through(weights: Value, dy: Value) -> list[Value]:
        return hlo.split(ops.MatMul(dy, weights, transpose_b=True), 1, [x.shape[1], dh.shape[1]])

    dcandidate = ops.TanhGrad(candidate, dh * (1 - update))
    dx, dreset_h = through(w_c, dcandidate)
    dreset = ops.SigmoidGrad(reset, dreset_h * h_prev)
    dgates = hlo.concatenate([dreset, ops.SigmoidGrad(update, dh * (h_prev - candidate))], 1)
    dx_gates, dh_gates = through(w_ru, dgates)
    return [dx + dx_gates, dh_gates + dreset_h * reset + dh * update, dcandidate, dgates]
