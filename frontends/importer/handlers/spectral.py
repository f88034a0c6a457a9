"""Reads back the op that a printed gradient has for a function of a matrix."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler.errors import Error
from ....compiler.ir import Value, call
from ....lowering.builder import trace
from ....lowering.legalizations.spectral import eigenvalues_type
from ....lowering.primitives.control import types_of
from ...source.graph import Node
from ..compile_time import Item, tensor_of
from ..specializer import Specializer, handles


@handles("gradc.spectral")
def spectral(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    operands, order = [tensor_of(item) for item in inputs], node.attrs.get("order")
    if type(order) is not int or not operands:
        raise Error(f"{node.op} needs a matrix, and a whole number for attribute 'order'")

    def body(*params: Value) -> list[Value]:
        return [tensor_of(item) for item in specializer.call(node.attrs.get("function"), params)]

    types = [eigenvalues_type(operands[0]), *types_of(operands[1 + order :])]
    return call(node.op, *operands, order=order, function=trace(body, types).function)
