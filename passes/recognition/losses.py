"""Finds a dense layer whose large logits feed nothing but a softmax cross-entropy."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...compiler.sizes import surely_less
from ...lowering import hlo
from ..matching import made_by, repeated_rows
from .shadow import CROSS_ENTROPY, Built, Match, Shadow
from .views import behind_views

ANCHORS = (CROSS_ENTROPY,)
_FEWEST_LOGITS = 1 << 20


def match_loss(shadow: Shadow, anchor: Op) -> Match | None:
    (rows, classes), labels = anchor.operands[0].shape, anchor.operands[1]
    logits, ops = behind_views(anchor.operands[0])
    bias = None
    if biased := made_by(logits, "add"):
        unbiased, bias = sorted(
            map(repeated_rows, biased.operands), key=lambda x: x.size == classes
        )
        logits, views = behind_views(unbiased)
        ops += [biased, *views]
    product = made_by(logits, "dot_general")
    if product is None or logits.size != rows * classes or surely_less(logits.size, _FEWEST_LOGITS):
        return None
    (x, weights), attrs = product.operands, product.attrs
    is_dense = weights.rank == 2 and not attrs["lhs_batch"] and logits.shape[-1] == classes
    if not is_dense or attrs["lhs_contracting"] != (x.rank - 1,):
        return None
    if bias is not None and bias.size != classes:
        return None
    if not shadow.is_closed([product, *ops, anchor], anchor.result):
        return None
    transposed = attrs["rhs_contracting"] == (1,)
    # A head that is tied to an embedding table can read it as it lies, and needs no second copy.
    if (flip := made_by(weights, "transpose")) and flip.attrs["permutation"] == (1, 0):
        weights, transposed = flip.operands[0], not transposed

    def build(built: Built) -> Value:
        # `simplify` drops a sum with -0, and must keep one with 0.
        vector = hlo.full([classes], -0.0, x.dtype) if bias is None else built(bias)
        operands = [hlo.reshape(built(x), [rows, x.shape[-1]]), built(weights)]
        operands += [hlo.reshape(vector, [classes]), built(labels)]
        return call("gradc.linear_loss", *operands, transposed=transposed)[0]

    return Match(anchor.result, build)
