"""A call whose backward pass computes the function again. `differentiate` inlines it."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Function, Value
from ...compiler.op_names import REMAT
from ...compiler.types import TensorType
from ..traits import EXPANDS
from .control import require_types, types_of
from .definition import primitive_with_results


@primitive_with_results(REMAT, to_mlir=None, traits=[EXPANDS])
def remat_op(operands: Sequence[Value], body: Function) -> list[TensorType]:
    require_types("the body's parameters", body.params, types_of(operands))
    return types_of(body.results)
