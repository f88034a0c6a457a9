"""One derivative for every function of a matrix that is defined by a function of its spectrum."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.linalg.matrices import adjoint, normalized
from ..derivatives import Cotangents, reverse_rule


@reverse_rule("MatrixSquareRoot", "MatrixLogarithm", "MatrixExponential")
def matrix_function_grad(op: Op, dy: Value) -> Cotangents:
    """Reads the derivative of f at A along E from the top right block of f([[A, E], [0, A]]).

    The adjoint of that derivative is the derivative at the adjoint of A.
    """
    a, n = adjoint(hlo.widen(op.operands[0])), dy.shape[-1]
    # At the size of A, E neither swamps it nor drowns in its rounding errors.
    scale = ops.StopGradient(normalized(a)[1] / normalized(hlo.widen(dy))[1])
    top = ops.ConcatV2([a, hlo.widen(dy) * scale], -1)
    (block,) = call(op.name, ops.ConcatV2([top, hlo.pad_axis(a, -1, n, 0)], -2))
    return [hlo.cast(block[..., :n, n:] / scale, dy.dtype)]
