"""ONNX as an input format. The `onnx` package is imported only when a file is ONNX."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...compiler.errors import Error, Location
from ..source.frontend import Contents, Frontend, ReadOptions
from ..source.graph import Source
from ..source.stored_weights import StoredWeights

DIALECT = "onnx"
# The version of the format, and then another field. A SavedModel starts alike, with version 1.
_OPENING = re.compile(rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")


def _read(contents: Contents, options: ReadOptions) -> Source:
    from .reader import read_model

    if options.signature is not None:
        raise Error("an ONNX model has no signatures", Location(contents.file))
    folder = Path(contents.file).parent if os.path.isfile(contents.file) else None
    return read_model(contents.data, contents.file, folder)


def _stored_weights(contents: Contents, options: ReadOptions) -> StoredWeights:
    from .updating import stored_weights

    return stored_weights(contents.data, Path(contents.file))


FRONTEND = Frontend(
    lambda contents: bool(_OPENING.match(contents.data)), _read, stored_weights=_stored_weights
)
