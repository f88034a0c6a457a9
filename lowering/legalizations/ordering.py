"""Ops that hold a computation back until another is done, and hide from XLA that it is a repeat."""

from __future__ import annotations

import functools

from ...compiler import dtypes
from ...compiler.ir import Value
from ...compiler.types import TensorType
from .. import hlo, ops
from ..primitives.control import require_types
from ..registry import legalizes
from ..traits import ZERO


@legalizes("gradc.token", derivative=ZERO)
def token(*values: Value) -> Value:
    """Returns False, in a way that makes XLA compute the floating `values` first."""
    firsts = [hlo.slice(x, [0] * x.rank, [1] * x.rank, [1] * x.rank) for x in values if x.size != 0]
    scalars = [hlo.reshape(hlo.real(x) if dtypes.is_complex(x.dtype) else x, ()) for x in firsts]
    return functools.reduce(
        ops.LogicalOr, [(x < 0) & (x > 0) for x in scalars], hlo.constant(False)
    )


@legalizes("gradc.after")
def after(x: Value, token: Value) -> Value:
    """Returns `x` behind a barrier that waits for the token."""
    require_types("the token", [token], [TensorType(dtypes.BOOL, ())])
    return hlo.optimization_barrier([x, token])[0]
