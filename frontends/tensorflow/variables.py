"""The variables of a TensorFlow graph: which are trainable, and their values in a checkpoint."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location, note, warn
from ...compiler.types import TensorType, format_declared
from ..source.graph import VARIABLE_OPS, Graph, Node, Variable
from .checkpoint import Checkpoint, open_checkpoint
from .restoring import SaveSpec
from .schema import parse_message


@dataclass(frozen=True, kw_only=True)
class SavedVariable(Variable):
    find_spec: Callable[[], SaveSpec]  # Where the checkpoint has its value.


class StoredValues:
    """Reads the values of a graph's variables from its checkpoint, which is opened on first use."""

    def __init__(
        self, specs: Mapping[str, Sequence[SaveSpec]], path: Path | None, absence: str
    ) -> None:
        self._specs = specs
        self._path = path
        self._absence = absence  # What to say, once, if a variable is used with no checkpoint.

    def variables(self, graph: Graph, trainable: Collection[str] | None) -> dict[str, Variable]:
        """Describes each variable of the graph. With no list of the `trainable` ones, all are."""
        return {
            name: SavedVariable(
                name,
                trainable is None or name in trainable,
                functools.cache(functools.partial(self._value, node)),
                find_spec=functools.partial(self._spec, name),
            )
            for name, node in graph.nodes.items()
            if node.op in VARIABLE_OPS
        }

    @functools.cached_property
    def checkpoint(self) -> Checkpoint | None:
        return None if self._path is None else open_checkpoint(self._path)

    def find_checkpoint(self) -> Path | None:
        return None if self.checkpoint is None else self.checkpoint.path

    def _spec(self, name: str) -> SaveSpec:
        specs = self._specs.get(name) or [SaveSpec(name)]
        return next((spec for spec in specs if spec.key in (self.checkpoint or ())), specs[0])

    def _value(self, node: Node) -> Array | None:
        if self.checkpoint is None:
            if self._absence:
                warn(self._absence, Location(node.location.file))
                self._absence = ""
            return None
        key, region = self._spec(node.name)
        where = Location(str(self.checkpoint.path))
        declared_here = [note("the variable is declared here", node.location)]
        if key not in self.checkpoint:
            if self._specs and node.name not in self._specs:
                warn("the graph does not save this variable, so it is an argument", node.location)
                return None
            raise Error(f"the checkpoint has no tensor {key!r}", where, declared_here)
        whole = self.checkpoint.read(key)
        value = whole[region] if region and len(region) == whole.ndim else whole
        if not _fits(value, node):
            dtype, shape = node.attrs.get("dtype"), node.attrs.get("shape")
            stored, declared = TensorType(value.dtype, value.shape), format_declared(dtype, shape)
            message = f"the checkpoint's {key!r} is {stored}, but the variable is {declared}"
            raise Error(message, where, declared_here)
        return value


def _fits(value: Array, node: Node) -> bool:
    dtype, shape = node.attrs.get("dtype"), node.attrs.get("shape")
    if isinstance(dtype, str) or value.dtype != dtype:
        return False
    # The retired op Variable writes an unknown shape as a scalar's.
    if shape is None or (node.op == "Variable" and not shape):
        return True
    sizes = zip(shape, value.shape, strict=False)
    return len(shape) == value.ndim and all(wanted in (size, -1) for wanted, size in sizes)


def collected(meta_graph: Any, collection: str) -> dict[str, SaveSpec]:
    """The variables of a MetaGraph's collection, each with the spec that is usual for it."""
    if collection not in meta_graph.collection_def:
        return {}
    entries = meta_graph.collection_def[collection]
    names = [name.decode(errors="replace").partition(":")[0] for name in entries.node_list.value]
    specs = {name: SaveSpec(name) for name in names}
    for data in entries.bytes_list.value:
        if (variable := parse_message("VariableDef", data)) is not None:
            name, part = variable.variable_name.partition(":")[0], variable.save_slice_info_def
            extents = zip(part.var_offset, part.var_shape, strict=False)
            region = tuple(slice(start, start + length) for start, length in extents)
            specs[name] = SaveSpec(part.full_name or name, region)
    return specs
