"""Parses a model, but leaves its initializers' bytes where they are in the file.

protobuf would copy them once to parse, and once more to hand them over.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

_VARINT, _FIXED_64, _DELIMITED, _FIXED_32 = 0, 1, 2, 5
_LONGEST_VARINT = 10  # Bytes.
_PROSE = ("doc_string", "producer_name", "producer_version", "value")


def parse_model(data: bytes) -> tuple[onnx.ModelProto, dict[str, memoryview]]:
    """Returns the model, and by name the `raw_data` that the main graph's initializers now lack."""
    model, raw_data = onnx.ModelProto(), {}
    for graph in _merge_except(model, "graph", memoryview(data)):
        for encoded in _merge_except(model.graph, "initializer", graph):
            tensor = model.graph.initializer.add()
            if contents := _merge_except(tensor, "raw_data", encoded):
                raw_data[tensor.name] = contents[-1]
    return model, raw_data


def invalid_names(message: Message) -> Iterator[bytes]:
    """Yields the names, at any depth, that are not UTF-8. protobuf gives those as bytes."""
    for field, value in message.ListFields():
        is_single = isinstance(value, Message | str | bytes)
        members: Any = [value] if is_single else value
        if field.type == field.TYPE_MESSAGE:
            for member in members:
                yield from invalid_names(member)
        elif field.type == field.TYPE_STRING and field.name not in _PROSE:
            yield from (member for member in members if isinstance(member, bytes))


def _merge_except(message: Message, field: str, data: memoryview) -> list[memoryview]:
    """Parses all other fields into the message, and returns the contents of this one."""
    wanted = message.DESCRIPTOR.fields_by_name[field].number << 3 | _DELIMITED
    skipped, merged = [], 0
    for tag, start, contents, end in _fields(data):
        if tag == wanted:
            message.MergeFromString(bytes(data[merged:start]))
            skipped.append(data[contents:end])
            merged = end
    message.MergeFromString(bytes(data[merged:]))
    return skipped


def _fields(data: memoryview) -> Iterator[tuple[int, int, int, int]]:
    """Yields each field's tag, and where it starts, its contents start, and it ends."""
    end = 0
    while (start := end) < len(data):
        tag, contents = _varint(data, start)
        if (kind := tag & 7) == _VARINT:
            end = _varint(data, contents)[1]
        elif kind == _DELIMITED:
            length, contents = _varint(data, contents)
            end = contents + length
        elif kind in (_FIXED_64, _FIXED_32):
            end = contents + (8 if kind == _FIXED_64 else 4)
        else:
            raise DecodeError
        if end > len(data):
            raise DecodeError
        yield tag, start, contents, end


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[start : start + _LONGEST_VARINT]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, start + index + 1
    raise DecodeError
