"""Takes a fused loss from its gradient op, which computes it on the way."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler.ir import Function, Op, Value, needed_ops
from ..lowering.builder import current
from ..lowering.folding import flattened, operands_read
from .rewriting import contains, replace_ops, rewrite, stand_in

_LOSS, _GRADIENT = "gradc.linear_loss", "gradc.linear_loss_grad"


def share_losses(function: Function) -> Function:
    if not contains(function, _GRADIENT):
        return function
    return replace_ops(rewrite(function, _without_operands), _shared)


def _without_operands(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    """Expands an op such as OnesLike, so that the seed does not seem to depend on the loss."""
    if op.expansion is None or operands_read(op):
        return None
    return current().inline(flattened(op.expansion), operands)


def _shared(function: Function) -> Sequence[Op]:
    """Moves each gradient op up to its loss, unless the cotangent depends on that loss."""
    losses = {(*op.operands, op.attrs["transposed"]): op for op in function.ops if op.name == _LOSS}
    replacements: dict[Op, Sequence[Op]] = {}
    for op in (op for op in function.ops if op.name == _GRADIENT):
        loss = losses.pop((*op.operands[1:], op.attrs["transposed"]), None)
        cotangent_ops = needed_ops(function.ops, op.operands[:1])
        if loss is not None and all(
            other.name not in (_LOSS, _GRADIENT) for other in cotangent_ops
        ):
            merged = stand_in(op, op.operands, op.attrs, [loss.result, *op.results[1:]])
            replacements[loss] = [*cotangent_ops, merged]
            replacements[op] = []
    return list(dict.fromkeys(new for op in function.ops for new in replacements.get(op, [op])))
