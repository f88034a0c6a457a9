"""Gives dtypes to literals: Python numbers, nested lists and NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import dtypes
from .dtypes import Array, DType
from .errors import DTypeMismatchError
from .sizes import is_symbolic

# A literal of one kind can become any later kind, but a bool stays a bool.
_NUMBER_KINDS = "ifc"
_DEFAULTS = {"b": dtypes.BOOL, "i": dtypes.I32, "f": dtypes.F32, "c": dtypes.C64}


class LiteralError(DTypeMismatchError):
    has_subject = True


def _kind(dtype: DType) -> str:
    if dtypes.is_float(dtype):
        return "f"
    if dtype.hasobject:  # Symbolic sizes.
        return "i"
    return "i" if dtypes.is_integer(dtype) else dtype.kind


def _are_sizes(array: Array) -> bool:
    others = [size for size in array.flat if not is_symbolic(size)]
    return len(others) < array.size and all(isinstance(other, int | np.integer) for other in others)


def _untyped(literal: Any) -> Array:
    try:
        array = np.asarray(literal)
    except ValueError:
        raise LiteralError("the rows of a list must all have the same length") from None
    if _kind(array.dtype) not in _DEFAULTS or (array.dtype.hasobject and not _are_sizes(array)):
        raise LiteralError(
            f"{literal!r:.60} is not a number that a tensor can hold, or a list of them"
        )
    return array


def default_dtype(*literals: Any) -> DType:
    """The dtype that literals share when nothing else decides: an array's own, or i32 or f32."""
    for literal in literals:
        if isinstance(literal, np.ndarray | np.generic) and dtypes.is_supported(literal.dtype):
            return literal.dtype
    arrays = [_untyped(literal) for literal in literals]
    kinds = [_kind(array.dtype) for array in arrays if array.size]
    return _DEFAULTS[max(kinds, key=_NUMBER_KINDS.find, default="i")]


def fits(literal: Any, dtype: DType) -> bool:
    """Whether the literal is of a kind that `dtype` can hold."""
    array = _untyped(literal)
    given, wanted = _kind(array.dtype), _kind(dtype)
    if array.size == 0 or given == wanted:
        return True
    return 0 <= _NUMBER_KINDS.find(given) < _NUMBER_KINDS.find(wanted)


def typed(literal: Any, dtype: DType | None = None) -> Array:
    """The literal as an array. There is no implicit promotion, so 0.5 is not an integer.

    One that holds symbolic sizes stays an array of objects.
    """
    dtype = default_dtype(literal) if dtype is None else dtype
    array = _untyped(literal)
    if array.dtype == dtype:
        return array
    if not fits(array, dtype):
        raise LiteralError(
            f"the literal {literal!s:.60} cannot have dtype {dtypes.name_of(dtype)}", dtype
        )
    if array.dtype.hasobject:
        return array
    with np.errstate(over="ignore"):
        converted = array.astype(dtype)
    if dtypes.is_integer(dtype) and not np.array_equal(converted, array):
        raise LiteralError(
            f"the literal {literal!s:.60} is out of range for {dtypes.name_of(dtype)}"
        )
    return converted
