"""Derivatives of the primitives that only other programs' StableHLO holds."""

from __future__ import annotations

import re

from ...compiler.errors import UnsupportedError
from ...compiler.ir import Op, Value
from ...lowering.primitives.foreign import reduce_precision
from ..derivatives import Cotangents, Zeros, refuses, reverse_rule

refuses("gradc.sort_by", reason="gather the floats by the positions that it sorts")
refuses(
    "gradc.kernel", "gradc.one_kernel", reason="kernels are chosen after every derivative is taken"
)


@reverse_rule("gradc.opaque")
def opaque_grad(op: Op, *dys: Value | None) -> Cotangents:
    target = re.search(r'call_target_name = "([^"]*)"', op.attrs["attributes"])
    what = f"the custom call @{target[1]}" if target else op.attrs["mlir_op"]
    raise UnsupportedError(f"cannot differentiate {what}: only XLA knows what it does", op.location)


@reverse_rule("stablehlo.reduce_precision", zeros=Zeros.KEPT)
def reduce_precision_grad(op: Op, dy: Value) -> Cotangents:
    """Rounds the cotangent too, as a cast to the narrower format and back would."""
    return [reduce_precision(dy, **op.attrs)]
