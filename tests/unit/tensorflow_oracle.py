"""Runs a program of the text language on TensorFlow's own kernels."""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.op_def_library import apply_op

from gradc.compiler.signatures import find_signature
from gradc.frontends.source.graph import CALL, LITERAL, Closure
from gradc.frontends.text.parser import parse_program

_BEFORE_ANY_OP_WAS_RETIRED = 1  # A version of GraphDef.


def run_on_tensorflow(text, inputs):
    source = parse_program(text, "")
    with tf.Graph().as_default() as graph:
        old = tf.compat.v1.GraphDef(versions={"producer": _BEFORE_ANY_OP_WAS_RETIRED})
        tf.import_graph_def(old)
        outputs = _Translator(source, list(inputs)).outputs(source.graph, {})
        with tf.compat.v1.Session(graph=graph, config=_without_rewrites()) as session:
            return session.run(outputs, dict(graph.get_collection("feeds")))


def _without_rewrites():
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return config


class _Translator:
    def __init__(self, source, inputs):
        self.source = source
        self.inputs = inputs
        self.last_effect = []  # Statements run in order.

    def outputs(self, graph, arguments):
        values = {name: [argument] for name, argument in arguments.items()}
        for name, node in graph.nodes.items():
            if name not in values:
                operands = [values[edge.node][edge.port] for edge in node.inputs]
                values[name] = self._results(node, operands)
        with tf.control_dependencies(self.last_effect):
            return [_read(values[edge.node][edge.port]) for edge in graph.results]

    def _results(self, node, operands):
        if node.op == LITERAL:
            return [node.attrs["value"]]
        if node.op == CALL:
            return self._call(node.attrs["f"], operands)
        if node.op == "Const":
            return [tf.constant(node.attrs["value"], node.attrs.get("dtype"))]
        if node.name in self.source.variables and operands:
            return [self._variable(node, *operands)]
        results = self._op(node, operands)
        if node.op in ("Placeholder", "PlaceholderV2"):
            tf.compat.v1.add_to_collection("feeds", (results[0], self.inputs.pop(0)))
        return results

    def _call(self, closure, operands):
        graph = self.source.functions[closure.function]
        arguments = dict(zip(graph.params, operands, strict=True))
        return _Translator(self.source, []).outputs(graph, arguments)

    def _variable(self, node, initial):
        """A resource if an op of the program takes it as one, and otherwise a ref."""
        nodes = self.source.graph.nodes.values()
        readers = [other for other in nodes if node.name in other.dependencies()]
        value = np.broadcast_to(np.array(initial, node.attrs["dtype"]), node.attrs["shape"])
        is_resource = any(reader.op.startswith("Resource") for reader in readers)
        variable = tf.compat.v1.Variable(value, use_resource=is_resource)
        self.last_effect = [*self.last_effect, variable.initializer]
        return variable.handle if is_resource else variable._ref()

    def _op(self, node, operands):
        signature = find_signature(node.op)
        grouped = signature.group(operands)
        named = dict(zip([operand.name for operand in signature.operands], grouped, strict=True))
        attrs = dict.fromkeys(signature.defaults)
        attrs |= {key: self._attribute(value, grouped) for key, value in node.attrs.items()}
        with tf.control_dependencies(self.last_effect):
            results = tf.nest.flatten(apply_op(node.op, **named, **attrs))
        first = results[0]
        op = first if isinstance(first, tf.Operation) else first.op
        takes_ref = any(tensor.dtype != tensor.dtype.base_dtype for tensor in op.inputs)
        if (op.op_def.is_stateful or takes_ref) and op.type != "RefSwitch":
            self.last_effect = [op]
        return results

    def _attribute(self, value, operands):
        if isinstance(value, Closure):
            function = tf.function(lambda *given: self._call(value, given), autograph=False)
            return function.get_concrete_function(*map(tf.TensorSpec.from_tensor, operands[-1]))
        if isinstance(value, tuple):
            return [self._attribute(item, operands) for item in value]
        return value


def _read(tensor):
    if tensor.dtype != tf.resource:
        return tf.identity(tensor)
    return tf.raw_ops.ReadVariableOp(resource=tensor, dtype=tensor.op.get_attr("dtype"))
