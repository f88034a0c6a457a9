"""Finds attention: a product, then scales, biases and masks, a softmax, and a second product."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...compiler.ir import Op, Value, call
from ...compiler.types import Ints, Shape
from ...lowering import hlo, ops
from ...lowering.legalizations.attention import Scoring, Step
from ...lowering.shapes import at_axes, inverse_permutation, other_axes
from ..matching import made_by, unbroadcast
from .masks import causal_pattern
from .shadow import Built, Match, Shadow
from .softmax import Softmax, find_softmax
from .views import constant_of, is_view, split_off_constant

ANCHORS = ("stablehlo.divide",)
_SWAP_HEADS = (0, 2, 1, 3)


class _Found(NamedTuple):
    """A step in the shadow. Its tensor has the scores' shape at that point."""

    step: Step
    is_negated: bool = False


class _Factor(NamedTuple):
    """An operand of a product, with the axis of the scores that each of its own stands for."""

    value: Value
    axes: Sequence[int | None]  # None for its depth.


def match_attention(shadow: Shadow, anchor: Op) -> Match | None:
    """Matches attention, or else the softmax alone."""
    softmax = find_softmax(shadow, anchor)
    if softmax is None:
        return None
    if softmax.logits.rank >= 2 and (attention := _attention_around(shadow, softmax)):
        return Match(attention.second.result, attention.build)
    return Match(softmax.result, lambda built: ops.Softmax(built(softmax.logits)))


def _keeps_matrices(op: Op) -> bool:
    return is_view(op) and op.result.shape[-2:] == op.operands[0].shape[-2:]


def _steps_back(shadow: Shadow, scores: Value, depth: int = 8) -> tuple[Value, list[_Found]] | None:
    """Returns the product that the scores come from, perhaps transposed, and the steps since."""
    op = scores.op
    if op is None or depth == 0:
        return None
    if op.name in ("stablehlo.dot_general", "stablehlo.transpose"):
        return (scores, []) if _first_product(shadow, scores) else None
    for operand, found in _readings(op):
        if shadow.only_user(operand) and (rest := _steps_back(shadow, operand, depth - 1)):
            return rest[0], [*rest[1], *found]
    return None


def _readings(op: Op) -> list[tuple[Value, list[_Found]]]:
    """Lists the operands that could be the scores, each with what the op then does to it."""
    kind = op.name.removeprefix("stablehlo.")
    if _keeps_matrices(op):
        return [(op.operands[0], [])]
    if kind == "divide" and (divisor := constant_of(op.operands[1])) and 0 < divisor < math.inf:
        return [(op.operands[0], [_Found(Step("scale", 1 / divisor))])]
    if kind == "multiply" and (pair := split_off_constant(op)):
        return [(pair[0], [_Found(Step("scale", pair[1]))])] if 0 < pair[1] < math.inf else []
    if kind in ("add", "multiply"):
        pairs = (op.operands, op.operands[::-1])
        return [(scores, [_Found(Step(kind, tensor=other))]) for scores, other in pairs]
    if kind == "subtract":
        return [(op.operands[0], [_Found(Step("add", tensor=op.operands[1]), is_negated=True)])]
    if kind == "select":
        condition, *choices = op.operands
        return [
            (choices[index], [_Found(Step("mask", fill, tensor=condition), is_negated=index == 1)])
            for index in (0, 1)
            if (fill := constant_of(choices[1 - index])) is not None
        ]
    return []


def _as_causal(found: _Found) -> _Found:
    """The step without its tensor, if that is a causal mask."""
    step, is_negated = found
    if step.tensor is None:
        return found
    source, sizes = unbroadcast(step.tensor)
    is_matrix = source.shape[-2:] == tuple(sizes[-2:]) == step.tensor.shape[-2:]
    pattern = causal_pattern(source) if is_matrix and math.prod(sizes[:-2]) == 1 else None
    if pattern is None:
        return found
    horizon, visible, hidden = pattern
    if step.kind == "mask" and bool(visible) != is_negated:
        return _Found(Step("causal_mask", step.number, horizon))
    if step.kind == "add" and visible == 0:
        return _Found(Step("causal_add", -hidden if is_negated else hidden, horizon))
    if step.kind == "multiply" and (visible, hidden) == (1, 0):
        return _Found(Step("causal_scale", 0, horizon))
    return found


