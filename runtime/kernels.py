"""Finds the library of kernels that suits this processor, and tells XLA about its kernels."""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import re

import jax

from .. import kernels
from ..compiler.errors import Error
from ..lowering.primitives.kernel import KERNEL_PREFIX

_VARIABLE = "GRADC_KERNELS"
_INSTRUCTION_SETS = ("avx512", "avx2", "none")  # The widest first.
_VERSION = 2  # What `gradc_version` in kernels/library.h gives.


@functools.cache
def instruction_set() -> str:
    """Names the kernels to use: "none" if gradc was installed with no compiler, or not on x86."""
    allowed = os.environ.get(_VARIABLE) or _INSTRUCTION_SETS[0]
    if allowed not in _INSTRUCTION_SETS:
        raise Error(f"{_VARIABLE} is one of {', '.join(_INSTRUCTION_SETS)}, not {allowed!r}")
    for name in _INSTRUCTION_SETS[_INSTRUCTION_SETS.index(allowed) : -1]:
        if (library := _library(name)) and library.gradc_version() == _VERSION:
            return name
    return "none"


def _library(name: str) -> ctypes.CDLL | None:
    found = importlib.util.find_spec(f"{kernels.__name__}._{name}")
    return None if found is None else ctypes.CDLL(found.origin)


def register_kernels(text: str) -> None:
    """Registers the kernels that a module calls."""
    for symbol in set(re.findall(rf"custom_call @({KERNEL_PREFIX}\w+)\(", text)):
        _register(symbol)


@functools.cache
def _register(symbol: str) -> None:
    handler = getattr(_library(instruction_set()), symbol)
    jax.ffi.register_ffi_target(symbol, jax.ffi.pycapsule(handler), "cpu")
