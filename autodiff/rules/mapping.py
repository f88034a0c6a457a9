"""The derivative of a mapped function is its derivative, mapped. So each op keeps its own rule."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...compiler.ir import Op, Value
from ...lowering.primitives.mapping import map_rows
from ..bodies import active_results, by_position, inline_jvp, inline_vjp, present
from ..derivatives import Cotangents, Seeds, forward_rule, selective_rule


def _positions(flags: Iterable[bool], start: int = 0) -> list[int]:
    return [index for index, flag in enumerate(flags, start) if flag]


@selective_rule("gradc.vmap")
def vmap_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    body, mapped, count = op.attrs["body"], op.attrs["mapped"], len(op.operands)
    seeds, indices = present(dys), _positions(wanted)

    def pull(*row: Value) -> Sequence[Value]:
        return inline_vjp(body, row[:count], dict(zip(seeds, row[count:], strict=True)), indices)

    # Summing over the rows and sharing among them are each other's transposes.
    mapped_seeds = _positions((index not in op.attrs["summed"] for index in seeds), count)
    summed = _positions(index not in mapped for index in indices)
    operands, size = [*op.operands, *seeds.values()], op.attrs["size"]
    pulled = map_rows(pull, operands, size, [*mapped, *mapped_seeds], summed, op.attrs["in_parts"])
    return by_position(dict(zip(indices, pulled, strict=True)), count)


@forward_rule("gradc.vmap")
def vmap_tangents(op: Op, tangents: Seeds) -> Seeds:
    body, mapped, count = op.attrs["body"], op.attrs["mapped"], len(op.operands)
    seeds = present(tangents)
    indices = sorted(active_results(body, seeds))

    def push(*row: Value) -> Sequence[Value]:
        return inline_jvp(body, row[:count], dict(zip(seeds, row[count:], strict=True)), indices)[1]

    mapped_seeds = _positions((index in mapped for index in seeds), count)
    summed = _positions(index in op.attrs["summed"] for index in indices)
    operands, size = [*op.operands, *seeds.values()], op.attrs["size"]
    pushed = map_rows(push, operands, size, [*mapped, *mapped_seeds], summed, op.attrs["in_parts"])
    return by_position(dict(zip(indices, pushed, strict=True)), len(op.results))
