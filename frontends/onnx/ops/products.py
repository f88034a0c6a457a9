"""Products of matrices and tensors."""

from __future__ import annotations

from collections import Counter

from ....compiler import dtypes
from ....compiler.errors import Error, counted
from ....compiler.ir import Value
from ....lowering import ops
from ....lowering.shapes import ANY_RANK, require_rank
from ....lowering.shortcuts import broadcast_to, cast
from ..converters import converts
from .common import require_broadcast, widened


@converts("MatMul")
def matmul(a: Value, b: Value) -> Value:
    return a @ b


def scaled(x: Value, factor: float) -> Value:
    if factor == 1:
        return x
    return x * factor if dtypes.is_float(x.dtype) else cast(cast(x, dtypes.F64) * factor, x.dtype)


@converts("Gemm")
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float,
    beta: float,
    transA: bool,
    transB: bool,
) -> Value:
    require_rank(a, "A", 1, ANY_RANK)
    require_rank(b, "B", 2)
    if a.rank == 2:
        product = ops.MatMul(a, b, transpose_a=transA, transpose_b=transB)
    elif a.rank == 1:
        product = ops.MatMul(a[None], b, transpose_b=transB)[0]
    else:
        product = ops.BatchMatMulV2(a, b, adj_x=transA, adj_y=transB)
    if c is None or beta == 0:
        return scaled(product, alpha)
    require_broadcast(c, "C", product.shape)
    return scaled(product, alpha) + scaled(c, beta)


def _implied_output(terms: list[str]) -> str:
    """The output of an equation that has none: the broadcast axes, then the lone labels."""
    uses = Counter("".join(terms))
    lone = sorted(label for label, count in uses.items() if count == 1 and label != ".")
    return ("..." if "." in uses else "") + "".join(lone)


def _stretched(terms: list[str], values: tuple[Value, ...]) -> list[Value]:
    """Broadcasts each labelled axis of size 1 to the size that its label has elsewhere."""
    labelled = []
    for term, x in zip(terms, values, strict=True):
        before, _, after = term.partition("...")
        labelled.append(before + "." * (x.rank - len(before) - len(after)) + after)
    pairs = [
        list(zip(term, x.shape, strict=False)) for term, x in zip(labelled, values, strict=True)
    ]
    sizes = {label: size for axes in pairs for label, size in axes if size != 1 and label != "."}
    return [
        broadcast_to(x, [sizes.get(label, 1) if size == 1 else size for label, size in axes])
        for x, axes in zip(values, pairs, strict=True)
    ]


@converts("Einsum")
def einsum(*values: Value, equation: str) -> Value:
    """Contracts the operands two at a time, from the left."""
    left, arrow, output = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(values):
        raise Error(f"needs {counted(len(terms), 'operand')} for {equation!r}, not {len(values)}")
    output = output if arrow else _implied_output(terms)
    result, *others = _stretched(terms, values)
    if not others:
        return ops.Einsum([result], equation=f"{left}->{output}")
    labels = terms[0]
    for index, other in enumerate(others, 1):
        present, later = labels + terms[index], "".join([*terms[index + 1 :], output])
        letters = "".join(dict.fromkeys(x for x in present if x in later and x != "."))
        kept = output if index == len(others) else ("..." if "." in present else "") + letters
        result = ops.Einsum([result, other], equation=f"{labels},{terms[index]}->{kept}")
        labels = kept
    return result


@converts("Det")
def determinant(x: Value) -> Value:
    return cast(ops.MatrixDeterminant(widened(x)), x.dtype)
