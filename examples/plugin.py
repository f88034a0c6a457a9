"""A plug-in with an op, a gradient and a pass.

gradc examples/plugged.txt --plugin examples/plugin.py
"""

from collections.abc import Sequence

import gradc
from gradc import Function, Op, Value, ops


def swish(x: Value, *, beta: float = 1.0) -> Value:
    """x · sigmoid(beta · x)."""
    return x * ops.Sigmoid(beta * x)


def straight_through(op: Op, dy: Value) -> Value:
    return dy


def soften(function: Function) -> Function:
    """replace Relu by Softplus"""

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        return [ops.Softplus(operands[0])] if op.name == "Relu" else None

    return gradc.rewrite(function, visit)


gradc.register_op("Swish", swish)
gradc.register_gradient("Round", straight_through)
gradc.register_pass("soften", soften)
