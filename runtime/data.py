"""Named arrays for a module's inputs and results: from files, to files, and drawn at random."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location
from ..compiler.files import write_together
from ..compiler.other_formats import OPENING_BYTES, other_format
from ..compiler.types import TensorType
from .weights import is_safetensors, read_weights, weights_writer

UNNAMED = ""  # The key of the one array that an .npy file holds.


def read_arrays(path: Path) -> dict[str, Array]:
    """Reads an .npz, .npy or .safetensors file, which is told from its content."""
    where = Location(str(path))
    try:
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES)
            file.seek(0)
            if opening.startswith(npy.MAGIC_PREFIX):
                return {UNNAMED: _read_npy(file, where)}
            if is_safetensors(opening):
                return read_weights(path)
            if opening.startswith(b"PK"):
                with zipfile.ZipFile(file) as archive:
                    names = archive.namelist()
                    if all(name.endswith(".npy") for name in names):
                        return {name[:-4]: _read_npy(archive.open(name), where) for name in names}
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror or error}", where) from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"cannot read the arrays: {error}", where) from None
    if description := other_format(opening):
        raise Error(f"an .npz, .npy or .safetensors file is needed, but {description}", where)
    raise Error("this is not an .npz, .npy or .safetensors file; write one with numpy.savez", where)


def _read_npy(stream: IO[bytes], where: Location) -> Array:
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    if read_header(stream)[2].hasobject:
        raise Error("the arrays are pickled objects, which gradc never loads", where)
    stream.seek(0)
    array = npy.read_array(stream, allow_pickle=False)
    # NumPy's format has no name for bf16, and stores it as pairs of bytes.
    return array.view(dtypes.BF16) if array.dtype == np.dtype("V2") else array


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Writes an .npz file, with bf16 widened to f32 so that NumPy alone can read it.

    A path that ends in .safetensors gets that format instead.
    """
    if path.suffix == ".safetensors":
        write_together({path: weights_writer(path, arrays)})
        return
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        for name, array in arrays.items():
            stored = array.astype(dtypes.F32) if array.dtype == dtypes.BF16 else array
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, stored, allow_pickle=False)
    write_together({path: contents.getvalue()})


def random_arrays(types: Mapping[str, TensorType], seed: int) -> dict[str, Array]:
    """Standard normal floats. Integers are 0 or 1, which suits most labels and indices."""
    generator = np.random.default_rng(seed)

    def draw(type: TensorType) -> Array:
        if not dtypes.is_inexact(type.dtype):
            return np.asarray(generator.integers(0, 2, type.shape))
        real = generator.standard_normal(type.shape)
        if dtypes.is_complex(type.dtype):
            return np.asarray(real + 1j * generator.standard_normal(type.shape))
        return np.asarray(real)

    return {name: draw(type).astype(type.dtype) for name, type in types.items()}
