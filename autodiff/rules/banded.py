"""Derivatives of tridiagonal and banded triangular systems."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import hlo
from ...lowering.legalizations.banded import adjoint_bands, shifted
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, reverse_rule


@reverse_rule("gradc.band_solve")
def band_solve_grad(op: Op, dx: Value) -> Cotangents:
    """The rule of a dense system, with the matrix's cotangent computed on its bands alone."""
    bands, above, x = op.operands[0], op.attrs["above"], conj(op.result)
    mirrored, below = adjoint_bands(bands, above)
    (db,) = call(op.name, mirrored, dx, above=below, perturbs=op.attrs["perturbs"])
    products = [
        hlo.reduce_sum(db * shifted(x, above - k, -2), [-1]) for k in range(bands.shape[-2])
    ]
    return [-hlo.stack(products, -2), db]
