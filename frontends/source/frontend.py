"""What a format gives gradc: a way to recognize its files, and a way to read one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...compiler.errors import Error, Location
from .graph import Source
from .stored_weights import StoredWeights


class Contents(NamedTuple):
    """A file that has been read. One that is text has no `data`, and a binary one no `text`."""

    file: str
    data: bytes = b""
    text: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file that holds more than one graph, or no values."""

    signature: str | None = None
    checkpoint: Path | None = None
    training: bool = False


class Frontend(NamedTuple):
    """`detects` may not import the format's reader: start-up is most of a small compilation."""

    detects: Callable[[Contents], bool]
    read: Callable[[Contents, ReadOptions], Source]
    takes_checkpoint: bool = False  # Whether `checkpoint` and `training` mean anything to it.
    folder_files: tuple[str, ...] = ()  # A folder that holds one of these files stands for it.
    stored_weights: Callable[[Contents, ReadOptions], StoredWeights] | None = None  # To update.
    prefix_suffixes: tuple[str, ...] = ()  # To `update`, a prefix stands for a file with one.


def no_training_function(file: str, advice: str = "") -> Error:
    message = "--training needs a function that was saved with training=True; this file has none"
    return Error(message + advice, Location(file))
