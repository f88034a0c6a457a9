"""The result of an op that ran at once, and the running of small functions on such results."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.ir import Function, Value, call, map_functions
from ..compiler.module import anonymous_module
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


_executables: dict[Hashable, Executable] = {}
_lock = threading.Lock()


def compute(function: Function, operands: Sequence[Tensor]) -> Sequence[Any]:
    """The function's results: from NumPy if it is small and NumPy can, and else from XLA."""
    arrays = [operand.array for operand in operands]
    if all(operand.size <= _LARGEST_ON_NUMPY for operand in operands):
        flat = flattened(function)
        known = evaluate_ops(flat.ops, dict(zip(flat.params, map(np.asarray, arrays), strict=True)))
        if known is not None:
            return [known[result] for result in flat.results]
    key = _structure(function)
    executable = _executables.get(key) or Executable(anonymous_module(function), opt_level=1)
    with _lock:
        _executables.pop(key, None)
        _executables[key] = executable  # The last is the most recently used.
        if len(_executables) > _MOST_EXECUTABLES:
            del _executables[next(iter(_executables))]
    return executable(*arrays)


def _structure(function: Function) -> Any:
    """Equal for two functions that were built by the same steps."""
    numbers = {param: number for number, param in enumerate(function.params)}
    steps = []
    for op in function.ops:
        attrs = map_functions(op.attrs, _structure)
        steps.append((op.name, *(numbers[each] for each in op.operands), *attrs.items()))
        numbers.update({result: len(numbers) + port for port, result in enumerate(op.results)})
    types = tuple(param.type for param in function.params)
    return types, tuple(steps), tuple(numbers[result] for result in function.results)
