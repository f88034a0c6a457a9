"""Finds out which of TensorFlow's messages a file holds, and reads it."""

from __future__ import annotations

import re
from typing import Any

from google.protobuf.message import DecodeError

from ..errors import Error, Location
from ..source import Source
from .graphdef import read_graph_def
from .schema import new_message

_OP_NAME = re.compile(r"[\w>.\-/]+")


def _read_message(kind: str, message: Any, file: str) -> Source:
    return read_graph_def(message if kind == "GraphDef" else message.graph_def, file, kind)


def read_binary(data: bytes, file: str) -> Source | None:
    """None if the bytes are no message of TensorFlow's."""
    # The wire format carries no type, so the test is whether the nodes come out with op names.
    for kind in ("GraphDef", "MetaGraphDef"):
        message = new_message(kind)
        try:
            message.ParseFromString(data)
        except DecodeError:
            continue
        nodes = message.node if kind == "GraphDef" else message.graph_def.node
        if nodes and _OP_NAME.fullmatch(nodes[0].op):
            return _read_message(kind, message, file)
    return None


def read_text(kind: str, text: str, file: str) -> Source:
    from google.protobuf import text_format  # Slow to import, and binary files do without it.

    message = new_message(kind)
    try:
        text_format.Parse(text, message, allow_unknown_field=True)
    except text_format.ParseError as error:
        cause = re.sub(r"^\d+(:\d+)? : ('.*': )?", "", str(error))
        location = Location(file, error.GetLine() or 0, error.GetColumn() or 1)
        raise Error(f"this text {kind} is malformed: {cause:.200}", location) from None
    return _read_message(kind, message, file)
