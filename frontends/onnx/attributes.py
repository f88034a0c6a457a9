"""Decodes a node's attributes, and binds them and its inputs to a converter's parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from onnx import AttributeProto

from ...compiler import dtypes
from ...compiler.errors import Error, UnsupportedError, counted
from ...compiler.ir import Value
from ...lowering.builder import constant
from .converters import Converter, OnnxOp
from .tensors import TensorReader

# The kind of attribute that a parameter's annotation asks for, where no schema says.
_KINDS = {
    "int": AttributeProto.INT,
    "bool": AttributeProto.INT,
    "float": AttributeProto.FLOAT,
    "str": AttributeProto.STRING,
    "Ints": AttributeProto.INTS,
    "Sequence[int]": AttributeProto.INTS,
    "Sequence[float]": AttributeProto.FLOATS,
    "Sequence[str]": AttributeProto.STRINGS,
}


def decoded(attribute: AttributeProto, tensors: TensorReader) -> Any:
    match attribute.type:
        case AttributeProto.INT:
            return attribute.i
        case AttributeProto.FLOAT:
            return attribute.f
        case AttributeProto.STRING:
            return attribute.s.decode(errors="replace")
        case AttributeProto.INTS:
            return tuple(attribute.ints)
        case AttributeProto.FLOATS:
            return tuple(attribute.floats)
        case AttributeProto.STRINGS:
            return tuple(string.decode(errors="replace") for string in attribute.strings)
        case AttributeProto.TENSOR:
            return tensors.dense(attribute.t)
        case AttributeProto.SPARSE_TENSOR:
            return tensors.sparse(attribute.sparse_tensor)
    raise UnsupportedError(f"has an attribute {attribute.name!r} of a kind that is not supported")


def bound_arguments(
    converter: Converter,
    op: OnnxOp,
    operands: Sequence[Any],
    given: Mapping[str, AttributeProto],
    defaults: Mapping[str, AttributeProto],
    tensors: TensorReader,
) -> tuple[list[Any], dict[str, Any]]:
    """The positional and the keyword arguments of a converter."""
    names = list(converter.operands)
    if len(operands) > len(names) and not converter.is_variadic:
        raise UnsupportedError(f"takes {counted(len(names), 'input')}, not {len(operands)}")
    positional = [*operands, *[None] * (len(names) - len(operands))]
    keywords: dict[str, Any] = {}
    for name, attribute in {**defaults, **given}.items():
        if name in converter.keywords and name != "op":
            keywords[name] = _keyword(converter, op, attribute, tensors)
        elif name in names and positional[names.index(name)] is None:
            positional[names.index(name)] = _as_operand(decoded(attribute, tensors), operands)
        elif name not in converter.ignores and not _is_default(attribute, defaults, tensors):
            raise UnsupportedError(f"is not supported with this value of attribute {name!r}")
    keywords.update(converter.fixed, **({"op": op} if "op" in converter.keywords else {}))
    for (name, parameter), operand in zip(converter.operands.items(), positional, strict=False):
        may_be_omitted = parameter.default is None or parameter.annotation.endswith("None")
        if operand is None and not may_be_omitted:
            raise Error(f"needs its input {name!r}")
    for name, parameter in converter.keywords.items():
        if name not in keywords and parameter.default is parameter.empty:
            raise Error(f"needs the attribute {name!r}")
    return positional, keywords


def _is_default(
    attribute: AttributeProto, defaults: Mapping[str, AttributeProto], tensors: TensorReader
) -> bool:
    default = defaults.get(attribute.name)
    return default is not None and decoded(attribute, tensors) == decoded(default, tensors)


def _keyword(
    converter: Converter, op: OnnxOp, attribute: AttributeProto, tensors: TensorReader
) -> Any:
    name = attribute.name
    annotation = converter.keywords[name].annotation.removesuffix(" | None")
    if attribute.type != _KINDS.get(annotation, attribute.type):
        raise Error(f"needs a value of kind {annotation} for attribute {name!r}")
    if annotation == "Closure":
        if name not in op.node.attrs:
            raise UnsupportedError(f"needs a graph of its own for attribute {name!r}")
        return op.node.attrs[name]
    value = decoded(attribute, tensors)
    return bool(value) if annotation == "bool" else value


def _as_operand(attribute: Any, operands: Sequence[Any]) -> Value:
    """An attribute of an old version, as the input that took its place."""
    if isinstance(attribute, float) and dtypes.is_float(operands[0].dtype):
        return constant(attribute, operands[0].dtype)
    numbers = attribute if isinstance(attribute, tuple) else (attribute,)
    are_floats = any(isinstance(number, float) for number in numbers)
    return constant(attribute, dtypes.F32 if are_floats else dtypes.I64)
