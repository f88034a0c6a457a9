"""Reads and writes named arrays in the safetensors format."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location, UnsupportedError
from ..compiler.files import Writer, opened
from ..compiler.other_formats import OPENING_BYTES, other_format
from ..compiler.types import TensorType

FORMAT_VERSION = 1
_VERSION_KEY = "gradc.format_version"
_HEADER_START = 8  # The header is a JSON object that follows its own length.
_DTYPES = {name.upper(): dtype for name, dtype in dtypes.BY_NAME.items() if name != "c128"}


def is_safetensors(opening: bytes) -> bool:
    return opening[_HEADER_START - 1 : _HEADER_START + 1] == b"\0{"


def weights_writer(path: Path, arrays: Mapping[str, Array]) -> Writer:
    """Returns a function that saves the arrays from where they lie. `path` is for messages."""
    for name, array in arrays.items():
        if array.dtype not in _DTYPES.values():
            cause = f"safetensors has no dtype {dtypes.name_of(array.dtype)}, which {name!r} has"
            raise UnsupportedError(cause, Location(str(path)))
    # The library writes an array's memory as it lies, whatever its strides.
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}

    def write(destination: Path) -> None:
        try:
            safetensors.numpy.save_file(dense, destination, {_VERSION_KEY: str(FORMAT_VERSION)})
        except safetensors.SafetensorError as error:
            raise Error(f"cannot write the file: {error}", Location(str(path))) from None

    return write


def read_weights(path: Path) -> dict[str, Array]:
    """Reads a file that gradc or any other program wrote."""
    where = Location(str(path))
    with opened(path) as stream:
        if not path.is_file():
            raise Error("this must be a regular file", where)
        opening = stream.read(OPENING_BYTES)
        if not is_safetensors(opening):
            description = other_format(opening)
            detail = f": {description}" if description else ""
            raise Error(f"this is not a safetensors file{detail}", where)
        types = _stored_types(path)
        # The tensors follow the header with no gaps. The library would hold each of them twice.
        stream.seek(_HEADER_START + int.from_bytes(opening[:_HEADER_START], "little"))
        arrays = {
            name: np.fromfile(stream, type.dtype, type.size).reshape(type.shape)
            for name, type in types.items()
        }
    return dict(sorted(arrays.items()))


def _stored_types(path: Path) -> dict[str, TensorType]:
    """Checks the header, and returns each tensor's type in the order in which they are stored."""
    where = Location(str(path))
    try:
        with safetensors.safe_open(path, "numpy") as file:
            version = (file.metadata() or {}).get(_VERSION_KEY, str(FORMAT_VERSION))
            views = {name: file.get_slice(name) for name in file.offset_keys()}
            stored = {name: (view.get_dtype(), view.get_shape()) for name, view in views.items()}
    except (safetensors.SafetensorError, OSError) as error:
        raise Error(f"cannot read the weights: {error}", where) from None
    if version != str(FORMAT_VERSION):
        message = f"the file has format version {version}, and this gradc reads {FORMAT_VERSION}"
        raise UnsupportedError(message, where)
    for name, (dtype, _) in stored.items():
        if dtype not in _DTYPES:
            raise UnsupportedError(f"{name!r} has dtype {dtype}, which is not supported", where)
    return {
        name: TensorType(_DTYPES[dtype], tuple(shape)) for name, (dtype, shape) in stored.items()
    }
