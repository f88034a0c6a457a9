"""Constant and Identity."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.dtypes import Array, DType
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ...importer.compile_time import Item
from ..converters import converts


@converts("Constant")
def constant(
    *,
    value: Array | None = None,
    sparse_value: Array | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_int: int | None = None,
    value_ints: Ints | None = None,
) -> Value:
    forms: list[tuple[object, DType | None]] = [(value, None), (sparse_value, None)]
    forms += [(value_float, dtypes.F32), (value_floats, dtypes.F32)]
    forms += [(value_int, dtypes.I64), (value_ints, dtypes.I64)]
    given = [(literal, dtype) for literal, dtype in forms if literal is not None]
    if len(given) != 1:
        raise Error(f"needs exactly one value, not {len(given)}")
    return hlo.constant(*given[0])


@converts("Identity", takes_sequences=True)
def identity(x: Item) -> Item:
    return ops.Identity(x) if isinstance(x, Value) else x
