"""Reads a file, and writes a command's files: all of them whole, or none."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .dtypes import Array
from .errors import Error, Location

# A file's contents, or a function that writes them to a path and need not hold them in memory.
Writer: TypeAlias = bytes | Callable[[Path], object]
STANDARD_OUTPUT = Path("/dev/stdout")
_MOST_LINKS = 40  # As for Linux.


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise Error(f"cannot read the file: {error.strerror}", Location(str(path))) from None


def contents_of(path: Path) -> bytes:
    """The bytes of a regular file. A device or a pipe may never end."""
    with opened(path) as stream:
        if not path.is_file():
            raise Error("this must be a regular file", Location(str(path)))
        return stream.read()


def refuse_collisions(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuses an output that is one of the inputs or another output, by whatever path."""
    taken = {
        _identity(path): "that the graph is read from" for path in inputs if os.path.isfile(path)
    }
    for path in outputs:
        if (identity := _identity(path)) in taken:
            raise Error(f"this would overwrite a file {taken[identity]}", Location(str(path)))
        if os.path.isfile(path) or not os.path.exists(path):
            taken[identity] = "that the command also writes"


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def write_together(outputs: Mapping[Path, Writer]) -> None:
    """Writes the files. On failure or interruption, those that were there stay as they were."""
    with contextlib.ExitStack() as cleanup:
        streams, staged = {}, {}
        for path, writer in outputs.items():
            with _writing(path):
                if _is_stream(path):
                    streams[path] = writer
                else:
                    staged[path] = _stage(path, writer, cleanup)
        try:  # What a stream is given cannot be taken back, so the files are ready first.
            for path, writer in streams.items():
                with _writing(path):
                    _write_stream(path, writer)
        except BrokenPipeError:  # The reader has what it wanted.
            _replace_all(staged, cleanup)
            raise
        _replace_all(staged, cleanup)


def patched_copy(original: Path, patches: Mapping[int, Array]) -> Writer:
    """Writes a copy of a file, with each array's bytes at its offset."""

    def write(destination: Path) -> None:
        with original.open("rb") as source, destination.open("wb") as copy:
            shutil.copyfileobj(source, copy)
            for offset, array in patches.items():
                copy.seek(offset)
                copy.write(array.tobytes())

    return write


def folder_copy(folder: Path) -> dict[Path, Writer | None]:
    """What `write_folder` takes to copy a folder. A link to a file becomes a file."""
    entries: dict[Path, Writer | None] = {}
    for path in folder.rglob("*"):
        if not (path.is_file() or (path.is_dir() and not path.is_symlink())):
            raise Error("this is neither a file nor a plain folder to copy", Location(str(path)))
        entries[path.relative_to(folder)] = patched_copy(path, {}) if path.is_file() else None
    return entries


def write_folder(folder: Path, entries: Mapping[Path, Writer | None]) -> None:
    """Writes a folder whole or not at all. Entries are by relative path, and None is a folder.

    A folder that is there is replaced, unless that would lose a file of another name.
    """
    target = folder.resolve()
    with _writing(folder):
        if target.exists() and not target.is_dir():
            raise Error("this is a file, and a folder is to be written", Location(str(folder)))
        for path in target.rglob("*"):
            if not path.is_dir() and path.relative_to(target) not in entries:
                cause = f"the folder holds {str(path.relative_to(target))!r}, which would be lost"
                raise Error(f"{cause}; name a new folder", Location(str(folder)))
        with tempfile.TemporaryDirectory(".partial", ".gradc-", target.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            for path, writer in entries.items():
                holder = path if writer is None else path.parent
                (new / holder).mkdir(parents=True, exist_ok=True)
            write_together({new / path: w for path, w in entries.items() if w is not None})
            with contextlib.ExitStack() as undo:
                if target.exists():
                    target.rename(old)
                    undo.callback(old.rename, target)
                new.rename(target)
                undo.pop_all()


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if path == STANDARD_OUTPUT:
            raise Error(f"cannot write to standard output: {error.strerror}") from None
        raise Error(f"cannot write the file: {error.strerror}", Location(str(path))) from None


def _descriptor(path: Path) -> int | None:
    """The open descriptor that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _is_stream(path: Path) -> bool:
    """Whether the path is a descriptor, a device or a pipe, none of which can be replaced."""
    if path == STANDARD_OUTPUT or _descriptor(path) is not None:
        return True
    with contextlib.suppress(FileNotFoundError):
        path.stat()  # It refuses a loop of links.
    return path.exists() and not path.is_file()


def _write_stream(path: Path, writer: Writer) -> None:
    if not isinstance(writer, bytes):
        with tempfile.TemporaryDirectory() as folder:
            writer(Path(folder, "contents"))
            writer = Path(folder, "contents").read_bytes()
    sys.stdout.flush()
    if path == STANDARD_OUTPUT:
        sys.stdout.buffer.write(writer)
        sys.stdout.flush()
        return
    # Opened again by its name, a file behind a descriptor would be emptied.
    descriptor = _descriptor(path)
    with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
        stream.write(writer)


def _beside(path: Path, cleanup: contextlib.ExitStack) -> Path:
    """A new name in the folder of the file that the path leads to. It is deleted in the end."""
    partial = path.resolve().with_name(f".gradc-{os.urandom(8).hex()}.partial")
    cleanup.callback(partial.unlink, missing_ok=True)
    return partial


def _stage(path: Path, writer: Writer, cleanup: contextlib.ExitStack) -> Path:
    partial = _beside(path, cleanup)
    partial.write_bytes(writer if isinstance(writer, bytes) else b"")
    mode = (path if path.exists() else partial).stat().st_mode
    if not isinstance(writer, bytes):
        writer(partial)
    with partial.open("rb") as stream:
        os.fsync(stream.fileno())  # Or else a crash may leave the new name with no contents.
    partial.chmod(mode)
    return partial


def _replace_all(staged: Mapping[Path, Path], cleanup: contextlib.ExitStack) -> None:
    with contextlib.ExitStack() as undo:
        for count, (path, partial) in enumerate(staged.items(), 1):
            with _writing(path):
                target = path.resolve()
                if not target.exists():
                    undo.callback(target.unlink, missing_ok=True)
                elif count < len(staged):  # After the last, nothing is left to fail.
                    backup = _beside(path, cleanup)
                    target.replace(backup)
                    undo.callback(backup.replace, target)
                partial.replace(target)
        undo.pop_all()
