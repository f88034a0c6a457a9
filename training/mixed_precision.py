"""Runs a module's products and convolutions in bf16, and all else as it is written."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import replace

from ..autodiff.derivatives import Kind, derivative_of
from ..compiler import dtypes
from ..compiler.errors import Error
from ..compiler.ir import Function, Op, Value, call, walk
from ..compiler.module import Module
from ..lowering import traits
from ..lowering.builder import current
from ..lowering.shortcuts import cast
from ..passes.rewriting import rewrite

# f16 is not among them, since its gradients underflow unless the loss is scaled.
COMPUTE_DTYPES = ("f32", "bf16")
_PRODUCT = re.compile(
    r"MatMul|BatchMatMul(V2)?|Einsum|(Conv[23]D|DepthwiseConv2dNative)(Backprop.+)?"
)


def with_compute_dtype(module: Module, dtype: str) -> Module:
    """The module with each f32 product between casts, which its gradient then goes through too."""
    if not isinstance(dtype, str) or dtype not in COMPUTE_DTYPES:
        raise Error(f"the compute dtype is {' or '.join(COMPUTE_DTYPES)}, not {dtype!r:.40}")
    if dtype == "f32":
        return module

    @functools.cache
    def holds_layer(expansion: Function | None) -> bool:
        # Decompositions and resampling use the bare primitive, so they keep their precision.
        steps = walk(expansion) if expansion else ()
        return any(_is_layer(op) or holds_layer(op.expansion) for op in steps)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if _is_product(op):
            narrow = [cast(x, dtypes.BF16) if x.dtype == dtypes.F32 else x for x in operands]
            return [cast(call(op.name, *narrow, **op.attrs)[0], dtypes.F32)]
        # An op with a rule of its own stays whole, unless that rule is only a faster form.
        may_expand = op.name in traits.FUSED or derivative_of(op.name).kind is Kind.EXPANDS
        if op.expansion and may_expand and (_is_layer(op) or holds_layer(op.expansion)):
            return current().inline(op.expansion, operands, visit)
        return None

    return replace(module, main=rewrite(module.main, visit))


def _is_layer(op: Op) -> bool:
    """Whether the op is a layer's product, or attention, whose own products are primitives."""
    return bool(_PRODUCT.fullmatch(op.name)) or op.name.startswith("gradc.attention")


def _is_product(op: Op) -> bool:
    is_named = op.name in traits.CONTRACTION or _PRODUCT.fullmatch(op.name)
    return bool(is_named) and len(op.operands) > 1 and op.result.dtype == dtypes.F32
