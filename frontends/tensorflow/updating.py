"""Copies a SavedModel, a MetaGraph, a GraphDef or a checkpoint, with new weights."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location
from ...compiler.files import (
    Writer,
    folder_copy,
    patched_copy,
    refuse_collisions,
    write_folder,
    write_together,
)
from ..source.frontend import Contents, ReadOptions
from ..source.stored_weights import StoredWeights
from .checkpoint import checkpoint_files, open_checkpoint, prefix_of
from .checkpoint_copies import checkpoint_copy
from .constants import assign, constants_of, with_tensors_printed
from .messages import read_message
from .variables import SavedVariable

_VARIABLES = Path("variables", "variables")  # The prefix of a SavedModel's checkpoint.


def checkpoint_weights(listing: Path) -> StoredWeights:
    """The tensors of a checkpoint that comes with no graph, by their keys."""
    checkpoint = open_checkpoint(prefix_of(listing))

    def write_copy(values: Mapping[str, Array], out: Path) -> None:
        files = _at_prefix(out, checkpoint_copy(checkpoint.path, values))
        _write_apart(files, checkpoint_files(prefix_of(listing)))

    readers = {key: functools.partial(checkpoint.read, key) for key in checkpoint}
    return StoredWeights(readers, write_copy)


def model_weights(
    kind: str, message: Any, contents: Contents, options: ReadOptions
) -> StoredWeights:
    model = _Model(kind, message, contents, options)
    readers = {name: constant.read for name, constant in model.constants.items()}
    variables = {name: variable.read_value for name, variable in model.variables.items()}
    return StoredWeights({**readers, **variables}, model.write_copy)


class _Model:
    """A graph's file, whose constants are weights, and the checkpoint of its variables."""

    def __init__(self, kind: str, message: Any, contents: Contents, options: ReadOptions) -> None:
        self._kind, self._message, self._text = kind, message, contents.text
        self._file = Path(contents.file)
        source = read_message(kind, message, contents.file, options)
        self._listing = source.find_checkpoint() if source.find_checkpoint else None
        self._inputs = [self._file, *source.data_files()]
        self.constants = constants_of(kind, message)
        self.variables = {
            name: variable
            for name, variable in source.variables.items()
            if isinstance(variable, SavedVariable) and self._listing
        }

    def write_copy(self, values: Mapping[str, Array], out: Path) -> None:
        constants = {name: x for name, x in values.items() if name not in self.variables}
        graph = self._graph_with(constants)
        checkpoint = self._checkpoint_with({n: x for n, x in values.items() if n not in constants})
        if self._kind == "SavedModel":
            self._write_saved_model(graph, checkpoint, out)
        elif not checkpoint:
            _write_apart({out: graph}, self._inputs)
        elif self._kind == "MetaGraphDef":
            _write_apart(_at_prefix(out, {".meta": graph, **checkpoint}), self._inputs)
        elif constants:
            cause = f"{next(iter(constants))!r} is a constant, and only the checkpoint is copied"
            raise Error(
                f"{cause}; update the graph without --checkpoint", Location(str(self._file))
            )
        else:
            _write_apart(_at_prefix(out, checkpoint), self._inputs)

    def _graph_with(self, values: Mapping[str, Array]) -> Writer:
        if not values:
            return patched_copy(self._file, {})
        for name, value in values.items():
            assign(self.constants[name], value)
        if self._text is None:
            return bytes(self._message.SerializeToString(deterministic=True))
        return with_tensors_printed(self._text, [self.constants[name] for name in values]).encode()

    def _checkpoint_with(self, values: Mapping[str, Array]) -> dict[str, Writer]:
        if self._listing is None:
            return {}
        checkpoint, tensors = open_checkpoint(prefix_of(self._listing)), {}
        for name, value in values.items():
            key, region = self.variables[name].find_spec()
            if not region or len(region) != value.ndim:
                tensors[key] = value
                continue
            if key not in tensors:  # The variable is a part of it.
                tensors[key] = checkpoint.read(key).copy()
            tensors[key][region] = value
        return checkpoint_copy(self._listing, tensors)

    def _write_saved_model(self, graph: Writer, checkpoint: dict[str, Writer], out: Path) -> None:
        folder, target = self._file.parent, out.resolve()
        if target.is_relative_to(folder.resolve()):
            raise Error("the copy must lie outside the SavedModel's folder", Location(str(out)))
        files = folder_copy(folder) | {Path(self._file.name): graph}
        if checkpoint:
            replaced = {path.relative_to(folder) for path in checkpoint_files(folder / _VARIABLES)}
            files = {path: writer for path, writer in files.items() if path not in replaced}
            files |= _at_prefix(_VARIABLES, checkpoint)
        refuse_collisions([out / path for path in files], self._inputs)
        write_folder(out, files)


def _at_prefix(out: Path, by_suffix: Mapping[str, Writer]) -> dict[Path, Writer]:
    """`out` is the prefix, or the name of the MetaGraph or the index."""
    prefix = out.with_suffix("") if out.suffix in (".meta", ".index") else out
    return {Path(f"{prefix}{suffix}"): writer for suffix, writer in by_suffix.items()}


def _write_apart(files: Mapping[Path, Writer], inputs: Iterable[Path]) -> None:
    refuse_collisions(files, inputs)
    write_together(files)
