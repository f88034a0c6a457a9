"""Handlers for the ops that advance the state of a `tf.random.Generator`."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler.dtypes import I64, U64
from ....compiler.errors import Error
from ....lowering import hlo
from ....lowering.builder import as_value
from ....lowering.legalizations.random import require_philox
from ....lowering.shapes import require_rank
from ...source.graph import Node
from ..compile_time import Item, operand_of, tensor_of
from ..specializer import Specializer, handles
from .variables import assign, current_value

_STATE_SIZE = 3  # The counter's low and high halves, and the key.
_BLOCKS_PER_NUMBER = 256  # TensorFlow sets this many aside, since some draws are rejected.


@handles("RngReadAndSkip", "RngSkip")
def skip(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Moves the counter past `delta` numbers. RngReadAndSkip returns the state from before."""
    state, delta = current_value(specializer, inputs[0]), as_value(operand_of(inputs[2]), U64)
    require_philox(tensor_of(inputs[1]))
    require_rank(delta, "delta", 0)
    if state.dtype != I64 or state.rank != 1 or state.size < _STATE_SIZE:
        raise Error(f"{node.op} needs a state of {_STATE_SIZE} or more i64, not {state.type}")
    low, high, rest = hlo.split(hlo.bitcast(state, U64), 0, [1, 1, state.size - 2])
    moved = hlo.add(low, hlo.multiply(hlo.cast(delta, U64), _BLOCKS_PER_NUMBER))
    carried = hlo.add(high, hlo.cast(hlo.less(moved, low), U64))
    assign(specializer, inputs[0], hlo.bitcast(hlo.concatenate([moved, carried, rest], 0), I64))
    return [hlo.slice_axis(state, 0, 0, _STATE_SIZE)] if node.op == "RngReadAndSkip" else []
