"""The result of an op that ran at once, and the running of small functions on such results."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.ir import Function, Value, call, structure_of
from ..compiler.module import Module, anonymous_module
from ..compiler.types import TensorType
from ..lowering.folding import evaluate_ops, flattened
from .executable import Executable

_LARGEST_ON_NUMPY = 4096  # Elements. Up to here, compiling would cost more than it could save.
_MOST_EXECUTABLES = 1024


class Tensor(Value):
    """A value that has its contents. NumPy and JAX read it as an array."""

    def __init__(self, array: Any) -> None:
        super().__init__(TensorType(array.dtype, tuple(array.shape)), None, None)
        self.array = array

    def numpy(self) -> Array:
        return np.array(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = np.asarray(self.array, dtype, copy=copy).view()
        array.flags.writeable = bool(copy)  # A tape may still need the contents.
        return array

    __hash__ = Value.__hash__

    def __eq__(self, other: Any) -> Any:
        # Weak sets compare a member with itself, and need a plain answer.
        return other is self or self._compared("Equal", other)

    def __ne__(self, other: Any) -> Any:
        return self._compared("NotEqual", other)

    def _compared(self, op: str, other: Any) -> Any:
        is_traced = isinstance(other, Value) and not isinstance(other, Tensor)
        return NotImplemented if is_traced or other is None else call(op, self, other)[0]

    def __len__(self) -> int:
        return len(self.array)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy())

    def __index__(self) -> int:
        return self.numpy().__index__()

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __format__(self, specification: str) -> str:
        return format(self.numpy(), specification)

    def __repr__(self) -> str:
        return f"<Tensor {self.type}: {self.numpy()}>"


@dataclass(frozen=True)
class _ByStructure:
    """A module that is equal to those that would compile alike."""

    key: Hashable
    module: Module = field(compare=False)


@functools.lru_cache(maxsize=_MOST_EXECUTABLES)
def _compiled(function: _ByStructure) -> Executable:
    return Executable(function.module, opt_level=1)


def compute(
    function: Function, operands: Sequence[Tensor], made_from: Module | None
) -> Sequence[Any]:
    """The function's results: from NumPy if it is small and NumPy can, and else from XLA."""
    arrays = [operand.array for operand in operands]
    if all(operand.size <= _LARGEST_ON_NUMPY for operand in operands):
        flat = flattened(function)
        known = evaluate_ops(flat.ops, dict(zip(flat.params, map(np.asarray, arrays), strict=True)))
        if known is not None:
            return [known[result] for result in flat.results]
    module = anonymous_module(function, made_from)
    key = structure_of(function), module.plugin_passes_run
    return _compiled(_ByStructure(key, module))(*arrays)
