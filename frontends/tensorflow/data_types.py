"""TensorFlow's DataType enum, and the dtypes that its numbers stand for."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.dtypes import DType

# In the order of their numbers. The reference to a type has the type's number plus REF_OFFSET.
ENUM_NAMES = (
    *("INVALID", "FLOAT", "DOUBLE", "INT32", "UINT8", "INT16", "INT8", "STRING", "COMPLEX64"),
    *("INT64", "BOOL", "QINT8", "QUINT8", "QINT32", "BFLOAT16", "QINT16", "QUINT16", "UINT16"),
    *("COMPLEX128", "HALF", "RESOURCE", "VARIANT", "UINT32", "UINT64", "FLOAT8_E5M2"),
    *("FLOAT8_E4M3FN", "FLOAT8_E4M3FNUZ", "FLOAT8_E4M3B11FNUZ", "FLOAT8_E5M2FNUZ", "INT4"),
    *("UINT4", "INT2", "UINT2", "FLOAT4_E2M1FN"),
)
REF_OFFSET = 100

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
}


def dtype_from_enum(number: int) -> DType | str:
    """The dtype, or for a type that no tensor of gradc's has, a name such as "string"."""
    number %= REF_OFFSET
    name = ENUM_NAMES[number] if number < len(ENUM_NAMES) else f"type {number}"
    return _DTYPES.get(name, name.lower())


def enum_from_dtype(dtype: DType) -> int:
    return next(ENUM_NAMES.index(name) for name, each in _DTYPES.items() if each == dtype)
