"""Finds out which of TensorFlow's messages a file holds, and reads it."""

from __future__ import annotations

import re
from typing import Any

from ...compiler.errors import Error, Location
from ...compiler.other_formats import nearly_readable, other_format
from ..source.frontend import ReadOptions
from ..source.graph import Source
from .meta_graph import read_meta_graph, read_saved_model
from .schema import new_message, parse_message
from .table import MAGIC

_OP_NAME = re.compile(r"[\w>.\-/]+")


def read_message(kind: str, message: Any, file: str, options: ReadOptions) -> Source:
    if kind == "SavedModel":
        return read_saved_model(message, file, options)
    if kind == "GraphDef":
        return read_meta_graph(new_message("MetaGraphDef"), message, file, kind, options)
    return read_meta_graph(message, message.graph_def, file, kind, options)


def _nodes(kind: str, message: Any) -> Any:
    if kind == "SavedModel":
        return message.meta_graphs[0].graph_def.node if message.meta_graphs else ()
    return message.node if kind == "GraphDef" else message.graph_def.node


def _parsed_as(kind: str, data: bytes) -> Any | None:
    """Returns the message if its nodes come out with op names. The wire format carries no type."""
    message = parse_message(kind, data)
    nodes = () if message is None else _nodes(kind, message)
    return message if nodes and _OP_NAME.fullmatch(nodes[0].op) else None


def parse_binary(data: bytes, file: str) -> tuple[str, Any]:
    """Returns the kind of the message, and the message."""
    for kind in ("GraphDef", "MetaGraphDef", "SavedModel"):
        if (message := _parsed_as(kind, data)) is not None:
            return kind, message
    if data.endswith(MAGIC):
        advice = "give its graph as the file, and this with --checkpoint"
        raise Error(f"the file is a checkpoint, which holds no graph; {advice}", Location(file))
    unknown = "the file is neither text nor a GraphDef, MetaGraph or SavedModel; is it cut short?"
    raise Error(other_format(data) or nearly_readable(data) or unknown, Location(file))


def parse_text(kind: str, text: str, file: str) -> Any:
    from google.protobuf import text_format  # Slow to import, and binary files do without it.

    message = new_message(kind)
    try:
        text_format.Parse(text, message, allow_unknown_field=True)
    except text_format.ParseError as error:
        cause = re.sub(r"^\d+(:\d+)? : ('.*': )?", "", str(error))
        location = Location(file, error.GetLine() or 0, error.GetColumn() or 1)
        raise Error(f"this text {kind} is malformed: {cause:.200}", location) from None
    except RecursionError:
        raise Error(f"this text {kind} is nested too deeply", Location(file)) from None
    return message
