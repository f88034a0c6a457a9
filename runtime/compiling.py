"""From StableHLO to an executable, by way of the cache."""

from __future__ import annotations

import time
from typing import Any

from ..compiler.stages import stage
from . import xla
from .cache import key_of, user_cache
from .kernels import register_kernels

_WORTH_KEEPING = 0.1  # Seconds of compilation.


def executable_for(text: str, device: Any, *, quick: bool = False, cached: bool = True) -> Any:
    """Compiles the text, or finds it in the cache. `quick` code is for one use, and is not kept."""
    xla.prepare_custom_calls(text)
    register_kernels(text)
    cache = user_cache() if cached and not quick else None
    if cache is None:
        with stage("compile"):
            return xla.compile_stablehlo(text, device, quick)
    with stage("read-cache"):
        key = key_of([text, *xla.compiler_facts(device)])
        stored = cache.read(key)
        executable = None if stored is None else xla.deserialized(stored, device)
    if executable is not None:
        return executable
    start = time.perf_counter()
    executable = executable_for(text, device, cached=False)
    if time.perf_counter() - start >= _WORTH_KEEPING:
        with stage("write-cache"):
            if serialized := xla.serialized(executable):
                cache.write(key, serialized)
    return executable
