"""The derivative of the CTC loss, which the op gives as its second result."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value
from ...lowering import ops
from ...lowering.builder import current
from ..derivatives import Cotangents, reverse_rule
from ..reverse_mode import or_zeros, pull_back_through
from .common import total


@reverse_rule("gradc.ctc")
def ctc_loss_grad(op: Op, dloss: Value | None, dgradient: Value | None) -> Cotangents:
    logits, *counts = op.operands

    def gradient(logits: Value) -> Sequence[Value]:
        assert op.expansion is not None
        return current().inline(op.expansion, [logits, *counts])[1:]

    dlogits = []
    if dloss is not None:
        dlogits.append(ops.ExpandDims(dloss, 1) * op.results[1])
    if dgradient is not None:
        dlogits.append(or_zeros(pull_back_through(gradient, [logits], [dgradient])[0], logits))
    return [total(dlogits)]