def _first_product(shadow: Shadow, scores: Value) -> tuple[_Factor, _Factor] | None:
    """Returns the queries and the keys."""
    axes: Sequence[int] = range(scores.rank)
    value = scores
    while (transpose := made_by(value, "transpose")) and shadow.only_user(transpose.operands[0]):
        (value,), order = transpose.operands, transpose.attrs["permutation"]
        axes = at_axes(axes, inverse_permutation(order))
    product = made_by(value, "dot_general")
    if product is None or len(product.attrs["lhs_contracting"]) != 1:
        return None
    batch_count = len(product.attrs["lhs_batch"])
    free = iter(axes[batch_count:])
    factors = []
    for side, operand in zip(("lhs", "rhs"), product.operands, strict=True):
        labels: dict[int, int | None] = dict(
            zip(product.attrs[f"{side}_batch"], axes, strict=False)
        )
        labels[product.attrs[f"{side}_contracting"][0]] = None
        labels |= {axis: next(free) for axis in other_axes(labels, operand.rank)}
        factors.append(_Factor(operand, [labels[axis] for axis in range(operand.rank)]))
    key_axis, query_axis = scores.rank - 1, scores.rank - 2
    q, k = sorted(factors, key=lambda factor: key_axis in factor.axes)
    return (q, k) if key_axis not in q.axes and query_axis not in k.axes else None


def _without_nans(shadow: Shadow, weights: Value) -> Value | None:
    """Returns `select(weights != weights, 0, weights)`, if nothing else reads the weights."""
    match shadow.users.get(weights):
        case [test, select] if (
            test.attrs.get("direction") == "NE" and select.name == "stablehlo.select"
        ):
            is_guard = select.operands[::2] == (test.result, weights)
            is_guard &= test.operands == (weights, weights) and constant_of(select.operands[1]) == 0
            if (
                is_guard
                and weights.op
                and shadow.is_closed([weights.op, test, select], select.result)
            ):
                return select.result
    return None


