"""`jacobian` and `hessian` of a module: a `jvp` or a `grad`, mapped over basis vectors.

The graph stays the size of one derivative, whatever the size of the matrix.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..compiler import dtypes
from ..compiler.errors import Error
from ..compiler.ir import Function, Value, call, live_ops
from ..compiler.module import Module, canonical_name
from ..lowering import hlo, ops
from ..lowering.builder import current
from ..lowering.primitives.mapping import map_rows
from .gradients import ModuleBuilder

MODES = ("forward", "reverse")


def jacobian(
    module: Module, wrt: str | Sequence[str], of: str | None = None, *, mode: str = "reverse"
) -> Module:
    """`(*inputs) -> (*outputs, *Jacobians)` of the output `of`, by default the first.

    The Jacobian for `x` is named `jacobian_x`, and has the shape `y.shape + x.shape`. Reverse mode
    takes a derivative for each element of `y`, and forward mode one for each element of `x`.
    """
    if mode not in MODES:
        raise Error(f"the mode is {' or '.join(map(repr, MODES))}, not {mode!r}")
    extended = ModuleBuilder(module)
    names, xs = zip(*extended.select(wrt), strict=True)
    y = extended.output(of)
    with extended.builder:
        blocks = _by_rows(y, xs) if mode == "reverse" else [_by_columns(y, x) for x in xs]
    extended.add_outputs("jacobian", names, blocks)
    return extended.finish()


def hessian(module: Module, wrt: str | Sequence[str], of: str | None = None) -> Module:
    """`(*inputs) -> (*outputs, *blocks)`: the Jacobian of each gradient that `grad` would give.

    There is a block of shape `a.shape + b.shape` for each pair of `wrt`, row by row. It is named
    `hessian_a_b`, or `hessian_a` on the diagonal. An output that is not a scalar is summed.
    """
    extended = ModuleBuilder(module)
    names, xs = zip(*extended.select(wrt), strict=True)
    gradients = extended.derivative("grad", [extended.output(of)], xs)
    for a, gradient in zip(map(canonical_name, names), gradients, strict=True):
        with extended.builder:
            blocks = _by_rows(gradient, xs)
        pairs = [a if a == b else f"{a}_{b}" for b in map(canonical_name, names)]
        extended.add_outputs("hessian", pairs, blocks)
    return extended.finish()


def _by_rows(y: Value, xs: Sequence[Value]) -> list[Value]:
    recompute = _recomputer(y, xs)

    def rows(cotangent: Value) -> Sequence[Value]:
        new_y, *new_xs = recompute()
        return call("grad", new_y, *new_xs, cotangent, ys=1, xs=len(xs))

    stacks = _for_each_basis_vector(y, rows)
    return [ops.Reshape(s, hlo.sizes(y.shape + x.shape)) for s, x in zip(stacks, xs, strict=True)]


def _by_columns(y: Value, x: Value) -> Value:
    if dtypes.is_complex(x.dtype) or dtypes.is_complex(y.dtype):
        raise Error("a Jacobian of complex tensors is made of gradients, so it needs reverse mode")
    recompute = _recomputer(y, [x])

    def column(tangent: Value) -> Sequence[Value]:
        return [ops.Cast(call("jvp", *recompute(), tangent, ys=1, xs=1)[0], DstT=x.dtype)]

    (stack,) = _for_each_basis_vector(x, column)
    transposed = ops.Transpose(stack, [*range(1, stack.rank), 0])
    return ops.Reshape(transposed, hlo.sizes(y.shape + x.shape))


def _recomputer(y: Value, xs: Sequence[Value]) -> Callable[[], Sequence[Value]]:
    """Returns a callback that rebuilds `y` and `xs` in a mapped function.

    A derivative sees only its own function's ops.
    """
    outer = current()
    results = (y, *xs)
    function = Function(tuple(outer.params), live_ops(outer.ops, results), results)
    return lambda: current().inline(function, [current().local(x) for x in function.params])


def _for_each_basis_vector(
    like: Value, apply: Callable[[Value], Sequence[Value]]
) -> Sequence[Value]:
    """Stacks the results of `apply` along a new first axis."""

    def at(index: Value) -> Sequence[Value]:
        is_hot = hlo.equal(hlo.iota(dtypes.I32, [like.size]), index)
        return apply(hlo.reshape(hlo.cast(is_hot, like.dtype), like.shape))

    return map_rows(at, [hlo.iota(dtypes.I32, [like.size])], like.size, [0], in_parts=True)
