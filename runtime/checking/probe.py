"""A function with all of its derivatives up to an order, as one executable in f64."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...autodiff.derivatives import FORWARD_RULES
from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.ir import Value, call, walk
from ...compiler.module import Module, anonymous_module
from ...lowering.builder import Builder
from ...passes.pipeline import Options, run_pipeline
from .. import xla
from ..executable import Executable
from .widen import widen

# With fewer elements than this in the mean tensor, compiling takes far longer than running.
_SMALL = 50_000
# Constants keep the rounding of the dtype that they were made in. By bytes of the narrowest float.
_TOLERANCES = {2: 1e-2, 4: 2e-5, 8: 1e-6}


class WideExecutable:
    """Runs a module as `compile` would, but with f64 and c128 for every float."""

    def __init__(self, module: Module) -> None:
        module = run_pipeline(module, Options(xla.default_device().platform))
        values = [
            *module.main.params,
            *(result for op in walk(module.main) for result in op.results),
        ]
        floats = [
            dtypes.real_part(value.dtype) for value in values if dtypes.is_inexact(value.dtype)
        ]
        self.tolerance = _TOLERANCES[min((width.itemsize for width in floats), default=8)]
        is_small = sum(value.size for value in values) < _SMALL * len(values)
        self._executable = Executable(replace(module, main=widen(module.main)), 0, quick=is_small)

    def __call__(self, arguments: Sequence[Array]) -> list[Array]:
        return [np.asarray(result) for result in self._executable(*arguments)]


@dataclass(frozen=True)
class Level:
    """One order of derivative, as places among a probe's arguments and results."""

    # Arguments
    xs: Sequence[int]
    directions: Sequence[int]  # One for each of xs. Forward mode alone reads them.
    cotangents: Sequence[int]  # One for each of ys.
    # Results
    ys: Sequence[int]
    gradients: Sequence[int]
    tangents: Sequence[int]  # Empty without forward mode.


@dataclass(frozen=True)
class Probe:
    """A compiled tower of levels. Each differentiates the gradients of the one before."""

    run: WideExecutable
    params: Sequence[Value]
    levels: Sequence[Level]


def build_probe(module: Module, wrt: Sequence[int], order: int, forward: bool) -> Probe:
    """Compiles the module with its derivatives for the parameters at the indices `wrt`."""
    function = module.main
    # Other tangents come from transposed reverse rules, whose derivatives are checked anyway.
    has_forward_rule = any(op.name in FORWARD_RULES for op in walk(function))
    results: list[Value] = []
    levels = []
    with Builder() as builder:
        params = builder.params

        def add_params(like: Sequence[Value]) -> list[int]:
            start = len(params)
            for value in like:
                builder.parameter(value.type)
            return list(range(start, len(params)))

        def add_results(values: Sequence[Value]) -> list[int]:
            results.extend(values)
            return list(range(len(results) - len(values), len(results)))

        def derivative(op: str, seeds: Sequence[int]) -> list[int]:
            operands = [*(results[y] for y in ys), *(params[x] for x in [*xs, *seeds])]
            return add_results(call(op, *operands, ys=len(ys), xs=len(xs)))

        add_params(function.params)
        outputs = builder.inline(function, list(params))
        xs, ys = list(wrt), add_results([y for y in outputs if dtypes.is_inexact(y.dtype)])
        for _ in range(order):
            directions = add_params([params[x] for x in xs])
            cotangents = add_params([results[y] for y in ys])
            gradients = derivative("grad", cotangents)
            tangents = derivative("jvp", directions) if forward else []
            levels.append(Level(xs, directions, cotangents, ys, gradients, tangents))
            xs, ys = xs + cotangents, gradients + (tangents if has_forward_rule else [])
        tower = builder.finish(results)
    return Probe(WideExecutable(anonymous_module(tower, module)), tower.params, levels)
