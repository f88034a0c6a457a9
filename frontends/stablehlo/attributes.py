"""The types and attributes of a StableHLO module, as Python's values."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np

from ...compiler.errors import Error
from ...compiler.mlir_context import ir
from ...compiler.types import Tensor, is_splat
from ..mlir.attributes import AttributeParser, Type
from ..source.graph import Unreadable

_ENUM = re.compile(r"#\w+<\w+ (\w+)>")
_DIMENSION_NUMBERS = re.compile(r"#stablehlo\.(?:dot|gather|scatter)<")
_FIELD = re.compile(r"(\w+) = (\[[^\]]*\]|\d+)")
# Notes for a partitioner, which have no effect on values.
_SHARDING = ("sdy.", "mhlo.sharding", "xla.sdy.")


@functools.lru_cache(maxsize=4096)
def _parsed_type(text: str) -> Type:
    return AttributeParser(text, "").type() if "#" not in text else Type(text)


def flat_types(type: Any) -> list[Type]:
    """The tensors that a value holds: several for a tuple, and none for a token."""
    if isinstance(type, ir.TupleType):
        return [flat for i in range(type.num_types) for flat in flat_types(type.get_type(i))]
    text = str(type)
    return [] if text == "!stablehlo.token" else [_parsed_type(text)]


def _convolution_axes(text: str) -> dict[str, tuple[int, ...]]:
    """`[b, 0, f]x[0, i, o]->[b, 0, f]` as the axes that gradc's convolution takes."""
    axes = {}
    layouts = re.findall(r"\[([^\]]*)\]", text)
    operands = {"input_axes": "bf", "kernel_axes": "oi", "output_axes": "bf"}
    for (name, letters), layout in zip(operands.items(), layouts, strict=True):
        labels = layout.split(", ")
        axes[name] = tuple(map(labels.index, [*letters, *map(str, range(len(labels) - 2))]))
    return axes


@functools.lru_cache(maxsize=4096)
def _parsed(name: str, text: str) -> dict[str, Any]:
    """Parses an attribute's text. Dimension numbers give an attribute for each of their fields."""
    if enum := _ENUM.fullmatch(text):
        return {name: enum[1]}
    if text.startswith("#stablehlo.conv<"):
        return _convolution_axes(text)
    if _DIMENSION_NUMBERS.match(text):
        return {key: _value(field) for key, field in _FIELD.findall(text)}
    if text.startswith("array<i1"):
        return {name: tuple(match == "true" for match in re.findall("true|false", text))}
    value = _value(text)
    return {} if isinstance(value, Unreadable) else {name: value}  # Such as a hint on accuracy.


def _value(text: str) -> Any:
    try:
        return AttributeParser(text, "").attribute()
    except Error as error:
        return Unreadable(error.message)


def attributes_of(operation: Any) -> dict[str, Any]:
    """The op's own attributes. Those with a dialect's prefix are notes for other tools."""
    attributes = {}
    for name in operation.attributes:
        if "." not in name:
            attributes.update(_parsed(name, str(operation.attributes[name])))
    return attributes


def attribute_text(operation: Any) -> str:
    """The attributes in MLIR's syntax, for an op that gradc passes on as it is."""
    kept = [name for name in operation.attributes if not name.startswith(_SHARDING)]
    return ", ".join(f"{name} = {operation.attributes[name]}" for name in kept)


def constant_value(operation: Any) -> Tensor | Unreadable:
    (type,) = flat_types(operation.results[0].type)
    if isinstance(type.element, str):
        return Unreadable(f"tensors of type {type.element} are not supported")
    try:
        array = np.asarray(memoryview(operation.attributes["value"]))
    except (TypeError, ValueError, BufferError):
        # The bindings give no buffer for half-precision, complex and external values.
        text = operation.get_asm(use_local_scope=True, assume_verified=True)
        value = _value(text[re.search(r"\b(dense|sparse)", text).start() :])  # type: ignore[union-attr]
        return value if isinstance(value, Tensor | Unreadable) else Unreadable("it is not dense")
    # The buffer belongs to the context, which does not outlive the reader.
    stored = np.array(array.flat[0] if is_splat(array) else array, type.element)
    return Tensor(np.broadcast_to(stored, array.shape))
