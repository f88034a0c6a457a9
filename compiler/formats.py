"""Tells a file's format from its content, and hands it to that format's reader."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from .errors import Error, Location
from .source import Source

_COMMENTS = r"(?:\s++|#[^\n]*+)*+"
_TEXT_MESSAGES = {
    "GraphDef": re.compile(_COMMENTS + r"(node|library|versions)\s*:?\s*[{<]|version\s*:"),
    "MetaGraphDef": re.compile(_COMMENTS + r"(meta_info_def|graph_def)\s*:?\s*[{<]"),
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def contents_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror}", Location(str(path))) from None


def read_file(path: Path) -> Source:
    return read_bytes(contents_of(path), str(path))


def read_bytes(data: bytes, file: str) -> Source:
    text = decoded(data)
    if text is not None:
        return read_text(text, file)
    # Each reader is imported when it is needed: start-up time is most of a small compilation.
    from .tensorflow import messages

    source = messages.read_binary(data, file)
    if source is None:
        message = "the file is neither text nor a GraphDef or MetaGraphDef; is it cut short?"
        raise Error(message, Location(file))
    return source


def read_text(text: str, file: str) -> Source:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    for kind, opening in _TEXT_MESSAGES.items():
        if opening.match(text):
            from .tensorflow import messages

            return messages.read_text(kind, text, file)
    from .text.parser import parse_program

    return parse_program(text, file)


def decoded(data: bytes) -> str | None:
    """The file as text, or None if it is binary."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")  # What an older editor may have left in a comment.
    return None if _CONTROL_CHARACTERS.search(text) else text
