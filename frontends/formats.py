"""Tells a file's format from its content, and hands it to that format's reader."""

from __future__ import annotations

import codecs
import io
import re
from pathlib import Path
from typing import BinaryIO

from ..compiler.errors import Error, Location
from ..compiler.files import opened
from ..compiler.limits import LARGEST_FILE, LARGEST_PROGRAM, past_limit
from ..compiler.other_formats import OPENING_BYTES, other_format
from ..compiler.stages import collector_paused, stage
from .source.entries import NO_CHOICES, Choices, entered, no_training_function
from .source.graph import Source

_COMMENTS = r"(?:\s++|#[^\n]*+)*+"
_TEXT_MESSAGES = {
    "GraphDef": re.compile(_COMMENTS + r"(node|library|versions)\s*:?\s*[{<]|version\s*:"),
    "MetaGraphDef": re.compile(_COMMENTS + r"(meta_info_def|graph_def)\s*:?\s*[{<]"),
    "SavedModel": re.compile(
        _COMMENTS + r"(saved_model_schema_version\s*:|meta_graphs\s*:?\s*[{<])"
    ),
}
_MLIR = re.compile(
    r"(?:\s++|//[^\n]*+|[#!][\w.]++ *=[^\n]*+)*+"  # Comments and aliases.
    r'(module\s*(@|\{|attributes\b)|(func\.)?func\s+(\w+\s+)?@|"(builtin\.module|func\.func)")'
)
_BYTECODE = b"ML\xefR"
_TENSORFLOW_OP = re.compile(r'= "?tf(_executor)?\.[A-Za-z]')
_STABLEHLO = re.compile(r'= "?(stable|[cmv])hlo\.|\{gradc\.name|jax\.result_info')
_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_EXPORTED = re.compile(rb"ML\xefR.StableHLO_v", re.DOTALL)
_PIECE = 2**24  # Bytes.
_UNMARKED_UTF16 = ((rb"(?:[\t-~]\0){4}", "utf-16-le"), (rb"(?:\0[\t-~]){4}", "utf-16-be"))
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_file(path: Path, choices: Choices = NO_CHOICES) -> Source:
    if path.is_dir():
        held = [path / name for name in _SAVED_MODEL_FILES if (path / name).is_file()]
        if not held:
            raise Error(
                f"this folder is no SavedModel: it has no {_SAVED_MODEL_FILES[0]}",
                Location(str(path)),
            )
        path = held[0]
    with opened(path) as stream:
        _require_small(path.stat().st_size, str(path))
        data = read_stream(stream, str(path))
    return read_bytes(data, str(path), choices)


def read_stream(stream: BinaryIO, file: str) -> bytes:
    """A pipe or a device tells no size, and may never end."""
    data = io.BytesIO()
    while piece := stream.read(_PIECE):
        _require_small(data.tell() + len(piece), file)
        data.write(piece)
    return data.getvalue()


def _require_small(size: int, file: str) -> None:
    if size > LARGEST_FILE:
        cause = past_limit(f"the file has {size:,} bytes or more", LARGEST_FILE)
        raise Error(f"{cause}; keep the weights in a checkpoint", Location(file))


@collector_paused()
def read_bytes(data: bytes, file: str, choices: Choices = NO_CHOICES) -> Source:
    with stage("read"):
        text = decoded(data)
        return _read_binary(data, file, choices) if text is None else read_text(text, file, choices)


def _read_binary(data: bytes, file: str, choices: Choices) -> Source:
    if data.startswith(_BYTECODE):
        return _read_mlir(data, file, choices)
    # Each reader is imported when it is needed: start-up time is most of a small compilation.
    from .tensorflow import messages

    source = messages.read_binary(data, file, choices)
    if source is None:
        raise Error(_what_else(data), Location(file))
    return source


def _what_else(data: bytes) -> str:
    from .tensorflow.table import MAGIC

    if data.endswith(MAGIC):
        advice = "give its graph as the file, and this with --checkpoint"
        return f"the file is a checkpoint, which holds no graph; {advice}"
    if description := other_format(data):
        return description
    if _EXPORTED.search(data):
        advice = "write its mlir_module_serialized to a file instead"
        return f"the file is a serialized jax.export.Exported; {advice}"
    if stray := _stray_character(data):
        return stray
    return "the file is neither text nor a GraphDef, MetaGraph or SavedModel; is it cut short?"


def _stray_character(data: bytes) -> str | None:
    """Where a file that is text but for a few control characters has the first."""
    text = data[:_PIECE].decode(_encoding(data), "replace")
    found = _CONTROL_CHARACTERS.search(text)
    if found is None or len(_CONTROL_CHARACTERS.findall(text)) > len(text) // 50:
        return None
    line = text.count("\n", 0, found.start()) + 1
    return f"line {line} holds the control character {found[0]!r}; remove it"


@collector_paused()
def read_text(text: str, file: str, choices: Choices = NO_CHOICES) -> Source:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    for kind, opening in _TEXT_MESSAGES.items():
        if opening.match(text):
            from .tensorflow import messages

            return messages.read_text(kind, text, file, choices)
    if _MLIR.match(text):
        return _read_mlir(text, file, choices)
    _require_no_values(file, choices)
    source = _read_program(text, file)
    return source if choices.signature is None else entered(source, choices.signature)


def _read_program(text: str, file: str) -> Source:
    from .text.parser import parse_program

    if len(text) > LARGEST_PROGRAM:
        cause = past_limit(f"the program has {len(text):,} characters", LARGEST_PROGRAM)
        raise Error(cause, Location(file))
    try:
        return parse_program(text, file)
    except Error:
        if description := other_format(text[:OPENING_BYTES].encode(errors="replace")):
            raise Error(description, Location(file)) from None
        raise


def _require_no_values(file: str, choices: Choices) -> None:
    if choices.training:
        raise no_training_function(file)
    if choices.checkpoint is not None:
        raise Error("only a GraphDef, MetaGraph or SavedModel takes a checkpoint", Location(file))


def _read_mlir(contents: str | bytes, file: str, choices: Choices) -> Source:
    _require_no_values(file, choices)
    if isinstance(contents, str) and (
        _TENSORFLOW_OP.search(contents) or not _STABLEHLO.search(contents)
    ):
        from .tensorflow.tf_dialect import read_module

        return read_module(contents, file, choices.signature)
    from .stablehlo.dialect import read_stablehlo

    return read_stablehlo(contents, file, choices.signature)


def decoded(data: bytes) -> str | None:
    """The file as text, or None if it is binary."""
    encoding = _encoding(data)
    if encoding == "utf-8" and _CONTROL_CHARACTERS.search(data[:OPENING_BYTES].decode("latin-1")):
        return None  # Without decoding all of a large file.
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        # What an older editor may have left in a comment.
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    return None if _CONTROL_CHARACTERS.search(text) else text


def _encoding(data: bytes) -> str:
    marked = (name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark))
    unmarked = (name for pattern, name in _UNMARKED_UTF16 if re.match(pattern, data))
    return next(marked, None) or next(unmarked, "utf-8")
