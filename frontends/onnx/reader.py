"""Reads an ONNX model as a source."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location, UnsupportedError
from ..source.graph import Edge, Node, Source, Variable
from . import handlers  # noqa: F401  It registers the dialect's ops.
from .graphs import Scope, Translator, function_name, opsets_of
from .initializers import Roles, initializers_of, roles_of
from .inputs import declarations
from .schemas import NEWEST_OPSET
from .tensors import DTYPES, TensorReader
from .wire import invalid_names, parse_model


def read_model(
    data: bytes, file: str, folder: Path | None, only_variables: Collection[str] | None = None
) -> Source:
    """`folder` holds any external data. Initializers outside `only_variables` are constants."""
    model, raw_data = parsed(data, file)
    tensors = TensorReader(folder, raw_data)
    translator, opsets = Translator(model, tensors), opsets_of(model.opset_import)
    for function in model.functions:
        name, own_opsets = function_name(function), opsets_of(function.opset_import)
        place = functools.partial(_place, file, name)
        translator.add_function(name, function, Scope(opsets | own_opsets, place))

    graph = model.graph
    stored = {tensor.name for tensor in initializers_of(graph)}
    inner = stored - {tensor.name for tensor in graph.initializer}
    scope = Scope(opsets, functools.partial(_place, file, ""), hoisted=inner)
    stored.update(sparse.values.name for sparse in graph.sparse_initializer)
    inputs = declarations([value for value in graph.input if value.name not in stored])
    for name, attrs in inputs.items():
        scope.declare(name, **attrs)
    arrays = initializer_arrays(graph, tensors, file)
    chosen = arrays if only_variables is None else arrays.keys() & only_variables
    roles = roles_of(model, {name: x for name, x in arrays.items() if name in chosen})
    _declare_initializers(scope, graph, tensors, arrays, roles)
    translator.add_nodes(scope, graph.node)
    outputs = tuple(value.name for value in graph.output)
    source = Source(
        file,
        f"ONNX, opset {opsets['']}" if "" in opsets else "ONNX",
        scope.graph(inputs, outputs),
        dict(translator.functions),
        outputs,
        scope.tensors,
        data_files=tensors.files,
    )
    return _with_variables(source, arrays, roles)


def _place(file: str, function: str, node: str) -> Location:
    return Location(file, node=node, function=function)


def parsed(data: bytes, file: str) -> tuple[onnx.ModelProto, dict[str, memoryview]]:
    """Like `parse_model`, but it refuses a model that gradc cannot read."""
    try:
        model, raw_data = parse_model(data)
    except DecodeError:
        raise Error("this ONNX model is damaged; is it cut short?", Location(file)) from None
    if (name := next(invalid_names(model), None)) is not None:
        raise Error(f"this ONNX model is damaged: {name!r:.60} is no valid name", Location(file))
    if not model.graph.output:
        raise Error("this ONNX model has no outputs; is it cut short?", Location(file))
    if (opset := opsets_of(model.opset_import).get("", 0)) > NEWEST_OPSET:
        cause = f"the model has opset {opset}, and the onnx package knows {NEWEST_OPSET} at most"
        raise UnsupportedError(f"{cause}; upgrade that package", Location(file))
    return model, raw_data


def initializer_arrays(
    graph: onnx.GraphProto, tensors: TensorReader, file: str
) -> dict[str, Array]:
    """The dense initializers whose dtypes are supported, by name."""
    arrays = {}
    for tensor in initializers_of(graph):
        try:
            if tensor.data_type in DTYPES:
                arrays[tensor.name] = tensors.initializer(tensor)
        except Error as error:
            raise Error(f"the initializer {error.message}", _place(file, "", tensor.name)) from None
    return arrays


def _declare_initializers(
    scope: Scope,
    graph: onnx.GraphProto,
    tensors: TensorReader,
    arrays: Mapping[str, Array],
    roles: Roles,
) -> None:
    for tensor in initializers_of(graph):
        if (name := tensor.name) in roles.is_trainable:
            scope.declare(name, "VariableV2", dtype=arrays[name].dtype, shape=arrays[name].shape)
        elif copy := roles.copies.get(name):
            attrs = {"permutation": (1, 0) if copy.is_transposed else (0, 1)}
            original, place = (Edge(copy.variable),), scope.place(name)
            scope.add(Node(name, "stablehlo.transpose", original, attrs, location=place), [name])
        else:
            scope.declare_constant(name, tensors.initializer, tensor)
    for sparse in graph.sparse_initializer:
        scope.declare_constant(sparse.values.name, tensors.sparse, sparse)


def _with_variables(source: Source, arrays: Mapping[str, Array], roles: Roles) -> Source:
    variables = {
        name: Variable(name, is_trainable, functools.partial(arrays.get, name))
        for name, is_trainable in roles.is_trainable.items()
    }
    return replace(source, variables=variables, synonyms=synonyms_of(roles))


def synonyms_of(roles: Roles) -> dict[str, str]:
    """The variable that each layer's path stands for."""
    return {
        path: roles.copies[name].variable if name in roles.copies else name
        for name, path in roles.layer_paths.items()
    }
