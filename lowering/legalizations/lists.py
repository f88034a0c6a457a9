"""Reading and writing one row of a buffer. Lists are built on these, and loops recognize them."""

from __future__ import annotations

from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..shapes import require_shape


@legalizes("gradc.read_at")
def read_at(x: Value, index: Value) -> Value:
    return hlo.read_at(x, index)


@legalizes("gradc.write_at")
def write_at(x: Value, index: Value, item: Value) -> Value:
    require_shape(item, "item", x.shape[1:])
    return hlo.write_at(x, index, item)
