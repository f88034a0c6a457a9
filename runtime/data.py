"""Named arrays for a module's inputs and results: from files, to files, and drawn at random."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location
from ..compiler.files import write_whole
from ..compiler.other_formats import OPENING_BYTES, other_format
from ..compiler.types import TensorType
from .weights import is_safetensors, read_weights, write_weights

UNNAMED = ""  # The key of the one array that an .npy file holds.


def read_arrays(path: Path) -> dict[str, Array]:
    """Reads an .npz, .npy or .safetensors file, which is told from its content."""
    where = Location(str(path))
    try:
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES)
            file.seek(0)
            if opening.startswith(np.lib.format.MAGIC_PREFIX):
                return {UNNAMED: _restored(np.load(file, allow_pickle=False))}
            if is_safetensors(opening):
                return read_weights(path)
            if opening.startswith(b"PK"):
                with np.load(file, allow_pickle=False) as archive:
                    if all(name.endswith(".npy") for name in archive.zip.namelist()):
                        return {name: _restored(archive[name]) for name in archive.files}
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror or error}", where) from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = (
            "they are pickled objects, which gradc never loads" if "pickle" in str(error) else error
        )
        raise Error(f"cannot read the arrays: {cause}", where) from None
    if description := other_format(opening):
        raise Error(f"an .npz, .npy or .safetensors file is needed, but {description}", where)
    raise Error("this is not an .npz, .npy or .safetensors file; write one with numpy.savez", where)


def _restored(array: Array) -> Array:
    # NumPy's format has no name for bf16, and stores it as pairs of bytes.
    return array.view(dtypes.BF16) if array.dtype == np.dtype("V2") else array


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Writes an .npz file, with bf16 widened to f32 so that NumPy alone can read it.

    A path that ends in .safetensors gets that format instead.
    """
    if path.suffix == ".safetensors":
        write_weights(path, arrays)
        return
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        for name, array in arrays.items():
            stored = array.astype(dtypes.F32) if array.dtype == dtypes.BF16 else array
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, stored, allow_pickle=False)
    write_whole(path, contents.getvalue())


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
