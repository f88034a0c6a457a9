"""The judge of -O2: it times each form of a layer on this machine, and remembers the fastest."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..backends.stablehlo.lower import lower
from ..compiler.ir import Function
from ..compiler.module import anonymous_module
from ..compiler.stages import stage
from ..passes.pipeline import Options
from . import kernels, xla
from .cache import key_of, user_cache
from .compiling import executable_for

_ROUNDS = 5
_LEAST_GAIN = 1.05  # Another form must beat the usual one by more than the noise.
_HOPELESS = 3  # A form that takes this many times the best is not timed again.


class Timer:
    def __init__(self, device: Any, cached: bool = True, native: bool = False) -> None:
        self._options = Options(device.platform, native=native)
        self._device = device
        self._cache = user_cache() if cached else None
        self._choices: dict[str, int] = {}

    def __call__(self, forms: Sequence[Function]) -> int:
        texts = [lower(anonymous_module(form), self._options).as_text() for form in forms]
        key = key_of([*texts, kernels.instruction_set(), *xla.compiler_facts(self._device)])
        if key not in self._choices:
            stored = self._cache and self._cache.read(key)
            self._choices[key] = stored[0] if stored else self._fastest(forms[0], texts)
            if self._cache and not stored:
                self._cache.write(key, bytes([self._choices[key]]))
        return self._choices[key]

    def _fastest(self, form: Function, texts: Sequence[str]) -> int:
        generator = np.random.default_rng(0)
        arrays = [
            generator.standard_normal(x.shape, np.float32).astype(x.dtype) for x in form.params
        ]
        with jax.enable_x64(True), jax.ensure_compile_time_eval():
            buffers = jax.device_put(arrays, self._device)
        runs = [executable_for(text, self._device, cached=False).execute for text in texts]
        with stage("measure"):
            # The forms take turns, so that a busy moment falls on all alike.
            best = [_seconds(run, buffers) for run in runs]
            for turn in range(_ROUNDS):
                for index, run in enumerate(runs):
                    if turn == 0 or best[index] < _HOPELESS * min(best):
                        best[index] = min(best[index], _seconds(run, buffers))
        best[0] /= _LEAST_GAIN
        return best.index(min(best))


def _seconds(run: Callable[[Any], Any], buffers: Sequence[Any]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(run(buffers))
    return time.perf_counter() - start
