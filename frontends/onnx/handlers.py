"""Evaluates an ONNX node: by its converter, by the op's function body, or as a call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import AttributeProto

from ...compiler.errors import NOWHERE, Error, UnsupportedError, counted
from ...compiler.ir import Value
from ...compiler.sizes import NeedsSizeError
from ...lowering.folding import NotConstantError, deciding_sizes
from ..importer.compile_time import CompileTimeValue, Failed, Item, dereferenced
from ..importer.specializer import Specializer, handles
from ..source.graph import Closure, Node
from . import DIALECT
from .attributes import bound_arguments
from .converters import CONVERTERS, Converter, OnnxOp, find_converter
from .graphs import FUNCTION_CALL, ORIGIN, Origin, Scope, opsets_of
from .schemas import Schema, find_schema, standard_ops

Attributes = Mapping[str, AttributeProto]


class _Omitted(CompileTimeValue):
    description = "an input that the call omits"


_OMITTED = _Omitted()


@dataclass(frozen=True, eq=False)
class _CallAttributes(CompileTimeValue):
    """The attributes that a function was called with."""

    by_name: Attributes


@handles(FUNCTION_CALL, dialect=DIALECT, takes_failed=True)
@handles(*{*standard_ops(), *(name for name, _ in CONVERTERS)}, dialect=DIALECT)
def evaluate(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    origin: Origin = node.attrs[ORIGIN]
    outputs = tuple(map(bool, origin.proto.output))
    op = OnnxOp(origin.name, origin.version, outputs, specializer, node)
    label = origin.name if origin.function else f"{op.name}-{op.version}"
    try:
        results = _results(op, origin, _operands(origin, inputs), _attributes(origin, inputs))
    except Error as error:
        if error.location == NOWHERE:
            error.add_subject(label)
        raise

    def result(index: int) -> Item:
        given = results[index] if index < len(results) else None
        cause = f"{label} does not give its output {origin.proto.output[index]!r}"
        return Failed(UnsupportedError(cause, node.location)) if given is None else given

    return [result(index) for index, is_named in enumerate(outputs) if is_named]


def _operands(origin: Origin, inputs: Sequence[Item]) -> list[Item | None]:
    items = map(dereferenced, inputs)
    listed = [next(items) if name else _OMITTED for name in origin.proto.input]
    while listed and listed[-1] is _OMITTED:
        listed.pop()
    return [None if item is _OMITTED else item for item in listed]


def _attributes(origin: Origin, inputs: Sequence[Item]) -> Attributes:
    """The node's attributes. One that refers to an attribute that the call lacks is left out."""
    attributes = {}
    for attribute in origin.proto.attribute:
        if not attribute.ref_attr_name:
            attributes[attribute.name] = attribute
            continue
        call = inputs[-1]
        assert isinstance(call, _CallAttributes)
        if (referred := call.by_name.get(attribute.ref_attr_name)) is not None:
            attributes[attribute.name] = renamed = AttributeProto()
            renamed.CopyFrom(referred)
            renamed.name = attribute.name
    return attributes


def _results(
    op: OnnxOp, origin: Origin, operands: Sequence[Item | None], attributes: Attributes
) -> Sequence[Item | None]:
    if (function := origin.function) is not None:
        defaults: Attributes = {default.name: default for default in function.attribute_proto}
        return _call(op, op.node.attrs["f"], function, operands, {**defaults, **attributes})
    schema, converter = find_schema(op.name, origin.opset), find_converter(op.name, op.version)
    defaults = schema.defaults if schema else {}
    if schema:
        schema.check_operands(operands)
        schema.check_attributes(attributes)
        if len(op.outputs) > schema.most_outputs:
            raise Error(f"has {counted(schema.most_outputs, 'output')}, not {len(op.outputs)}")
    if converter is None:
        assert schema is not None
        return _expand(op, origin, schema, operands, {**defaults, **attributes})
    if not converter.takes_sequences:
        for operand in operands:
            if isinstance(operand, CompileTimeValue):
                raise Error(f"needs tensors, not {operand.description}")
    tensors = origin.translator.tensors
    return _convert(
        converter, *bound_arguments(converter, op, operands, attributes, defaults, tensors)
    )


def _convert(
    converter: Converter, operands: Sequence[Any], keywords: Mapping[str, Any]
) -> Sequence[Item | None]:
    try:
        results = converter.function(*operands, **keywords)
    except NotConstantError as error:
        names = [
            name for name, x in zip(converter.operands, operands, strict=False) if x is error.value
        ]
        if sizes := deciding_sizes(error.value):
            error.rephrase(NeedsSizeError(sizes).message)
            error.has_subject = False
        elif names:
            cause = "to be a constant, but it depends on run-time data"
            error.rephrase(f"needs its input {names[0]!r} {cause}")
            error.has_subject = False
        raise
    return [results] if isinstance(results, Value | CompileTimeValue) else list(results)


def _call(
    op: OnnxOp,
    closure: Closure,
    function: onnx.FunctionProto,
    operands: Sequence[Item | None],
    attributes: Attributes,
) -> Sequence[Item]:
    if len(operands) > len(function.input):
        raise Error(f"takes {counted(len(function.input), 'input')}, not {len(operands)}")
    padded = [*operands, *[None] * (len(function.input) - len(operands))]
    arguments = [_OMITTED if operand is None else operand for operand in padded]
    return op.specializer.call(closure, [*arguments, _CallAttributes(attributes)])


def _expand(
    op: OnnxOp,
    origin: Origin,
    schema: Schema,
    operands: Sequence[Item | None],
    attributes: Attributes,
) -> Sequence[Item]:
    """Evaluates the function body that the standard defines an op by."""
    body = _function_body(origin, schema, operands, attributes)
    translator, location = origin.translator, op.node.location
    scope = Scope(opsets_of(body.opset_import) or {"": origin.opset}, lambda _: location)
    known = len(translator.functions)
    closure = translator.add_function(f"{op.name} #{known}", body, scope)
    op.specializer.functions.include(translator.functions)
    return _call(op, closure, body, operands, attributes)


def _function_body(
    origin: Origin, schema: Schema, operands: Sequence[Item | None], attributes: Attributes
) -> onnx.FunctionProto:
    definition = schema.definition
    if definition.has_function:
        version = _body_version(definition.function_opset_versions, origin.opset)
        return onnx.FunctionProto.FromString(definition.get_function_with_opset_version(version))
    version = _body_version(definition.context_dependent_function_opset_versions, origin.opset)
    pairs = zip(origin.proto.input, operands, strict=False)
    inputs = ["" if operand is None else name for name, operand in pairs]
    node = onnx.NodeProto(input=inputs, output=origin.proto.output, attribute=attributes.values())
    types = [_type_proto(operand).SerializeToString() for operand in operands]
    encoded = definition.get_context_dependent_function_with_opset_version(
        version, node.SerializeToString(), types
    )
    body = onnx.FunctionProto.FromString(encoded)
    if not body.node:
        raise Error("is not defined for these inputs and attributes")
    return body


def _body_version(versions: Sequence[int], opset: int) -> int:
    """The newest that the opset has. A body may also have been written for a later one only."""
    return max((version for version in versions if version <= opset), default=min(versions))


def _type_proto(operand: Item | None) -> onnx.TypeProto:
    if not isinstance(operand, Value):
        return onnx.TypeProto()
    shape = [size if isinstance(size, int) else str(size) for size in operand.shape]
    code = onnx.helper.np_dtype_to_tensor_dtype(operand.dtype)
    return onnx.helper.make_tensor_type_proto(code, shape)
