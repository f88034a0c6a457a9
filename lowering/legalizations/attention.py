"""Attention as one op, and its gradient op.

Queries, keys and values are [batch, length, heads, depth]. Their products become scores by a list
of steps, so that any order of scales, biases and masks keeps its exact meaning.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...compiler import dtypes
from ...compiler.errors import Error, counted
from ...compiler.ir import Value
from ...compiler.types import Ints, Shape
from .. import hlo, ops
from ..primitives.reductions import broadcast_axes
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..traits import EXPANDS, FUSED

STEP_KINDS = ("scale", "add", "mask", "causal_scale", "causal_add", "causal_mask")


@dataclass(frozen=True)
class Step:
    kind: str
    number: float = 0.0  # A factor, a term, or what a mask puts in a hidden score's place.
    horizon: int = 0  # Under a causal mask, query i sees the keys up to i + horizon.
    tensor: Value | None = None  # A bias, or which scores a mask keeps. It broadcasts.

    def visible(self, scores: Value, first_query: Value | int) -> Value:
        if self.tensor is not None:
            return self.tensor
        queries, keys = (hlo.iota(dtypes.I32, scores.shape[2:], axis) for axis in (0, 1))
        last_seen = hlo.add(hlo.add(queries, first_query), hlo.sizes(self.horizon))
        return hlo.less_equal(keys, last_seen)

    def hidden(self, scores: Value) -> Value:
        """Applies the step's number, as to scores that are all hidden."""
        if self.kind.endswith("scale"):
            return scores * self.number
        return (
            scores + self.number
            if self.kind == "causal_add"
            else hlo.full_like(scores, self.number)
        )


@dataclass(frozen=True)
class Scoring:
    """How the products of queries and keys, [batch, heads, queries, keys], become weights."""

    steps: Sequence[Step]
    zeroes_nan: bool = False  # Whether a query that sees no key gets weights of 0, and not NaN.
    first_query: Value | int = 0  # Where the queries start, if they are a block of all.

    @classmethod
    def of(
        cls,
        tensors: Sequence[Value],
        kinds: Sequence[str],
        numbers: Sequence[float],
        horizons: Ints,
        zeroes_nan: bool,
    ) -> Scoring:
        """Reads the op's last operands and its attributes."""
        if not (len(kinds) == len(numbers) == len(horizons) and set(kinds) <= set(STEP_KINDS)):
            raise Error(f"needs a number and a horizon for each of its kinds, among {STEP_KINDS}")
        steps = list(map(Step, kinds, numbers, horizons))
        takers = [index for index, kind in enumerate(kinds) if kind in ("add", "mask")]
        if len(takers) != len(tensors):
            raise Error(f"needs {counted(len(takers), 'tensor')} for its steps, not {len(tensors)}")
        for index, tensor in zip(takers, tensors, strict=True):
            require_rank(tensor, kinds[index], 4)
            steps[index] = replace(steps[index], tensor=tensor)
        if any(step.kind.endswith("scale") and not step.number >= 0 for step in steps):
            raise Error("needs scales that are not negative")
        return cls(steps, zeroes_nan)

    @property
    def tensors(self) -> list[Value]:
        return [step.tensor for step in self.steps if step.tensor is not None]

    @property
    def attrs(self) -> dict[str, Any]:
        return {
            "kinds": [step.kind for step in self.steps],
            "numbers": [float(step.number) for step in self.steps],
            "horizons": [step.horizon for step in self.steps],
            "zeroes_nan": self.zeroes_nan,
        }

    @property
    def horizon(self) -> int | None:
        """The horizon, if the steps are nothing but scales and one causal mask."""
        horizons = {step.horizon for step in self.steps if step.kind.startswith("causal")}
        return (
            max(horizons)
            if len(horizons) == 1 and min(horizons) >= 0 and not self.tensors
            else None
        )

    def biases(self, indices: Ints) -> list[Value]:
        """The tensors of the steps with these indices."""
        steps = (step for index, step in enumerate(self.steps) if index in indices)
        found = [step.tensor for step in steps if step.kind == "add" and step.tensor is not None]
        if len(found) != len(indices) or list(indices) != sorted(indices):
            raise Error(f"cannot give gradients for the steps {list(indices)}")
        return found

    def softmax(self, products: Value) -> Value:
        scores = products
        for step in self.steps:
            if step.kind == "scale":
                scores = scores * step.number
            elif step.kind == "add" and step.tensor is not None:
                scores = scores + hlo.broadcast_to(step.tensor, scores.shape)
            else:
                is_visible = step.visible(scores, self.first_query)
                scores = hlo.select(is_visible, scores, step.hidden(scores))
        require_shape(scores, "mask", products.shape)
        return ops.Softmax(scores)

    def settled(self, weights: Value) -> Value:
        return hlo.select(hlo.is_nan(weights), 0, weights) if self.zeroes_nan else weights

    def pull_back(self, dscores: Value, wanted: Ints) -> list[Value]:
        """Returns the gradients for the products, and for the biases of the wanted steps."""
        dbiases = []
        for index, step in reversed(list(enumerate(self.steps))):
            if index in wanted:
                dbiases.append(dscores)
            elif step.kind == "scale":
                dscores = dscores * step.number
            elif not step.kind.endswith("add"):
                hidden = step.hidden(dscores) if step.kind == "causal_scale" else 0
                dscores = hlo.select(step.visible(dscores, self.first_query), dscores, hidden)
        return [dscores, *map(summed_like, reversed(dbiases), self.biases(wanted))]


