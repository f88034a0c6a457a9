"""Reads an ONNX model as a source."""

from __future__ import annotations

import functools
import os
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location, UnsupportedError
from ..source.graph import Source, Variable
from . import handlers  # noqa: F401  It registers the dialect's ops.
from .graphs import Scope, Translator, function_name, opsets_of
from .inputs import declarations
from .roles import variable_roles
from .schemas import NEWEST_OPSET
from .tensors import DTYPES, TensorReader
from .wire import parse_model


def read_model(data: bytes, file: str, signature: str | None) -> Source:
    if signature is not None:
        raise Error("an ONNX model has no signatures", Location(file))
    model, raw_data = _parsed(data, file)
    tensors = TensorReader(Path(file).parent if os.path.isfile(file) else None, raw_data)
    translator, opsets = Translator(model, tensors), opsets_of(model.opset_import)
    for function in model.functions:
        name = function_name(function)
        place = functools.partial(_place, file, name)
        translator.add_function(
            name, function, Scope(opsets | opsets_of(function.opset_import), place)
        )

    graph, scope = model.graph, Scope(opsets, functools.partial(_place, file, ""))
    stored = {tensor.name for tensor in graph.initializer}
    stored.update(sparse.values.name for sparse in graph.sparse_initializer)
    inputs = declarations([value for value in graph.input if value.name not in stored])
    for name, attrs in inputs.items():
        scope.declare(name, **attrs)
    variables = _declare_initializers(scope, model, tensors)
    translator.add_nodes(scope, graph.node)
    outputs = tuple(value.name for value in graph.output)
    return Source(
        file,
        f"ONNX, opset {opsets['']}" if "" in opsets else "ONNX",
        scope.graph(inputs, outputs),
        dict(translator.functions),
        outputs,
        scope.tensors,
        variables,
        data_files=tensors.files,
    )


def _place(file: str, function: str, node: str) -> Location:
    return Location(file, node=str(node), function=function)


def _parsed(data: bytes, file: str) -> tuple[onnx.ModelProto, dict[str, memoryview]]:
    try:
        model, raw_data = parse_model(data)
    except DecodeError:
        raise Error("this ONNX model is damaged; is it cut short?", Location(file)) from None
    if not model.graph.output:
        raise Error("this ONNX model has no outputs; is it cut short?", Location(file))
    if (opset := opsets_of(model.opset_import).get("", 0)) > NEWEST_OPSET:
        cause = f"the model has opset {opset}, and the onnx package knows {NEWEST_OPSET} at most"
        raise UnsupportedError(f"{cause}; upgrade that package", Location(file))
    return model, raw_data


def _declare_initializers(
    scope: Scope, model: onnx.ModelProto, tensors: TensorReader
) -> dict[str, Variable]:
    """Declares each as a variable or a constant, and returns the variables."""
    is_trainable, variables = variable_roles(model), {}
    for tensor in model.graph.initializer:
        name = tensor.name
        if name not in is_trainable:
            scope.declare_constant(name, tensors.initializer, tensor)
            continue
        try:
            value = tensors.initializer(tensor)
        except Error as error:
            raise Error(f"the initializer {error.message}", scope.place(name)) from None
        scope.declare(name, "VariableV2", dtype=DTYPES[tensor.data_type], shape=value.shape)
        variables[name] = Variable(name, is_trainable[name], functools.partial(_given, value))
    for sparse in model.graph.sparse_initializer:
        scope.declare_constant(sparse.values.name, tensors.sparse, sparse)
    return variables


def _given(value: Array) -> Array:
    return value
