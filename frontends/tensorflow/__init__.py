"""TensorFlow's formats, read without TensorFlow: its messages, and its dialect of MLIR."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from .. import mlir
from ..source.frontend import Contents, Frontend, ReadOptions
from ..source.graph import Source
from ..source.stored_weights import StoredWeights

_COMMENTS = r"(?:\s++|#[^\n]*+)*+"
_TEXT_MESSAGES = {
    "GraphDef": r"(node|library|versions)\s*:?\s*[{<]|version\s*:",
    "MetaGraphDef": r"(meta_info_def|graph_def)\s*:?\s*[{<]",
    "SavedModel": r"(saved_model_schema_version\s*:|meta_graphs\s*:?\s*[{<])",
}


def _message_in(text: str) -> str | None:
    matches = (kind for kind, start in _TEXT_MESSAGES.items() if re.match(_COMMENTS + start, text))
    return next(matches, None)


def _is_message(contents: Contents) -> bool:
    """Whether the file may be a message. The wire format has no mark, so any binary file may."""
    return contents.text is None or _message_in(contents.text) is not None


def _parsed(contents: Contents) -> tuple[str, Any]:
    from . import messages

    if contents.text is not None and (kind := _message_in(contents.text)):
        return kind, messages.parse_text(kind, contents.text, contents.file)
    return messages.parse_binary(contents.data, contents.file)


def _read_message(contents: Contents, options: ReadOptions) -> Source:
    from .messages import read_message

    return read_message(*_parsed(contents), contents.file, options)


def _stored_weights(contents: Contents, options: ReadOptions) -> StoredWeights:
    from .table import MAGIC
    from .updating import checkpoint_weights, model_weights

    if contents.data.endswith(MAGIC) and options.checkpoint is None:
        return checkpoint_weights(Path(contents.file))
    return model_weights(*_parsed(contents), contents, options)


def _read_mlir(contents: Contents, options: ReadOptions) -> Source:
    from .tf_dialect import read_module

    return read_module(contents.text or "", contents.file, options.signature)


MESSAGES = Frontend(
    _is_message,
    _read_message,
    takes_checkpoint=True,
    folder_files=("saved_model.pb", "saved_model.pbtxt"),
    stored_weights=_stored_weights,
    prefix_suffixes=(".meta", ".index"),
)
MLIR = Frontend(lambda contents: bool(mlir.OPENING.match(contents.text or "")), _read_mlir)
