"""The messages of `schema.proto`.

They live in a private descriptor pool, so gradc and TensorFlow can share a process.
"""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

_PACKAGE = "gradc.tensorflow"
DESCRIPTORS = Path(__file__).with_name("schema.binpb")


@functools.cache
def _pool() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(DESCRIPTORS.read_bytes()).file[0])
    return pool


def enum_numbers(name: str) -> dict[str, int]:
    values = _pool().FindEnumTypeByName(f"{_PACKAGE}.{name}").values
    return {value.name: value.number for value in values}


def new_message(name: str, /, **fields: Any) -> Any:
    """A message of the named type."""
    descriptor = _pool().FindMessageTypeByName(f"{_PACKAGE}.{name}")
    return message_factory.GetMessageClass(descriptor)(**fields)


def parse_message(name: str, data: bytes) -> Any | None:
    """Parses a message of the named type. Returns None if the bytes are not one."""
    message = new_message(name)
    try:
        message.ParseFromString(data)
    except DecodeError:
        return None
    return message
