"""Makes the function that `gradc.spectral` applies to each eigenvalue, and builds that op."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.ir import Value, call
from ...lowering import hlo
from ...lowering.builder import Traced, current, trace
from ...lowering.legalizations.spectral import dilation, eigenvalues_type, varies_by_eigenvalue
from ...lowering.primitives.control import types_of


def of_eigenvalues(core: Value, scale: Callable[[Value], Value]) -> Value:
    """Builds f(core) for the elementwise function that `scale` builds."""
    function, params = _outlined(scale, core)
    return call("gradc.spectral", core, *params, order=0, function=function)[0]


def of_singular_values(core: Value, scale: Callable[[Value], Value], is_odd: bool) -> Value:
    """Builds f of the core's dilation. It extends f to negative values, as odd or as even."""
    function, params = _outlined(scale, core)
    dilated, count = dilation(core), core.shape[-1]

    def halves(value: Value) -> Sequence[Value]:
        return hlo.split(value, -1, [count] * 2) if varies_by_eigenvalue(value) else [value] * 2

    def joined(parts: Sequence[Value]) -> Value:
        return hlo.concatenate(parts, parts[0].rank - 1)

    def extended(x: Value, signs: Value, *params: Value) -> Sequence[Value]:
        arguments = zip(*map(halves, [hlo.multiply(x, signs), *params]), strict=True)
        y = joined([current().inline(function, half)[0] for half in arguments])
        return [hlo.multiply(y, signs) if is_odd else y]

    # As a parameter, the signs tell the op that f may jump between a value and its negative.
    signs = hlo.constant(np.repeat([1, -1], count), dtypes.real_part(core.dtype))
    doubled = [signs, *(joined([x, x]) if varies_by_eigenvalue(x) else x for x in params)]
    whole = trace(extended, [eigenvalues_type(dilated), *types_of(doubled)]).function
    return call("gradc.spectral", dilated, *doubled, order=0, function=whole)[0]


def _outlined(scale: Callable[[Value], Value], core: Value) -> Traced:
    """Returns a function of the eigenvalues and of all else that `scale` reads; and the latter.

    Unlike `trace`, it leaves outside what does not depend on the eigenvalues, and it passes a
    complex value as its two parts.
    """
    builder = current()
    start, x = len(builder.ops), Value(eigenvalues_type(core), builder, None)
    result = scale(x)
    inside, ops = {x}, []
    for op in builder.ops[start:]:
        if not inside.isdisjoint(op.operands):
            inside.update(op.results)
            ops.append(op)
    read = [*(operand for op in ops for operand in op.operands), result]
    outside = [value for value in dict.fromkeys(read) if value not in inside]

    def body(own_x: Value, *params: Value) -> Sequence[Value]:
        parts = iter(params)
        values = {x: own_x}
        for value in outside:
            is_complex = dtypes.is_complex(value.dtype)
            values[value] = hlo.complex(next(parts), next(parts)) if is_complex else next(parts)
        current().replay(ops, values)
        return [values[result]]

    params = [part for value in outside for part in _real_parts(value)]
    return Traced(trace(body, types_of([x, *params])).function, params)


def _real_parts(value: Value) -> Sequence[Value]:
    return [hlo.real(value), hlo.imag(value)] if dtypes.is_complex(value.dtype) else [value]
