"""Gives an op the gradient of another op, as TensorFlow's `gradient_override_map` does.

TensorFlow calls the other op's gradient function on the node. That function sees the node's own
operands, attributes and results.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ...autodiff.reverse_mode import or_zeros, pull_back_through
from ...compiler.errors import Error
from ...compiler.ir import Value, call
from ...compiler.plugin_names import ir_name
from ...compiler.signatures import find_signature
from ...lowering import ops
from ...lowering.legalizations.custom_gradients import with_gradient, without_gradient
from ...lowering.primitives.control import types_of
from ...lowering.registry import LEGALIZATIONS
from ...lowering.shortcuts import conj
from ..source.graph import Node
from .compile_time import Item, dereferenced

# The gradient functions of TensorFlow's that read the result, where others read the operands.
_FROM_RESULT: dict[str, Callable[[Value, Value], Value]] = {
    "Exp": lambda y, dy: dy * conj(y),
    "Tanh": lambda y, dy: ops.TanhGrad(y, dy),
    "Sigmoid": lambda y, dy: ops.SigmoidGrad(y, dy),
    "Sqrt": lambda y, dy: ops.SqrtGrad(y, dy),
    "Rsqrt": lambda y, dy: ops.RsqrtGrad(y, dy),
    "Inv": lambda y, dy: ops.ReciprocalGrad(y, dy),
    "Reciprocal": lambda y, dy: ops.ReciprocalGrad(y, dy),
    "Relu": lambda y, dy: ops.ReluGrad(dy, y),
    "Relu6": lambda y, dy: ops.Relu6Grad(dy, y),
    "Softmax": lambda y, dy: (dy - ops.Sum(dy * y, [-1], keep_dims=True)) * y,
    "LogSoftmax": lambda y, dy: dy - ops.Sum(dy, [-1], keep_dims=True) * ops.Exp(y),
}
# These read it too, and have no formula here.
_ALSO_FROM_RESULT = re.compile(
    r"Asinh|Acosh|Erfinv|Ndtri|Dawsn|Bessel.(1|.e)|Pow|ComplexAbs|Max|Min|EuclideanNorm|NthElement"
    r"|CumulativeLogsumexp|R?[Ss]qrtGrad|LRN|RGBToHSV|MaxPool.*|TopK.*|.*CrossEntropyWithLogits"
    r"|.*Segment(Max|Min|Prod)|.*Solve(Ls)?|.*Determinant|Matrix(Inverse|SquareRoot)|Cholesky|Qr"
    r"|.*Eig(V2)?|Svd|FusedBatchNorm.*"
)


def overrides_gradient(node: Node) -> bool:
    """Whether the gradient that the node names is another op's."""
    return ir_name(node.named_gradient) != node.op and is_built_in(node.named_gradient)


def is_built_in(gradient: str) -> bool:
    """Whether a gradient's name is an op's. Any other name stood for Python code."""
    return gradient[:1].isupper() and ir_name(gradient) in LEGALIZATIONS


def with_overridden_gradient(
    node: Node, inputs: Sequence[Item], results: Sequence[Item]
) -> Sequence[Item]:
    """Returns the node's results with the named gradient. One that does not fit refuses if used."""
    xs = [item for item in map(dereferenced, inputs) if isinstance(item, Value)]
    ys = [item for item in results if isinstance(item, Value)]
    if not xs or not ys or len(ys) != len(results):
        return results
    try:
        return with_gradient(ys, xs, lambda *dys: _backward(node, xs, ys, dys))
    except Error as error:
        cause = f"{node.op} cannot take the gradient of {node.named_gradient}: {error.message}"
        return without_gradient(ys, xs, cause)


def _backward(
    node: Node, xs: Sequence[Value], ys: Sequence[Value], dys: Sequence[Value]
) -> Sequence[Value]:
    name = ir_name(node.named_gradient)
    if name in _FROM_RESULT:
        return [_FROM_RESULT[name](ys[0], dys[0])]
    if _ALSO_FROM_RESULT.fullmatch(name):
        raise Error("that gradient reads its own op's result")
    signature = find_signature(name)
    shared = node.attrs.keys() & signature.attributes.keys() if signature else node.attrs.keys()

    def other_op(*operands: Value) -> Sequence[Value]:
        results = call(name, *operands, **{key: node.attrs[key] for key in sorted(shared)})
        if types_of(results) != types_of(ys):
            raise Error("their results have different types")
        return results

    return list(map(or_zeros, pull_back_through(other_op, xs, dys), xs))
