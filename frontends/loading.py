"""`load` and `parse`: from a file or a text to a module."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..autodiff.zero_gradients import warn_of_zero_gradients_in
from ..compiler import dtypes, literals
from ..compiler.errors import Error, Location
from ..compiler.module import Module, canonical_name
from ..compiler.stages import stage
from ..compiler.types import TensorType, parse_type
from . import exported, formats
from .importer import import_source
from .importer.fed_sizes import with_fixed_values
from .source.calls import with_paths
from .source.entries import require_entry
from .source.frontend import ReadOptions
from .source.graph import Source


def load(
    path: str | os.PathLike[str] | bytes | Any,
    inputs: Mapping[str, Any] | None = None,
    outputs: Sequence[str] | None = None,
    signature: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    *,
    training: bool = False,
    strict: bool = False,
    state: bool = False,
    max_size: int | None = None,
    values: Mapping[str, Any] | None = None,
) -> Module:
    """Reads a graph from a file or a SavedModel's folder. The format is told from the content.

    In place of a path it takes a file's bytes, a message such as a GraphDef, an MLIR module, or
    JAX's `Exported` or `Lowered`.

    `inputs` maps a tensor's name to a type such as "f32[8,3]" or to an example array, and gives
    the order of the arguments. `outputs` names the tensors to compute. `signature` chooses a
    SavedModel's signature or an MLIR function, and `training` a Keras model's `training=True`
    function. `checkpoint` is where the variables' values are, if not beside the file.

    `strict` refuses what gradc would otherwise assume with a warning, such as that an unknown
    attribute has no effect. With `state`, the module also returns the new value of each variable
    that it assigns.

    `max_size` is the bound of each size that depends on data and has no bound of its own. `values`
    fixes inputs at constants, by name, so that they are no longer arguments.
    """
    options = ReadOptions(signature, None if checkpoint is None else Path(checkpoint), training)
    if isinstance(path, str | os.PathLike):
        _refuse_contents(path)
        source = formats.read_file(Path(path), options)
    elif hasattr(path, "mlir_module_serialized"):
        source = exported.read_exported(path, "<Exported>", options)
    else:
        source = formats.read_bytes(_serialized(path), f"<{type(path).__name__}>", options)
    return module_from(source, inputs, outputs, state, strict, max_size, values)


def _refuse_contents(path: str | os.PathLike[str]) -> None:
    """Refuses a text that was given in place of a path."""
    if isinstance(path, str) and re.search(r"[\n\0]|\s\{|\{\s", path) and not os.path.exists(path):
        cause = f"gradc.load takes a path, but {path[:40]!r} looks like a file's contents"
        raise Error(f"{cause}; gradc.parse takes those")


def _serialized(graph: Any) -> bytes:
    if isinstance(graph, bytes | bytearray | memoryview):
        return bytes(graph)
    if hasattr(graph, "SerializeToString"):
        return bytes(graph.SerializeToString())
    if hasattr(graph, "operation") and hasattr(graph.operation, "get_asm"):
        return str(graph.operation.get_asm()).encode()
    if hasattr(graph, "compiler_ir"):  # The locations hold the arguments' names.
        return str(graph.as_text(debug_info=True)).encode()
    kinds = "a path, bytes, a GraphDef, an MLIR module, or JAX's Exported or Lowered"
    raise Error(f"gradc.load takes {kinds}, not {type(graph).__name__}")


def parse(
    text: str,
    inputs: Mapping[str, Any] | None = None,
    outputs: Sequence[str] | None = None,
    signature: str | None = None,
    *,
    strict: bool = False,
    state: bool = False,
    max_size: int | None = None,
    values: Mapping[str, Any] | None = None,
) -> Module:
    """Like `load`, for the contents of a text file."""
    if not isinstance(text, str):
        kind = type(text).__name__
        raise Error(f"gradc.parse takes a str, not {kind}; gradc.load takes a path or bytes")
    source = formats.read_text(text, "<text>", ReadOptions(signature))
    return module_from(source, inputs, outputs, state, strict, max_size, values)


def module_from(
    source: Source,
    inputs: Mapping[str, Any] | None,
    outputs: Sequence[str] | None,
    state: bool = False,
    strict: bool = False,
    max_size: int | None = None,
    values: Mapping[str, Any] | None = None,
) -> Module:
    entry = source.entries.get(source.entry)
    synonyms = entry.synonyms if entry else source.synonyms
    types = {
        synonyms.get(name, name): type_of(name, example) for name, example in (inputs or {}).items()
    }
    if values:
        values = {synonyms.get(name, name): value for name, value in values.items()}
        fixed = set(map(canonical_name, values))
        types = {name: type for name, type in types.items() if canonical_name(name) not in fixed}
        source = with_fixed_values(source, values)
    names = [outputs] if isinstance(outputs, str) else outputs or None
    names = names and [synonyms.get(name, name) for name in names]
    if names is None or not source.graph.nodes:
        require_entry(source)
    if not source.is_program and (types or names):
        source = _without_unneeded_inputs(source, types)
    source = with_paths(source, [*types, *(names or ())])
    with stage("specialize"):
        module = import_source(source, types, names, strict, max_size)
    if not module.output_names and not module.updated:
        raise Error("these outputs give no tensor and assign no variable", Location(source.file))
    module = replace(module, returns_state=state or not module.output_names, synonyms=synonyms)
    module = replace(module, is_for_serving=entry is not None and entry.is_for_serving)
    warn_of_zero_gradients_in(module.main)
    return module


def _without_unneeded_inputs(source: Source, fed: Collection[str]) -> Source:
    """Lets a file's unneeded inputs be pruned, as they are once the user picks tensors."""
    if source.is_library and all(name in source.aliases for name in fed):
        return source
    return replace(source, graph=replace(source.graph, params=()))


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
