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
from ..compiler.files import Writer, contents_of
from ..compiler.other_formats import other_format

FORMAT_VERSION = 1
_VERSION_KEY = "gradc.format_version"
_HEADER_START = 8  # The header is a JSON object that follows its own length.
_DTYPES = {name.upper(): dtype for name, dtype in dtypes.BY_NAME.items() if name != "c128"}


def is_safetensors(opening: bytes) -> bool:
    return opening[_HEADER_START - 1 : _HEADER_START + 1] == b"\0{"


def weights_writer(path: Path, arrays: Mapping[str, Array]) -> Writer:
    """What writes the arrays in the safetensors format. `path` is for messages."""
    for name, array in arrays.items():
        if array.dtype not in _DTYPES.values():
            cause = f"safetensors has no dtype {dtypes.name_of(array.dtype)}, which {name!r} has"
            raise UnsupportedError(cause, Location(str(path)))
    # The library writes an array's memory as it lies, whatever its strides.
    dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(dense, {_VERSION_KEY: str(FORMAT_VERSION)})


def read_weights(path: Path) -> dict[str, Array]:
    """Reads a file that gradc or any other program wrote."""
    where, contents = Location(str(path)), contents_of(path)
    if not is_safetensors(contents):
        description = other_format(contents)
        detail = f": {description}" if description else ""
        raise Error(f"this is not a safetensors file{detail}", where)
    try:
        tensors = safetensors.deserialize(contents)
        with safetensors.safe_open(path, "numpy") as file:
            version = (file.metadata() or {}).get(_VERSION_KEY, str(FORMAT_VERSION))
    except (safetensors.SafetensorError, OSError) as error:
        raise Error(f"cannot read the weights: {error}", where) from None
    if version != str(FORMAT_VERSION):
        message = f"the file has format version {version}, and this gradc reads {FORMAT_VERSION}"
        raise UnsupportedError(message, where)
    arrays = {}
    for name, tensor in sorted(tensors, key=lambda pair: pair[0]):
        if tensor["dtype"] not in _DTYPES:
            message = f"{name!r} has dtype {tensor['dtype']}, which is not supported"
            raise UnsupportedError(message, where)
        flat = np.frombuffer(tensor["data"], _DTYPES[tensor["dtype"]])
        arrays[name] = flat.reshape(tensor["shape"])
    return arrays
