"""A `jax.export.Exported` as input: StableHLO, with its calling convention and perhaps its VJP."""

from __future__ import annotations

from typing import Any

from ..mlir import BYTECODE_MAGIC
from ..source.frontend import Contents, Frontend, ReadOptions
from ..source.graph import Source


def _detects(contents: Contents) -> bool:
    # A flatbuffer has no magic number. It opens with the offset of its root, which is near.
    return contents.data[1:4] == bytes(3) and BYTECODE_MAGIC in contents.data


def _read(contents: Contents, options: ReadOptions) -> Source:
    from .reader import deserialized

    return read_exported(deserialized(contents.data, contents.file), contents.file, options)


def read_exported(exported: Any, file: str, options: ReadOptions) -> Source:
    from .reader import source_of

    return source_of(exported, file, options.signature)


FRONTEND = Frontend(_detects, _read)
