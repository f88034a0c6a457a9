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
from ..compiler.types import TensorType


def read_arrays(path: Path) -> dict[str, Array]:
    where = Location(str(path))
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise Error("this is not an .npz file; write one with numpy.savez", where)
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                return {name: _restored(np.asarray(archive[name])) for name in archive.files}
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror or error}", where) from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"cannot read the arrays: {error}", where) from None


def _restored(array: Array) -> Array:
    # NumPy's format has no name for bf16, and stores it as pairs of bytes.
    return array.view(dtypes.BF16) if array.dtype == np.dtype("V2") else array


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Writes an .npz file, with bf16 widened to f32 so that NumPy alone can read it."""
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
