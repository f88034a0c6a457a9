"""From StableHLO to an executable, by way of the cache."""

from __future__ import annotations

import ctypes
import sys
import time
from typing import Any

from ..compiler.stages import stage
from . import xla
from .cache import key_of, user_cache
from .kernels import register_kernels

_SHORT_COMPILATION = 0.1  # Seconds. It is not worth keeping, or cleaning up after.


def executable_for(text: str, device: Any, *, quick: bool = False, cached: bool = True) -> Any:
    """Compiles the text, or finds it in the cache. `quick` code is for one use, and is not kept."""
    xla.prepare_custom_calls(text)
    register_kernels(text)
    cache = user_cache() if cached and not quick else None
    if cache is not None:
        with stage("read-cache"):
            key = key_of([text, *xla.compiler_facts(device)])
            stored = cache.read(key)
            if stored is not None and (found := xla.deserialized(stored, device)) is not None:
                return found
    start = time.perf_counter()
    with stage("compile"):
        executable = xla.compile_stablehlo(text, device, quick)
    if time.perf_counter() - start < _SHORT_COMPILATION:
        return executable
    if cache is not None:
        with stage("write-cache"):
            if serialized := xla.serialized(executable):
                cache.write(key, serialized)
    _release_free_memory()
    return executable


def _release_free_memory() -> None:
    """XLA's compiler leaves some 30 MB free in its threads' heaps, which glibc would keep."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
