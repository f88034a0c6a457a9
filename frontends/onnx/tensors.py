"""Reads ONNX's tensors as arrays that share memory with the model's files."""

from __future__ import annotations

import math
import mmap
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error, UnsupportedError
from ...compiler.files import opened
from ...compiler.limits import LARGEST_COMPUTED, check_shape, past_limit
from ...compiler.types import Shape, TensorType
from ...lowering.shapes import checked_shape

DTYPES: dict[int, DType] = {
    onnx.helper.np_dtype_to_tensor_dtype(dtype): dtype for dtype in dtypes.BY_NAME.values()
}


def dtype_name(code: int) -> str:
    is_known = code in TensorProto.DataType.values()
    return TensorProto.DataType.Name(code).lower() if is_known else f"number {code}"


def dtype_of(code: int) -> DType:
    """The dtype that a `TensorProto.DataType` stands for."""
    if code not in DTYPES:
        raise UnsupportedError(f"needs the dtype {dtype_name(code)}, which is not supported")
    return DTYPES[code]


def _shape(dims: Iterable[int]) -> Shape:
    check_shape(shape := checked_shape(tuple(dims)))
    return shape


def external_entries(tensor: TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


class TensorReader:
    """Its errors start with a verb, for the tensor's or the op's name to go before."""

    def __init__(self, folder: Path | None, raw_data: Mapping[str, memoryview]) -> None:
        """`folder` is the model's, if it came from a file. `raw_data` is from `parse_model`."""
        self._folder = folder
        self._raw_data = raw_data
        self._mapped: dict[Path, memoryview] = {}

    def initializer(self, tensor: TensorProto) -> Array:
        """Reads an initializer, whose bytes `parse_model` may have left in the file."""
        raw_data = self._raw_data.get(tensor.name)
        if raw_data is None or tensor.data_location == TensorProto.EXTERNAL:
            return self.dense(tensor)
        return _viewed(raw_data, TensorType(dtype_of(tensor.data_type), _shape(tensor.dims)))

    def dense(self, tensor: TensorProto) -> Array:
        type = TensorType(dtype_of(tensor.data_type), _shape(tensor.dims))
        if tensor.data_location == TensorProto.EXTERNAL:
            return _viewed(self._external_bytes(tensor, type), type)
        if tensor.HasField("raw_data"):
            return _viewed(memoryview(tensor.raw_data), type)
        try:
            return onnx.numpy_helper.to_array(tensor)
        except ValueError:
            raise Error(f"does not hold the {type.size} numbers of a {type}") from None

    def sparse(self, tensor: onnx.SparseTensorProto) -> Array:
        values, indices = self.dense(tensor.values), self.dense(tensor.indices)
        shape = _shape(tensor.dims)
        if math.prod(shape) > LARGEST_COMPUTED:
            raise Error(past_limit("is a sparse tensor of too many elements", LARGEST_COMPUTED))
        array = np.zeros(shape, values.dtype)
        try:
            flat = indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), shape)
            array.reshape(-1)[flat] = values
        except (ValueError, IndexError, TypeError):
            raise Error("is a sparse tensor whose indices do not fit it") from None
        return array

    def files(self) -> list[Path]:
        """The files of external data that have been read."""
        return list(self._mapped)

    def external_file(self, tensor: TensorProto) -> Path:
        """The file that holds a tensor's data. No link or `..` may lead out of the folder."""
        location = external_entries(tensor).get("location", "")
        if self._folder is None:
            raise Error(f"has its data in {location!r}; load the model by its path")
        if not isinstance(location, str) or not location or "\0" in location:
            raise Error("has external data, but names no file")
        path = Path(os.path.realpath(self._folder / location))
        if os.path.isabs(location) or not path.is_relative_to(os.path.realpath(self._folder)):
            raise Error(f"has its data in {location!r}, which leads out of the model's folder")
        if not os.path.isfile(path):
            raise Error(f"has its data in {location!r}, but the model's folder has no such file")
        return path

    def _external_bytes(self, tensor: TensorProto, type: TensorType) -> memoryview:
        entries, path = external_entries(tensor), self.external_file(tensor)
        if path not in self._mapped:
            self._mapped[path] = _mapped(path)
        try:
            offset = int(entries.get("offset", 0))
            length = int(entries.get("length", type.size * type.dtype.itemsize))
        except ValueError:
            raise Error("has external data whose offset or length is no number") from None
        if not 0 <= offset <= offset + length <= len(self._mapped[path]):
            raise Error(f"has its data past the end of {path.name!r}; is that file cut short?")
        return self._mapped[path][offset : offset + length]


def _mapped(path: Path) -> memoryview:
    with opened(path) as stream:
        if not path.stat().st_size:  # An empty file cannot be mapped.
            return memoryview(b"")
        return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))


def _viewed(data: memoryview, type: TensorType) -> Array:
    if len(data) != (needed := type.size * type.dtype.itemsize):
        raise Error(f"has {len(data):,} bytes, but a {type} takes {needed:,}")
    return np.frombuffer(data, type.dtype).reshape(type.shape)
