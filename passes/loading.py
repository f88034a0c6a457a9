"""`load` and `parse`: from a file or a text to a module."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..compiler import dtypes, formats, literals
from ..compiler.errors import Error
from ..compiler.module import Module
from ..compiler.source import Source
from ..compiler.types import TensorType, parse_type
from .importing import import_source


def load(
    path: str | os.PathLike[str],
    inputs: Mapping[str, Any] | None = None,
    outputs: Sequence[str] | None = None,
    *,
    state: bool = False,
) -> Module:
    """Reads a graph. The format is told from the content.

    `inputs` maps a tensor's name to a type such as "f32[8,3]" or to an example array, and gives
    the order of the arguments. `outputs` names the tensors to compute. With `state`, the module
    also returns the new value of each variable that it assigns.
    """
    return module_from(formats.read_file(Path(path)), inputs, outputs, state)


def parse(
    text: str,
    inputs: Mapping[str, Any] | None = None,
    outputs: Sequence[str] | None = None,
    *,
    state: bool = False,
) -> Module:
    """Like `load`, for the contents of a text file."""
    return module_from(formats.read_text(text, "<text>"), inputs, outputs, state)


def module_from(
    source: Source, inputs: Mapping[str, Any] | None, outputs: Sequence[str] | None, state: bool
) -> Module:
    types = {name: type_of(name, given) for name, given in (inputs or {}).items()}
    names = [outputs] if isinstance(outputs, str) else outputs or None
    return replace(import_source(source, types, names), returns_state=state)


def type_of(name: str, given: Any) -> TensorType:
    """The type that a string spells, or that an example has."""
    if isinstance(given, str):
        return parse_type(given)
    if not hasattr(given, "dtype"):
        given = literals.typed(given)
    dtype = np.dtype(given.dtype).newbyteorder("=")
    if not dtypes.is_supported(dtype):
        raise Error(f"input {name!r} has dtype {dtype}, which is not supported")
    return TensorType(dtype, tuple(given.shape))
