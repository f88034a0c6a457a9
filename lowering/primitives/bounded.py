"""The two ops that bounded sizes add. Each stays although no op reads it, until `pad-sizes`."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.op_names import BOUNDED_SIZE, REQUIREMENT
from ...compiler.sizes import bounded_in
from ...compiler.types import TensorType
from ..traits import ZERO
from .definition import primitive


@primitive(BOUNDED_SIZE, to_mlir=None, traits=[ZERO])
def bounded_size(count: Value, size: int) -> TensorType:
    """Says that from here on a bounded size has the value `count`."""
    if count.rank or not dtypes.is_integer(count.dtype) or len(bounded_in(size)) != 1:
        raise Error(f"needs an integer scalar and a bounded size, not {count.type} and {size}")
    return count.type


@primitive(REQUIREMENT, to_mlir=None, traits=[ZERO])
def requirement(condition: Value, problem: str) -> TensorType:
    """Says that the results are not valid unless `condition` is true."""
    if condition.type != (dtypes.BOOL, ()):
        raise Error(f"needs a condition of type bool[], not {condition.type}")
    return TensorType(dtypes.BOOL, ())
