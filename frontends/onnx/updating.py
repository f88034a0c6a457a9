"""Copies an ONNX model with new weights. External data goes to files that are named after it."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx
from google.protobuf.message import Message
from onnx import TensorProto

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location
from ...compiler.files import Writer, patched_copy, refuse_collisions, write_together
from ..source.stored_weights import StoredWeights
from .initializers import Copy, initializers_of, roles_of
from .reader import initializer_arrays, parsed, synonyms_of
from .tensors import DTYPES, TensorReader, external_entries

_TYPED_FIELDS = ("float_data", "double_data", "int32_data", "int64_data", "uint64_data")


def stored_weights(data: bytes, file: Path) -> StoredWeights:
    model, raw_data = parsed(data, str(file))
    tensors = TensorReader(file.parent, raw_data)
    roles = roles_of(model, initializer_arrays(model.graph, tensors, str(file)))
    readers = {
        name: functools.partial(tensors.initializer if name in raw_data else tensors.dense, tensor)
        for name, tensor in _weights(model.graph).items()
        if name not in roles.copies
    }
    write_copy = functools.partial(_write_copy, data, file, roles.copies)
    return StoredWeights(readers, write_copy, synonyms_of(roles))


def _weights(graph: onnx.GraphProto) -> dict[str, TensorProto]:
    """The initializers and the values of Constant nodes, by the names of their tensors."""
    weights = {tensor.name: tensor for tensor in initializers_of(graph)}
    for node in graph.node:
        if node.op_type == "Constant" and node.output:
            weights.update((node.output[0], a.t) for a in node.attribute if a.HasField("t"))
    return {name: tensor for name, tensor in weights.items() if tensor.data_type in DTYPES}


def _write_copy(
    data: bytes, file: Path, copies: Mapping[str, Copy], values: Mapping[str, Array], out: Path
) -> None:
    model = onnx.ModelProto.FromString(data)
    tied = {
        name: values[variable].T if is_transposed else values[variable]
        for name, (variable, is_transposed) in copies.items()
        if variable in values
    }
    data_files, weights = _DataFiles(file, out, model), _weights(model.graph)
    for name, value in {**values, **tied}.items():
        if weights[name].data_location == TensorProto.EXTERNAL:
            data_files.patch(weights[name], value)
        else:
            for field in _TYPED_FIELDS:
                weights[name].ClearField(field)
            weights[name].raw_data = value.tobytes()
    files = {**data_files.writers(), out: model.SerializeToString()}
    refuse_collisions(files, [file, *data_files.originals.values()])
    write_together(files)


class _DataFiles:
    """The files of external data. Making this points the model's tensors at their copies."""

    def __init__(self, file: Path, out: Path, model: onnx.ModelProto) -> None:
        self._folder = out.parent
        self._patches: dict[str, dict[int, Array]] = defaultdict(dict)
        reader = TensorReader(file.parent, {})
        names: dict[Path, str] = {}
        for tensor in _external_tensors(model):
            try:
                path = reader.external_file(tensor)
            except Error as error:
                where = Location(str(file), node=tensor.name)
                raise Error(f"the tensor {error.message}", where) from None
            name = names.setdefault(path, f"{out.name}.data{len(names) or ''}")
            # A checksum is that of the whole file, so it would no longer hold.
            entries = {**external_entries(tensor), "location": name}
            entries.pop("checksum", None)
            del tensor.external_data[:]
            for key, value in entries.items():
                tensor.external_data.add(key=key, value=value)
        self.originals = {name: path for path, name in names.items()}

    def patch(self, tensor: TensorProto, value: Array) -> None:
        entries = external_entries(tensor)
        self._patches[entries["location"]][int(entries.get("offset", 0))] = value

    def writers(self) -> dict[Path, Writer]:
        return {
            self._folder / name: patched_copy(original, self._patches[name])
            for name, original in self.originals.items()
        }


def _external_tensors(message: Message) -> Iterator[TensorProto]:
    """Those of subgraphs, functions and attributes too."""
    if isinstance(message, TensorProto):
        yield from [message] if message.data_location == TensorProto.EXTERNAL else []
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if isinstance(value, Message) else value:
                yield from _external_tensors(inner)
