"""Element types. A dtype is NumPy's; this module gives the short names and the families."""

from __future__ import annotations

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from .errors import Error, suggestion

DType: TypeAlias = np.dtype[Any]
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

BOOL: DType = np.dtype(np.bool_)
I8: DType = np.dtype(np.int8)
I16: DType = np.dtype(np.int16)
I32: DType = np.dtype(np.int32)
I64: DType = np.dtype(np.int64)
U8: DType = np.dtype(np.uint8)
U16: DType = np.dtype(np.uint16)
U32: DType = np.dtype(np.uint32)
U64: DType = np.dtype(np.uint64)
F16: DType = np.dtype(np.float16)
BF16: DType = np.dtype(ml_dtypes.bfloat16)
F32: DType = np.dtype(np.float32)
F64: DType = np.dtype(np.float64)
C64: DType = np.dtype(np.complex64)
C128: DType = np.dtype(np.complex128)

BY_NAME = {
    "bool": BOOL,
    "i8": I8,
    "i16": I16,
    "i32": I32,
    "i64": I64,
    "u8": U8,
    "u16": U16,
    "u32": U32,
    "u64": U64,
    "f16": F16,
    "bf16": BF16,
    "f32": F32,
    "f64": F64,
    "c64": C64,
    "c128": C128,
}
_NAMES = {dtype: name for name, dtype in BY_NAME.items()}
_FLOATS = frozenset({F16, BF16, F32, F64})
_INEXACT = _FLOATS | {C64, C128}


def name_of(dtype: DType) -> str:
    return _NAMES.get(dtype) or str(dtype)


def parse(name: str) -> DType:
    if name not in BY_NAME:
        hint = suggestion(name, BY_NAME) or f"; the dtypes are {', '.join(BY_NAME)}"
        raise Error(f"unknown dtype {name!r}{hint}")
    return BY_NAME[name]


def is_supported(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype in _NAMES


def is_float(dtype: DType) -> bool:
    return dtype in _FLOATS


def is_complex(dtype: DType) -> bool:
    return dtype.kind == "c"


def is_inexact(dtype: DType) -> bool:
    """Whether values of this dtype can carry a derivative."""
    return dtype in _INEXACT


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def real_part(dtype: DType) -> DType:
    return {C64: F32, C128: F64}.get(dtype, dtype)


def complex_of(dtype: DType) -> DType:
    return C128 if dtype in (F64, C128) else C64


def accumulator(dtype: DType) -> DType:
    """The dtype in which sums of `dtype` are kept."""
    return F32 if dtype in (F16, BF16) else dtype


def for_indexing(dtype: DType) -> DType:
    """The dtype in which indices of `dtype` can be compared with any size."""
    return I32 if dtype.itemsize < 4 else dtype


def lowest(dtype: DType) -> float:
    """The identity of `maximum`."""
    if dtype == BOOL:
        return False
    return int(np.iinfo(dtype).min) if is_integer(dtype) else -np.inf


def highest(dtype: DType) -> float:
    """The identity of `minimum`."""
    if dtype == BOOL:
        return True
    return int(np.iinfo(dtype).max) if is_integer(dtype) else np.inf
