"""The on-disk cache of XLA's executables.

An entry is one file: a checksum, then the compressed bytes that XLA serialized. It is written
under another name and renamed, so writers need no lock. The cache is only ever a shortcut: a
damaged entry is a miss, and a folder that cannot be written is left alone.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import platform
import re
import stat
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..compiler.errors import Error
from ..compiler.files import write_together

_SIZE_VARIABLE = "GRADC_CACHE_MB"
_DEFAULT_MEGABYTES = 512
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Entries, and what a writer that was killed leaves behind. Nothing else is ever deleted.
_OWN_FILE = re.compile(r"[0-9a-f]{64}|\.gradc-\w+\.partial")
_PROCESSOR_FACT = re.compile(r"(model name|flags|Features|CPU implementer|CPU part|isa)\s*:")


@dataclass(frozen=True)
class Cache:
    """A folder of at most `capacity` bytes. The entries that were used longest ago go first."""

    folder: Path
    capacity: int

    def read(self, key: str) -> bytes | None:
        path = self.folder / key
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        checksum, packed = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, packed):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return zlib.decompress(packed)

    def write(self, key: str, data: bytes) -> None:
        packed = zlib.compress(data, level=1)
        if _CHECKSUM_BYTES + len(packed) > self.capacity:
            return
        with contextlib.suppress(OSError, Error):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_together({self.folder / key: _checksum(key, packed) + packed})
            self._evict()

    def _evict(self) -> None:
        files = []
        for path in self.folder.iterdir():
            if _OWN_FILE.fullmatch(path.name):
                with contextlib.suppress(FileNotFoundError):  # Another process may be evicting.
                    files.append((path.stat(), path))
        total = 0
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            total += status.st_size
            if total > self.capacity:
                path.unlink(missing_ok=True)


def _checksum(key: str, packed: bytes) -> bytes:
    return hashlib.sha256(key.encode() + packed).digest()


def user_cache() -> Cache | None:
    """The cache under XDG_CACHE_HOME, or None if it is turned off or cannot be trusted."""
    size = os.environ.get(_SIZE_VARIABLE) or str(_DEFAULT_MEGABYTES)
    if not size.isdecimal():
        raise Error(f"{_SIZE_VARIABLE} is a number of megabytes, or 0 for no cache, not {size!r}")
    home = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(home):  # XDG's specification has a relative path ignored.
        home = os.path.expanduser("~/.cache")
    folder = Path(home, "gradc")
    if int(size) == 0 or not folder.is_absolute() or _others_can_write(folder):
        return None
    return Cache(folder, int(size) * 2**20)


def _others_can_write(folder: Path) -> bool:
    """Whether another user could plant an entry, which is machine code."""
    try:
        status = folder.stat()
    except OSError:
        return False
    if os.name != "posix":
        return False
    return status.st_uid not in (0, os.getuid()) or bool(status.st_mode & stat.S_IWOTH)


def key_of(facts: Iterable[str]) -> str:
    """The name of the entry for code that these facts and this machine's processor decide."""
    digest = hashlib.sha256()
    for fact in (*facts, _processor()):
        digest.update(hashlib.sha256(fact.encode("utf-8", "surrogateescape")).digest())
    return digest.hexdigest()


@functools.cache
def _processor() -> str:
    """Describes the processor. XLA uses all its instructions, and a home may be shared."""
    try:
        first = Path("/proc/cpuinfo").read_text(errors="replace").partition("\n\n")[0]
    except OSError:
        first = ""
    facts = [line for line in first.splitlines() if _PROCESSOR_FACT.match(line)]
    # How XLA divides a loop among threads is fixed when it compiles.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return repr((platform.system(), platform.machine(), cores, facts or platform.node()))
