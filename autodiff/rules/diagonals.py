"""Derivatives of ops on the diagonals and bands of matrices."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("Diag", zeros=Zeros.KEPT)
def diag_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.DiagPart(dy)]


@reverse_rule("DiagPart", zeros=Zeros.KEPT)
def diag_part_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.Diag(dy)]


@reverse_rule("MatrixDiag", "BatchMatrixDiag", zeros=Zeros.KEPT)
def matrix_diag_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.MatrixDiagPart(dy)]


@reverse_rule("MatrixBandPart", "BatchMatrixBandPart", zeros=Zeros.KEPT)
def band_part_grad(op: Op, dy: Value) -> Cotangents:
    return call("MatrixBandPart", dy, *op.operands[1:])
