"""Tells a file's format from its content, and hands it to that format's reader."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from .entries import NO_CHOICES, Choices, entered, no_training_function
from .errors import Error, Location
from .files import contents_of
from .source import Source
from .stages import collector_paused, stage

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
_LFS_POINTER = "version https://git-lfs"
_EXPORT = "export the model as a SavedModel"
_OTHER_FORMATS = {
    rb"\x80[\x02-\x05]": "a Python pickle, which gradc never loads",
    rb"\x89HDF": f"HDF5, which holds no graph; {_EXPORT}",
    rb"PK\x03\x04": f"a zip archive; unpack it, or if it is a .keras file, {_EXPORT}",
    rb"\x1f\x8b": "compressed with gzip; unpack it",
    rb"....TFL3": f"a TensorFlow Lite model; {_EXPORT}",
    rb".+ML\xefR.StableHLO_v": "a serialized jax.export.Exported; write its "
    "mlir_module_serialized to a file instead",
    rb".*\x57\xfb\x80\x8b\x24\x75\x47\xdb\Z": "a checkpoint, which holds no graph; give its "
    "graph as the file, and this with --checkpoint",
}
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
    return read_bytes(contents_of(path), str(path), choices)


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
    for mark, description in _OTHER_FORMATS.items():
        if re.match(mark, data, re.DOTALL):
            return f"the file is {description}"
    return "the file is neither text nor a GraphDef, MetaGraph or SavedModel; is it cut short?"


@collector_paused()
def read_text(text: str, file: str, choices: Choices = NO_CHOICES) -> Source:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith(_LFS_POINTER):
        raise Error(
            "the file is a Git LFS pointer; get its content with git lfs pull", Location(file)
        )
    for kind, opening in _TEXT_MESSAGES.items():
        if opening.match(text):
            from .tensorflow import messages

            return messages.read_text(kind, text, file, choices)
    if _MLIR.match(text):
        return _read_mlir(text, file, choices)
    _require_no_values(file, choices)
    from .text.parser import parse_program

    source = parse_program(text, file)
    return source if choices.signature is None else entered(source, choices.signature)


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
        from .mlir.tf_dialect import read_module

        return read_module(contents, file, choices.signature)
    from .mlir.stablehlo_dialect import read_stablehlo

    return read_stablehlo(contents, file, choices.signature)


def decoded(data: bytes) -> str | None:
    """The file as text, or None if it is binary."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")  # What an older editor may have left in a comment.
    return None if _CONTROL_CHARACTERS.search(text) else text
