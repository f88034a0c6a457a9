"""Has XLA compile a loop over small tensors as one kernel, and not dispatch each of its ops.

XLA does that by itself only for a loop that touches under 1 KiB an iteration. A solver's forward
loop often does and its reverse does not, which then takes twenty times as long.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.ir import Function, Op, Value, map_functions, walk
from ...lowering import hlo, traits
from ...lowering.builder import current, trace
from ...lowering.primitives.control import one_kernel, types_of
from ...lowering.shapes import at_axes, other_axes
from ..rewriting import contains, rewrite, rewrite_outer

_MOST_ELEMENTS = 512  # Beyond this, XLA's vectorized kernels repay their dispatch.
_MOST_OPS = 2000  # LLVM's time grows faster than the size of a function.
# XLA runs any other primitive by calling a library, which such a kernel cannot do.
_INLINE = {
    f"stablehlo.{name}"
    for name in (
        *("bitcast_convert", "broadcast_in_dim", "concatenate", "gather", "iota", "pad"),
        *("reduce", "reshape", "reverse", "slice", "transpose"),
    )
}


def fuse_small_loops(function: Function) -> Function:
    return rewrite_outer(function, _fuse) if contains(function, "stablehlo.while") else function


def _is_small(op: Op) -> bool:
    """Whether the op itself does little work. A large buffer may be read and written in parts."""
    if op.name in traits.CONTROL_FLOW or op.name == "stablehlo.optimization_barrier":
        return True
    if op.name == "stablehlo.dot_general":
        summed = math.prod(at_axes(op.operands[0].shape, op.attrs["lhs_contracting"]))
        is_wide = op.result.dtype in (dtypes.F32, dtypes.F64)
        return is_wide and 0 < op.result.size * summed <= _MOST_ELEMENTS
    if op.name == "stablehlo.dynamic_update_slice":
        touched: Sequence[Value] = op.operands[1:]
    elif op.name in ("stablehlo.dynamic_slice", "Const"):
        touched = op.results
    elif op.name in _INLINE or op.name in traits.ELEMENTWISE:
        touched = (*op.operands, *op.results)
    else:
        return False
    return all(value.size <= _MOST_ELEMENTS for value in touched)


def _product_as_sum(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    """Writes out a product, which XLA would hand to a library."""
    if op.name != "stablehlo.dot_general":
        return None
    summed = at_axes(operands[0].shape, op.attrs["lhs_contracting"])
    shape, rank = (*op.result.shape, *summed), op.result.rank

    def spread(x: Value, side: str, start: int) -> Value:
        """Broadcasts a factor whose free axes are the result's from `start` on."""
        batch, contracting = op.attrs[f"{side}_batch"], op.attrs[f"{side}_contracting"]
        free = other_axes([*batch, *contracting], x.rank)
        axes = [*range(len(batch)), *range(start, start + len(free)), *range(rank, len(shape))]
        return hlo.broadcast_in_dim(hlo.transpose(x, [*batch, *free, *contracting]), shape, axes)

    left = spread(operands[0], "lhs", len(op.attrs["lhs_batch"]))
    right = spread(operands[1], "rhs", operands[0].rank - len(summed))
    return [hlo.reduce_sum(hlo.multiply(left, right), range(rank, len(shape)))]


def _fuse(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.name not in traits.CONTROL_FLOW:
        return None
    if op.name == "stablehlo.while":
        inner = [*walk(op.attrs["cond"]), *walk(op.attrs["body"])]
        if len(inner) <= _MOST_OPS and all(map(_is_small, inner)):
            loop, _ = trace(lambda *params: current().copy(op, params), types_of(operands))
            return one_kernel(operands, rewrite(loop, _product_as_sum))
    return current().copy(op, operands, map_functions(op.attrs, fuse_small_loops))
