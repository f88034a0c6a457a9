"""How exactly a product of f32 operands is computed.

Left to itself, XLA rounds the operands to bf16 on a TPU and to TF32 on a recent GPU.
"""

from __future__ import annotations

from ..compiler import dtypes
from ..compiler.ir import Op
from . import traits

# The narrowest arithmetic that is allowed, and StableHLO's word for it.
PRECISIONS = {"f32": "HIGHEST", "tf32": "HIGH", "bf16": "DEFAULT"}


def precision_attribute(op: Op, precision: str | None) -> str:
    """What follows the op's other attributes. With no precision, StableHLO's default stands."""
    if precision is None or op.name not in traits.CONTRACTION:
        return ""
    dtype = op.operands[0].dtype
    if not dtypes.is_inexact(dtype) or dtype in (dtypes.F16, dtypes.BF16):
        return ""
    config = f"#stablehlo<precision {PRECISIONS[precision]}>"
    return f", precision_config = [{config}, {config}]"
