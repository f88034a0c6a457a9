"""TensorFlow's Xla* ops, whose meaning is StableHLO's.

They stand above both formats: TensorFlow's files hold them, and the StableHLO reader does the work.
That reader needs jaxlib's bindings, so it is imported only when a graph has such an op.
"""

from __future__ import annotations

import importlib
from collections.abc import Sequence

from ...compiler.errors import NOWHERE, Error
from ..importer.compile_time import Item, tensor_of
from ..importer.specializer import Specializer, apply_op, handles
from ..source.graph import Node

_NO_SAVED_GRADIENT = "The jax2tf-converted function does not support gradients"


@handles("XlaCallModule", "XlaDot", "XlaDotV2", "XlaConv", "XlaConvV2", "XlaGather", "XlaScatter")
@handles("XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2", "XlaVariadicSort")
@handles("XlaReduceWindow", "XlaSelectAndScatter")
def xla_op(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    translate = importlib.import_module(f"{__name__}.translations").TRANSLATIONS[node.op]
    try:
        results: Sequence[Item] = translate(specializer, node, *map(tensor_of, inputs))
    except Error as error:
        if error.location == NOWHERE and not error.has_subject:
            error.add_subject(node.op)
        raise
    return results


@handles("PreventGradient")
def prevent_gradient(
    specializer: Specializer, node: Node, inputs: Sequence[Item]
) -> Sequence[Item]:
    """jax2tf forbids the gradient only because TensorFlow could not derive it. gradc can."""
    if not node.attrs.get("message", "").startswith(_NO_SAVED_GRADIENT):
        return apply_op(node, inputs)
    cause = "jax2tf saved this function without its gradient, and so without any custom one"
    specializer.doubts.add(cause, "its ops are differentiated as written", node.location)
    return [tensor_of(inputs[0])]