def scores_shape(q: Value, k: Value) -> Shape:
    return (q.shape[0], q.shape[2], q.shape[1], k.shape[1])


def summed_like(dscores: Value, bias: Value) -> Value:
    return hlo.reduce_sum(dscores, broadcast_axes(bias.shape, dscores.shape), keep_dims=True)


def _correlate(by_query: Value, by_key: Value) -> Value:
    return hlo.dot_general(by_query, by_key, [3], [3], [0, 2], [0, 2])


def _combine(weights: Value, rows: Value, axis: int) -> Value:
    """Sums the rows with the weights along the queries' or the keys' axis."""
    return hlo.transpose(hlo.dot_general(weights, rows, [axis], [1], [0, 1], [0, 2]), [0, 2, 1, 3])


def attend(scoring: Scoring, q: Value, k: Value, v: Value) -> Value:
    return _combine(scoring.settled(scoring.softmax(_correlate(q, k))), v, axis=3)


def attention_gradients(
    scoring: Scoring, dy: Value, q: Value, k: Value, v: Value, wanted: Ints = ()
) -> list[Value]:
    weights, dweights = scoring.softmax(_correlate(q, k)), _correlate(dy, v)
    dscores = (dweights - hlo.reduce_sum(dweights * weights, [3], keep_dims=True)) * weights
    dproducts, *dbiases = scoring.pull_back(dscores, wanted)
    dq, dk = _combine(dproducts, k, axis=3), _combine(dproducts, q, axis=2)
    return [dq, dk, _combine(scoring.settled(weights), dy, axis=2), *dbiases]


def _check(q: Value, k: Value, v: Value) -> None:
    for name, operand in {"q": q, "k": k, "v": v}.items():
        require_rank(operand, name, 4)
    require_shape(k, "k", (q.shape[0], k.shape[1], *q.shape[2:]))
    require_shape(v, "v", (*k.shape[:3], v.shape[3]))


@legalizes("gradc.attention", traits=[FUSED])
def attention(
    q: Value,
    k: Value,
    v: Value,
    *tensors: Value,
    kinds: Sequence[str],
    numbers: Sequence[float],
    horizons: Ints,
    zeroes_nan: bool,
) -> Value:
    _check(q, k, v)
    return attend(Scoring.of(tensors, kinds, numbers, horizons, zeroes_nan), q, k, v)


@legalizes("gradc.attention_grad", derivative=EXPANDS, traits=[FUSED])
def attention_grad(
    dy: Value,
    q: Value,
    k: Value,
    v: Value,
    *tensors: Value,
    kinds: Sequence[str],
    numbers: Sequence[float],
    horizons: Ints,
    zeroes_nan: bool,
    wanted: Ints,
) -> Sequence[Value]:
    """Gives dq, dk and dv, and then the gradients for the biases of the `wanted` steps."""
    _check(q, k, v)
    require_shape(dy, "dy", (*q.shape[:3], v.shape[3]))
    scoring = Scoring.of(tensors, kinds, numbers, horizons, zeroes_nan)
    return attention_gradients(scoring, dy, q, k, v, wanted)
