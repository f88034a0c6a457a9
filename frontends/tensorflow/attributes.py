"""Decodes TensorFlow's attribute values: shapes, tensors, dtypes and lists."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error
from ...compiler.limits import LARGEST_COMPUTED, past_limit
from ...compiler.types import Shape, Tensor, TensorType, format_shape
from ..source.graph import Closure, Unreadable
from ..source.strings import stored_string
from .data_types import dtype_from_enum

_LARGEST_READ_AT_ONCE = 1024  # Elements.
# The repeated field that holds each dtype's values, and the dtype that they are stored as.
_STORAGE: dict[DType, tuple[str, DType]] = {
    dtypes.F32: ("float_val", dtypes.F32),
    dtypes.F64: ("double_val", dtypes.F64),
    dtypes.F16: ("half_val", dtypes.U16),  # Bit patterns, not numbers.
    dtypes.BF16: ("half_val", dtypes.U16),
    dtypes.C64: ("scomplex_val", dtypes.F32),
    dtypes.C128: ("dcomplex_val", dtypes.F64),
    dtypes.I64: ("int64_val", dtypes.I64),
    dtypes.U32: ("uint32_val", dtypes.U32),
    dtypes.U64: ("uint64_val", dtypes.U64),
    dtypes.BOOL: ("bool_val", dtypes.BOOL),
}


def read_shape(proto: Any) -> Shape | None:
    return None if proto.unknown_rank else tuple(dim.size for dim in proto.dim)


def listed_values(proto: Any, dtype: DType) -> Array:
    field, storage = _STORAGE.get(dtype, ("int_val", dtype))
    listed = getattr(proto, field)
    on_the_wire = dtypes.I32 if field in ("int_val", "half_val") else storage
    return np.fromiter(listed, on_the_wire, len(listed)).astype(storage, copy=False).view(dtype)


def listed_field(values: Array) -> dict[str, Any]:
    """The field of a tensor's message from which `listed_values` reads this vector."""
    field, storage = _STORAGE.get(values.dtype, ("int_val", values.dtype))
    return {field: values.view(storage).tolist()}


def array_from_bytes(data: bytes, dtype: DType, shape: Shape) -> Array:
    stored = np.frombuffer(data, dtypes.U8 if dtype == dtypes.BOOL else dtype)
    return stored.astype(dtype, copy=False).reshape(shape)


def _read_array(proto: Any, dtype: DType, shape: Shape) -> Array:
    size = math.prod(shape)
    if content := proto.tensor_content:
        return array_from_bytes(content, dtype, shape)
    values = listed_values(proto, dtype)
    # The last stored value fills the rest of the shape, and no value at all means zeros.
    if values.size <= 1:
        return np.broadcast_to(values[0] if values.size else np.zeros((), dtype), shape)
    if values.size < size:
        if size > LARGEST_COMPUTED:
            what = f"its {values.size} values would be filled out to {size:,} elements"
            raise Error(past_limit(what, LARGEST_COMPUTED))
        values = np.pad(values, (0, size - values.size), mode="edge")
    return values.reshape(shape)


class _StoredTensor(Tensor):
    """A tensor that is copied out of its message when it is first used.

    By then the file's bytes have been freed, so the values are in memory twice and never thrice.
    """

    def __init__(self, proto: Any, type: TensorType) -> None:
        self._proto = proto
        self.type = type

    def decoded(self) -> Array:
        try:
            return _read_array(self._proto, *self.type)
        except ValueError:
            shape = format_shape(self.type.shape)
            raise Error(f"the stored values do not fit the shape {shape}") from None

    @functools.cached_property
    def array(self) -> Array:  # type: ignore[override]
        try:
            return self.decoded()
        except Error as error:
            raise Error(f"has a value that cannot be read: {error.message}") from None


def read_tensor(proto: Any) -> Tensor | Unreadable:
    dtype, shape = dtype_from_enum(proto.dtype), read_shape(proto.tensor_shape)
    if isinstance(dtype, str):
        return Unreadable(f"tensors of type {dtype} are not supported")
    if shape is None or any(size < 0 for size in shape):
        return Unreadable("the tensor's shape is not fully known")
    tensor = _StoredTensor(proto, TensorType(dtype, shape))
    try:
        return tensor if tensor.type.size > _LARGEST_READ_AT_ONCE else Tensor(tensor.decoded())
    except Error as error:
        return Unreadable(error.message)


def _read_item(kind: str, item: Any) -> Any:
    match kind:
        case "s":
            return stored_string(item)
        case "type":
            return dtype_from_enum(item)
        case "shape":
            return read_shape(item)
        case "tensor":
            return read_tensor(item)
        case "func":
            return Closure(item.name)
        case "placeholder":
            return Unreadable(f"it stands for the function's attribute {item!r}")
    return item


def read_attribute(proto: Any) -> Any:
    kind = proto.WhichOneof("kind")
    if kind is None:
        return ()  # Some writers leave an empty list out altogether.
    if kind != "list":
        return _read_item(kind, getattr(proto, kind))
    fields = proto.list.ListFields()
    return tuple(_read_item(field.name, item) for field, items in fields for item in items)
