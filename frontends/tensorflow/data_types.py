"""TensorFlow's DataType enum, and the dtypes that its numbers stand for."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.dtypes import DType
from .schema import enum_numbers

DATA_TYPES = enum_numbers("DataType")
_NAMES = {number: name.removeprefix("DT_") for name, number in DATA_TYPES.items()}
_REF_OFFSET = 100
_DTYPES = {
    "BOOL": dtypes.BOOL,
    "COMPLEX64": dtypes.C64,
    "COMPLEX128": dtypes.C128,
    "HALF": dtypes.F16,
    "BFLOAT16": dtypes.BF16,
    "FLOAT": dtypes.F32,
    "DOUBLE": dtypes.F64,
    "INT8": dtypes.I8,
    "INT16": dtypes.I16,
    "INT32": dtypes.I32,
    "INT64": dtypes.I64,
    "UINT8": dtypes.U8,
    "UINT16": dtypes.U16,
    "UINT32": dtypes.U32,
    "UINT64": dtypes.U64,
    # The levels of a quantized tensor are plain integers. Its range is in other tensors.
    "QINT8": dtypes.I8,
    "QINT16": dtypes.I16,
    "QINT32": dtypes.I32,
    "QUINT8": dtypes.U8,
    "QUINT16": dtypes.U16,
}


def dtype_from_enum(number: int) -> DType | str:
    """The dtype, or for a type that no tensor of gradc's has, a name such as "string"."""
    number %= _REF_OFFSET
    name = _NAMES.get(number, f"type {number}")
    return _DTYPES.get(name, name.lower())


def enum_from_dtype(dtype: DType) -> int:
    return next(
        DATA_TYPES[f"DT_{name}"] for name, candidate in _DTYPES.items() if candidate == dtype
    )