@dataclass(frozen=True)
class _Attention:
    q: _Factor
    k: _Factor
    v: _Factor
    products: Shape  # The shapes of the scores at the first product and at the second.
    weights: Shape
    steps: Sequence[_Found]
    zeroes_nan: bool
    second: Op
    result_axes: Sequence[int | None]

    @property
    def frame(self) -> Shape:
        """The batch and the heads. Reshapes may have merged them in some of the shapes."""
        shapes = [found.step.tensor.shape for found in self.steps if found.step.tensor is not None]
        lead = max([self.products, self.weights, *shapes], key=len)[:-2]
        return (math.prod(lead[:-1]), lead[-1]) if len(lead) > 1 else (math.prod(lead), 1)

    def build(self, built: Built) -> Value:
        q, k = (self._by_heads(built, factor, self.products) for factor in (self.q, self.k))
        v = self._by_heads(built, self.v, self.weights)
        scoring = Scoring([self._step(built, found) for found in self.steps], self.zeroes_nan)
        (y,) = call("gradc.attention", q, k, v, *scoring.tensors, **scoring.attrs)
        y = hlo.reshape(hlo.transpose(y, _SWAP_HEADS), (*self.weights[:-1], v.shape[-1]))
        return hlo.transpose(y, [y.rank - 1 if axis is None else axis for axis in self.result_axes])

    def _by_heads(self, built: Built, factor: _Factor, scores: Shape) -> Value:
        """Lays out a factor as [batch, length, heads, depth]."""
        axes = [len(scores) if axis is None else axis for axis in factor.axes]
        x = hlo.transpose(built(factor.value), sorted(range(len(axes)), key=axes.__getitem__))
        lead = len(scores) - 2
        present = [*sorted(axes)[:-2], lead, lead + 1]
        x = hlo.broadcast_in_dim(x, (*scores[:lead], *x.shape[-2:]), present)
        return hlo.transpose(hlo.reshape(x, (*self.frame, *x.shape[-2:])), _SWAP_HEADS)

    def _step(self, built: Built, found: _Found) -> Step:
        step, is_negated = found
        if step.tensor is None:
            return step
        source, sizes = unbroadcast(step.tensor)
        tensor = hlo.reshape(built(source), sizes)
        if is_negated:
            tensor = hlo.not_(tensor) if step.kind == "mask" else hlo.negate(tensor)
        return replace(step, tensor=self._in_frame(tensor, step.tensor.shape[:-2]))

    def _in_frame(self, tensor: Value, lead: Ints) -> Value:
        """Gives a tensor rank 4, and repeats it only where merged axes make that necessary."""
        (batch, heads), matrix = self.frame, tensor.shape[-2:]
        own = tensor.shape[:-2]
        if math.prod(own) == 1:
            return hlo.reshape(tensor, (1, 1, *matrix))
        if lead[-1] == heads and math.prod(own[:-1]) in (1, batch):
            return hlo.reshape(tensor, (math.prod(own[:-1]), own[-1], *matrix))
        return hlo.reshape(hlo.broadcast_to(tensor, (*lead, *matrix)), (batch, heads, *matrix))


def _attention_around(shadow: Shadow, softmax: Softmax) -> _Attention | None:
    users = shadow.users[softmax.logits]
    is_private = (
        len(users) == 2 and softmax.logits.op is not None and not shadow.is_kept(softmax.logits)
    )
    before = _steps_back(shadow, softmax.logits) if is_private else None
    factors = before and _first_product(shadow, before[0])
    if not before or not factors:
        return None
    guarded = _without_nans(shadow, softmax.result)
    weights = softmax.result if guarded is None else guarded
    while (user := shadow.only_user(weights)) and _keeps_matrices(user):
        weights = user.result
    after = _second_product(shadow, weights)
    steps = [_as_causal(found) for found in before[1]] if after else []
    if after is None or any(found.step.kind == "multiply" for found in steps):
        return None
    second, v, result_axes = after
    shapes = before[0].shape, weights.shape
    return _Attention(*factors, v, *shapes, steps, guarded is not None, second, result_axes)


def _second_product(shadow: Shadow, weights: Value) -> tuple[Op, _Factor, list[int | None]] | None:
    """Returns the product with the values, those, and the scores' axis for each of its result's."""
    axes: Sequence[int] = range(weights.rank)
    value = weights
    while (user := shadow.only_user(value)) and user.name == "stablehlo.transpose":
        value, axes = user.result, at_axes(axes, user.attrs["permutation"])
    if user is None or user.name != "stablehlo.dot_general" or len(set(user.operands)) == 1:
        return None
    is_left = user.operands[0] is value
    own, other = ("lhs", "rhs") if is_left else ("rhs", "lhs")
    v = user.operands[is_left]
    batch, summed = (
        at_axes(axes, user.attrs[f"{own}_{role}"]) for role in ("batch", "contracting")
    )
    shared = [*user.attrs[f"{other}_batch"], *user.attrs[f"{other}_contracting"]]
    if summed != (weights.rank - 1,) or weights.rank - 2 in batch or v.rank != len(shared) + 1:
        return None
    labels = dict(zip(shared, [*batch, *summed], strict=True))
    free: list[int | None] = [axis for axis in axes if axis not in (*batch, *summed)]
    result_axes = [*batch, *free, None] if is_left else [*batch, None, *free]
    return user, _Factor(v, [labels.get(axis) for axis in range(v.rank)]), result_axes
