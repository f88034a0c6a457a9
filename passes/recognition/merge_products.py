"""Merges the products of one tensor with several weights, such as for queries, keys and values.

It comes before differentiation, so the products of the backward pass are merged as well.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence

from ...compiler.ir import Function, Op, Value
from ...compiler.sizes import is_static
from ...lowering import hlo
from .shadow import Built, Match, Shadow, in_every_function
from .views import behind_views

_PRODUCTS = ("MatMul", "BatchMatMul", "BatchMatMulV2", "Einsum", "stablehlo.dot_general")
_FEWEST_WEIGHTS = 4096


def merge_products(function: Function) -> Function:
    def has_large_weights(op: Op) -> bool:
        sizes = (x.size for x in op.operands if is_static(x.shape))
        return op.name in _PRODUCTS and max(sizes, default=0) >= _FEWEST_WEIGHTS

    return in_every_function(function, has_large_weights, _matches)


def _matches(shadow: Shadow) -> Iterator[Match]:
    groups: dict[Hashable, list[Op]] = {}
    for op in filter(functools.partial(_is_projection, shadow), shadow.ops):
        x = op.operands[0]
        groups.setdefault((behind_views(x)[0], x.shape[-1]), []).append(op)
    for products in groups.values():
        if len(products) > 1:
            parts = functools.cache(functools.partial(_merged, products))
            for index, product in enumerate(products):
                yield Match(product.result, functools.partial(_part, parts, index))


def _part(parts: Callable[[Built], Sequence[Value]], index: int, built: Built) -> Value:
    return parts(built)[index]


def _is_projection(shadow: Shadow, op: Op) -> bool:
    """Whether the op multiplies rows by a weight that is there from the start."""
    if op.name != "stablehlo.dot_general" or op.attrs["lhs_batch"]:
        return False
    x, weights = op.operands
    is_by_rows = (op.attrs["lhs_contracting"], op.attrs["rhs_contracting"]) == ((x.rank - 1,), (0,))
    is_large = is_static(weights.shape) and weights.size >= _FEWEST_WEIGHTS
    return is_by_rows and is_large and behind_views(weights)[0] in shadow.params


def _merged(products: Sequence[Op], built: Built) -> list[Value]:
    x = built(products[0].operands[0])
    depth = x.shape[-1]
    widths = [math.prod(product.operands[1].shape[1:]) for product in products]
    pairs = zip(products, widths, strict=True)
    weights = [hlo.reshape(built(product.operands[1]), [depth, width]) for product, width in pairs]
    whole = hlo.dot_general(x, hlo.concatenate(weights, 1), [x.rank - 1], [0])
    parts = zip(hlo.split(whole, -1, widths), products, strict=True)
    return [hlo.reshape(part, product.result.shape) for part, product in parts]
