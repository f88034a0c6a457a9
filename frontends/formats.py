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
from . import exported, onnx, stablehlo, tensorflow, text
from . import xla as xla  # It has no files of its own, only handlers for TensorFlow's.
from .source.frontend import Contents, Frontend, ReadOptions, no_training_function
from .source.graph import Source
from .source.stored_weights import StoredWeights

# The first that detects a file reads it. The last two take any binary file, and any text.
FRONTENDS = [
    *(stablehlo.FRONTEND, exported.FRONTEND, onnx.FRONTEND),
    *(tensorflow.MLIR, tensorflow.MESSAGES, text.FRONTEND),
]
_PIECE = 2**24  # Bytes.


def read_file(path: Path, options: ReadOptions) -> Source:
    return read_bytes(*_file_at(path), options)


def stored_weights(path: Path, options: ReadOptions) -> StoredWeights:
    """Opens a model's file for `update`."""
    suffixes = [suffix for frontend in FRONTENDS for suffix in frontend.prefix_suffixes]
    candidates = (Path(f"{path}{suffix}") for suffix in ("", *suffixes))
    path = next(filter(os.path.exists, candidates), path)
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):
        raise Error("this must be a regular file", Location(str(path)))
    contents = _contents(*_file_at(path))
    frontend = _frontend_for(contents, options)
    if frontend.stored_weights is None:
        cause = "only ONNX and TensorFlow's messages and checkpoints can be updated"
        raise Error(f"{cause}; --weights gives any graph new values", Location(contents.file))
    return frontend.stored_weights(contents, options)


def _file_at(path: Path) -> tuple[bytes, str]:
    """The bytes and the name of a file, or of the one that a folder stands for."""
    if os.path.isdir(path):
        names = [name for frontend in FRONTENDS for name in frontend.folder_files]
        held = [path / name for name in names if os.path.isfile(path / name)]
        if not held:
            raise Error(f"this folder is no SavedModel: it has no {names[0]}", Location(str(path)))
        path = held[0]
    with opened(path) as stream:
        _require_small(path.stat().st_size, str(path))
        return read_stream(stream, str(path)), str(path)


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
        return _read(_contents(data, file), options)


def read_text(characters: str, file: str, options: ReadOptions) -> Source:
    return _read(_text_contents(characters, file), options)


def _contents(data: bytes, file: str) -> Contents:
    characters = decoded(data)
    return Contents(file, data) if characters is None else _text_contents(characters, file)


def _text_contents(characters: str, file: str) -> Contents:
    lines = io.StringIO(characters.removeprefix("\ufeff"), newline=None)
    return Contents(file, text=lines.read())


@collector_paused()
def _read(contents: Contents, options: ReadOptions) -> Source:
    return _frontend_for(contents, options).read(contents, options)


def _frontend_for(contents: Contents, options: ReadOptions) -> Frontend:
    frontend = next(frontend for frontend in FRONTENDS if frontend.detects(contents))
    if options.training and not frontend.takes_checkpoint:
        raise no_training_function(contents.file)
    if options.checkpoint and not frontend.takes_checkpoint:
        message = "only a GraphDef, MetaGraph or SavedModel takes a checkpoint"
        raise Error(message, Location(contents.file))
    return frontend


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
