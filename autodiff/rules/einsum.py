"""The derivative of Einsum: an operand and the result trade places in the equation."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.legalizations.einsum import Labelled, parse_equation
from ...lowering.shortcuts import conj, reshape
from ..derivatives import Cotangents, reverse_rule


def _without_stretched_axes(x: Labelled, result: Labelled) -> Labelled:
    """Drops the axes that were broadcast, since named labels have to agree in size."""
    sizes = x.sizes
    labels = "".join(a for a in x.labels if result.sizes.get(a, sizes[a]) == sizes[a])
    return Labelled(reshape(x.value, [sizes[label] for label in labels]), labels)


def _cotangent(x: Labelled, factors: list[Labelled]) -> Value:
    # The cotangent is constant along the labels that only `x` has.
    known = "".join(factor.labels for factor in factors)
    alone = "".join(label for label in x.sizes if label not in known)
    shared = "".join(label for label in x.sizes if label in known) if alone else x.labels
    equation = f"{','.join(factor.labels for factor in factors)}->{shared}"
    dx = ops.Einsum([factor.value for factor in factors], equation=equation)
    if not alone:
        return dx
    dx = ops.BroadcastTo(dx, hlo.sizes([x.sizes[label] for label in alone + shared]))
    return ops.Einsum([dx], equation=f"{alone}{shared}->{x.labels}")


@reverse_rule("Einsum")
def einsum_grad(op: Op, dy: Value) -> Cotangents:
    equation = parse_equation(op.attrs["equation"], op.operands)
    seed = Labelled(dy, equation.output)
    operands = [_without_stretched_axes(operand, seed) for operand in equation.operands]
    cotangents = []
    for index, x in enumerate(operands):
        others = operands[:index] + operands[index + 1 :]
        dx = _cotangent(x, [seed, *(Labelled(conj(y), labels) for y, labels in others)])
        cotangents.append(reshape(dx, op.operands[index].shape))
    return cotangents
