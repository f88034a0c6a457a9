"""A function applied to every row. It stays one op until all derivatives are taken."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...compiler.errors import Error
from ...compiler.ir import Function, Value
from ...compiler.sizes import surely_less
from ...compiler.types import Ints, TensorType
from ..builder import trace
from ..traits import STRUCTURED_LOOP
from .control import Body, require_types, share_captures
from .definition import primitive_with_results


def with_rows(type: TensorType, size: int) -> TensorType:
    return TensorType(type.dtype, (size, *type.shape))


@primitive_with_results("gradc.vmap", to_mlir=None, traits=[STRUCTURED_LOOP])
def vmap_op(
    operands: Sequence[Value],
    body: Function,
    size: int,
    mapped: Ints,
    summed: Ints = (),
    in_parts: bool = False,
) -> list[TensorType]:
    """Calls `body` on each of the `size` rows of the `mapped` operands, and on the others whole.

    The `summed` results are added up, and the others stacked. With `in_parts`, only so many rows
    are computed at a time as keep the intermediates small.
    """
    for indices, values in ((mapped, body.params), (summed, body.results)):
        if not set(indices) <= set(range(len(values))):
            raise Error(f"needs indices from 0 to {len(values) - 1}, not {list(indices)}")
    if surely_less(size, 0):
        raise Error(f"cannot map over {size} rows")
    params, results = enumerate(body.params), enumerate(body.results)
    expected = [with_rows(x.type, size) if index in mapped else x.type for index, x in params]
    require_types("the operands", operands, expected)
    return [y.type if index in summed else with_rows(y.type, size) for index, y in results]


def map_rows(
    body: Body,
    operands: Sequence[Value],
    size: int,
    mapped: Collection[int],
    summed: Collection[int] = (),
    in_parts: bool = False,
) -> Sequence[Value]:
    """Builds a `vmap_op` of `body(*operands)`, which may read any other value too."""
    types = [
        TensorType(x.dtype, x.shape[1:]) if index in mapped else x.type
        for index, x in enumerate(operands)
    ]
    (function,), captured = share_captures([trace(body, types)])
    return vmap_op([*operands, *captured], function, size, sorted(mapped), sorted(summed), in_parts)
