"""Handlers for the stateful random ops.

Each becomes a stateless op whose seed is the module's seed and the number of draws so far. So no
two draws are merged, and a backward pass that repeats an op gets the same numbers.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Attrs, Operand, Value, call
from ....compiler.signatures import find_signature
from ....lowering import ops
from ...source.graph import Node
from ..compile_time import Item, operand_of, tensor_of
from ..specializer import Specializer, handles

# The stateless op, and the place of the seed among its operands.
_STATELESS = {
    "RandomUniform": ("StatelessRandomUniform", 1),
    "RandomUniformInt": ("StatelessRandomUniformInt", 1),
    "RandomStandardNormal": ("StatelessRandomNormal", 1),
    "TruncatedNormal": ("StatelessTruncatedNormal", 1),
    "Multinomial": ("StatelessMultinomial", 2),
}
RANDOM_OPS = (*_STATELESS, "RandomShuffle", "Dropout")


def next_seed(specializer: Specializer) -> Value:
    interface = specializer.interface
    draws = tensor_of(specializer.store[interface.draws])
    specializer.store[interface.draws] = draws + 1
    return ops.Pack([interface.seed(), ops.Cast(draws, DstT=dtypes.I64)])


@handles(*RANDOM_OPS)
def draw(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    operands = [tensor_of(inputs[0]), *map(operand_of, inputs[1:])]
    return drawn(node.op, operands, node.attrs, next_seed(specializer))


def drawn(name: str, operands: Sequence[Operand], attrs: Attrs, seed: Value) -> Sequence[Value]:
    """The results of a stateful random op, from its stateless form."""
    if name == "RandomShuffle":
        return [ops.StatelessShuffle(operands[0], *ops.StatelessRandomGetKeyCounterAlg(seed))]
    if name == "Dropout":
        return _dropout(ops.Identity(operands[0]), seed, attrs)
    stateless, index = _STATELESS[name]
    attrs = {key: value for key, value in attrs.items() if key not in ("seed", "seed2")}
    return call(stateless, *operands[:index], seed, *operands[index:], **attrs)


def _dropout(x: Value, seed: Value, attrs: Attrs) -> Sequence[Value]:
    """Checks the attributes first, since the internal op would ignore an unknown one."""
    signature = find_signature("Dropout")
    assert signature is not None
    try:
        checked = signature.checked_attrs(attrs)
    except Error as error:
        error.add_subject("Dropout")
        raise
    return call("gradc.dropout", x, seed, **checked)
