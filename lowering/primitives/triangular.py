"""The Cholesky factor and triangular systems, for batches of matrices."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Op, Value
from ...compiler.types import TensorType
from ..registry import MlirForm
from ..traits import LINEAR_IN_SECOND
from .definition import mlir_attributes, primitive


def _check_square(a: Value) -> None:
    if a.rank < 2 or a.shape[-1] != a.shape[-2] or not dtypes.is_inexact(a.dtype):
        raise Error(f"needs square floating-point matrices, not {a.type}")


@primitive("stablehlo.cholesky", to_mlir=lambda op: MlirForm(mlir_attributes(lower=True)))
def cholesky(a: Value) -> TensorType:
    """Factors `a` from its lower triangle. The result is not defined above its diagonal."""
    _check_square(a)
    return a.type


def _triangular_solve_to_mlir(op: Op) -> MlirForm:
    transpose = "ADJOINT" if op.attrs["adjoint"] else "NO_TRANSPOSE"
    attributes = mlir_attributes(
        left_side=True,
        lower=op.attrs["lower"],
        unit_diagonal=op.attrs["unit_diagonal"],
        transpose_a=f"#stablehlo<transpose {transpose}>",
    )
    return MlirForm(attributes)


@primitive(
    "stablehlo.triangular_solve", to_mlir=_triangular_solve_to_mlir, traits=[LINEAR_IN_SECOND]
)
def triangular_solve(
    a: Value, b: Value, lower: bool, adjoint: bool = False, unit_diagonal: bool = False
) -> TensorType | Value:
    """The x for which `a`, or its adjoint, times x is `b`. Only one triangle of `a` is read."""
    _check_square(a)
    if a.dtype != b.dtype or a.shape[:-1] != b.shape[:-1]:
        raise Error(f"cannot solve {a.type} for {b.type}")
    return b if b.size == 0 else b.type
