"""Tells a file's format from its content, and hands it to that format's front end."""

from __future__ import annotations

import io
import json
import os
from pathlib import Path
from typing import BinaryIO

from ..compiler.errors import Error, Location
from ..compiler.files import opened
from ..compiler.limits import LARGEST_FILE, past_limit
from ..compiler.other_formats import CONTROL_CHARACTERS, OPENING_BYTES
from ..compiler.stages import collector_paused, stage
from . import onnx, stablehlo, tensorflow, text
from . import xla as xla  # It has no files of its own, only handlers for TensorFlow's.
from .source.frontend import Contents, ReadOptions, no_training_function
from .source.graph import Source

# The first that detects a file reads it. The last two take any binary file, and any text.
FRONTENDS = [stablehlo.FRONTEND, onnx.FRONTEND, tensorflow.MLIR, tensorflow.MESSAGES, text.FRONTEND]
_PIECE = 2**24  # Bytes.


def read_file(path: Path, options: ReadOptions) -> Source:
    if os.path.isdir(path):
        names = [name for frontend in FRONTENDS for name in frontend.folder_files]
        held = [path / name for name in names if os.path.isfile(path / name)]
        if not held:
            raise Error(f"this folder is no SavedModel: it has no {names[0]}", Location(str(path)))
        path = held[0]
    with opened(path) as stream:
        _require_small(path.stat().st_size, str(path))
        data = read_stream(stream, str(path))
    return read_bytes(data, str(path), options)


def read_stream(stream: BinaryIO, file: str) -> bytes:
    """Reads up to the limit on files. A pipe or a device tells no size, and may never end."""
    data = io.BytesIO()
    while piece := stream.read(_PIECE):
        _require_small(data.tell() + len(piece), file)
        if not data.tell() and not any(piece[:OPENING_BYTES]):
            raise Error(
                "the file starts with nothing but zero bytes, as no graph does", Location(file)
            )
        data.write(piece)
    return data.getvalue()


def _require_small(size: int, file: str) -> None:
    if size > LARGEST_FILE:
        cause = past_limit(f"the file has {size:,} bytes or more", LARGEST_FILE)
        raise Error(f"{cause}; keep the weights in a checkpoint", Location(file))


def read_bytes(data: bytes, file: str, options: ReadOptions) -> Source:
    with stage("read"):
        if (characters := decoded(data)) is not None:
            return read_text(characters, file, options)
        return _read(Contents(file, data), options)


def read_text(characters: str, file: str, options: ReadOptions) -> Source:
    lines = io.StringIO(characters.removeprefix("\ufeff"), newline=None)
    return _read(Contents(file, text=lines.read()), options)


@collector_paused()
def _read(contents: Contents, options: ReadOptions) -> Source:
    frontend = next(frontend for frontend in FRONTENDS if frontend.detects(contents))
    if options.training and not frontend.takes_checkpoint:
        raise no_training_function(contents.file)
    if options.checkpoint and not frontend.takes_checkpoint:
        message = "only a GraphDef, MetaGraph or SavedModel takes a checkpoint"
        raise Error(message, Location(contents.file))
    return frontend.read(contents, options)


def decoded(data: bytes) -> str | None:
    """The file as text, or None if it is binary."""
    encoding = json.detect_encoding(data)
    if CONTROL_CHARACTERS.search(data[:OPENING_BYTES].decode(encoding, "replace")):
        return None  # Without decoding all of a large file.
    try:
        characters = data.decode(encoding)
    except UnicodeDecodeError:
        characters = data.removeprefix("\ufeff".encode()).decode("latin-1")  # As 0.1.0 promised.
    return None if CONTROL_CHARACTERS.search(characters) else characters
