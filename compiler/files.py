"""Reads a file, and writes one whole or not at all."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import Error, Location


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror}", Location(str(path))) from None


def contents_of(path: Path) -> bytes:
    with opened(path) as stream:
        return stream.read()


def write_whole(path: Path, data: bytes) -> None:
    """Writes the file. On failure or interruption, one that was at `path` stays as it was."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A device or a pipe cannot be replaced.
            return
        _replace(path.resolve(), data)
    except BrokenPipeError:
        raise  # The reader has what it wanted.
    except OSError as error:
        raise Error(f"cannot write the file: {error.strerror}", Location(str(path))) from None


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".gradc-{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        if path.exists():
            partial.chmod(stat.S_IMODE(path.stat().st_mode))
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
