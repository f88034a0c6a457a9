"""Handlers for the stateful random ops.

Each becomes a stateless op whose seed is the module's seed and the number of draws so far. So no
two draws are merged, and a backward pass that repeats an op gets the same numbers.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.ir import Value, call
from ...compiler.source import Node
from ...lowering import ops
from .specializer import Specializer, handles
from .symbols import Item, operand_of, tensor_of

# The stateless op, and the place of the seed among its operands.
_STATELESS = {
    "RandomUniform": ("StatelessRandomUniform", 1),
    "RandomUniformInt": ("StatelessRandomUniformInt", 1),
    "RandomStandardNormal": ("StatelessRandomNormal", 1),
    "TruncatedNormal": ("StatelessTruncatedNormal", 1),
    "Multinomial": ("StatelessMultinomial", 2),
}


def _next_seed(specializer: Specializer) -> Value:
    interface = specializer.interface
    draws = tensor_of(specializer.store[interface.draws])
    specializer.store[interface.draws] = draws + 1
    return ops.Pack([interface.seed(), ops.Cast(draws, DstT=dtypes.I64)])


@handles(*_STATELESS)
def draw(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    name, place = _STATELESS[node.op]
    operands = [operand_of(item) for item in inputs]
    operands[:place] = map(tensor_of, inputs[:place])
    operands.insert(place, _next_seed(specializer))
    attrs = {key: value for key, value in node.attrs.items() if key not in ("seed", "seed2")}
    return call(name, *operands, **attrs)


@handles("RandomShuffle")
def shuffle(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    stream = ops.StatelessRandomGetKeyCounterAlg(_next_seed(specializer))
    return [ops.StatelessShuffle(tensor_of(inputs[0]), *stream)]
