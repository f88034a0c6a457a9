"""Upper bounds of integers, which give lists their capacity and loops their most iterations."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ...compiler import dtypes
from ...compiler.ir import Value
from ...compiler.sizes import surely_at_most
from ...lowering import traits
from ...lowering.folding import known, known_sizes

_DEEPEST = 32


def uncopied(value: Value) -> Value:
    """The scalar that this one is a copy of."""
    while value.op is not None and value.op.operands and value.op.operands[0].size == 1:
        source = value.op.operands[0]
        keeps_value = value.op.name == "Cast" and _widens(source, value)
        if not (keeps_value or value.op.name in traits.COPIES or value.op.name in ("All", "Any")):
            break
        value = source
    return value


def _widens(source: Value, result: Value) -> bool:
    is_signed = source.dtype.kind == result.dtype.kind == "i"
    return source.dtype == result.dtype or (
        is_signed and source.dtype.itemsize < result.dtype.itemsize
    )


def known_int(value: Value) -> int | None:
    array = known_sizes(value) if dtypes.is_integer(value.dtype) and value.size == 1 else None
    return None if array is None else array.item()


def counts_from_zero(value: Value) -> bool:
    """Whether a vector is made as 0, 1, 2 and so on."""
    op = value.op
    if op is None:
        return value.source is not None and counts_from_zero(value.source)
    if op.name == "Range":
        return known_int(op.operands[0]) == 0 and known_int(op.operands[2]) == 1
    return op.name == "stablehlo.iota" and value.rank == 1


def tightest(bounds: Iterable[int | None]) -> int | None:
    """The least of several upper bounds, as far as symbolic ones can be compared."""
    least = None
    for bound in bounds:
        if bound is not None and (least is None or surely_at_most(bound, least)):
            least = bound
    return least


def upper_bound(
    value: Value, of_parameter: Callable[[Value], int | None], depth: int = 0
) -> int | None:
    """The most that any element of an integer tensor can be, if that can be told."""
    if not dtypes.is_integer(value.dtype) or depth > _DEEPEST:
        return None
    if (single := known_int(value)) is not None:
        return single
    if (array := known(value)) is not None:
        return int(array.max(initial=-1))
    if counts_from_zero(value):
        return value.size - 1

    def bound(operand: Value) -> int | None:
        return upper_bound(operand, of_parameter, depth + 1)

    op = value.op
    if op is None:
        return of_parameter(value) if value.source is None else bound(value.source)
    if op.name in (*traits.COPIES, "Max", "Min") or (
        op.name == "Cast" and _widens(op.operands[0], value)
    ):
        return bound(op.operands[0])
    if op.name in ("Minimum", "ClipByValue"):
        candidates = op.operands if op.name == "Minimum" else op.operands[2:]
        return tightest(map(bound, candidates))
    if op.name not in ("Maximum", "Add", "AddV2", "Sub"):
        return None
    first = bound(op.operands[0])
    second = known_int(op.operands[1]) if op.name == "Sub" else bound(op.operands[1])
    if first is None or second is None:
        return None
    if op.name != "Maximum":
        return first - second if op.name == "Sub" else first + second
    if surely_at_most(first, second):
        return second
    return first if surely_at_most(second, first) else None
