"""Pads a whole module, and adds the outputs that tell its true sizes and whether they fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Diagnostic, Error
from ...compiler.ir import Function, Value
from ...compiler.module import Module, canonical_name, unique_name
from ...compiler.op_names import ALWAYS_LIVE
from ...compiler.stages import stage
from ...lowering import hlo
from ...lowering.builder import Builder
from ...lowering.primitives.bounded import requirement
from ..fix_values import refuse_unfixed_values
from ..rewriting import contains
from .lengths import NO_FAILURE, Lengths, bounded_axes, padded_type
from .padder import Padder, differentiates_constants
from .sink_gathers import sink_gathers

IN_BOUNDS = "in_bounds"
REPORT = "gradc.report"
# Given the lengths at the end of a module, builds the outputs that it gains, with their names.
_Extras = Callable[[Lengths], Sequence[tuple[str, Value]]]


def needs_padding(function: Function) -> bool:
    return contains(function, *ALWAYS_LIVE)


def pad_sizes(module: Module, with_flag: bool = True) -> Module:
    """The module with static shapes, as it is exported.

    After the outputs come their bounded sizes, as `size_NAME`, and then `in_bounds` if the data can
    exceed a bound. When it does, the floating outputs are NaN and the state stays as it was.
    """

    def extras(lengths: Lengths) -> list[tuple[str, Value]]:
        added = []
        for name, output in zip(module.output_names, module.main.results, strict=False):
            axes = bounded_axes(output.shape)
            for axis in axes:
                suffix = f"_{axis}" if len(axes) > 1 else ""
                added.append((f"size_{canonical_name(name)}{suffix}", lengths[output.shape[axis]]))
        return (
            [*added, (IN_BOUNDS, _is_in_bounds(lengths))]
            if lengths.problems and with_flag
            else added
        )

    return _padded(module, extras)[0]


class Reporting(NamedTuple):
    """A padded module for a caller that raises errors and trims results.

    Its last output is a vector: the index of the first problem that arose, and then the sizes.
    """

    module: Module
    problems: Sequence[Diagnostic]
    sizes: Sequence[int]

    @property
    def has_report(self) -> bool:
        return bool(self.problems or self.sizes)

    def read(self, report: Array) -> dict[int, int]:
        """The number that each size is. Raises the problem that the report tells of, if any."""
        failure, *numbers = report.tolist()
        if failure != NO_FAILURE:
            raise Error(self.problems[failure].message, self.problems[failure].location)
        return dict(zip(self.sizes, numbers, strict=True))


def pad_with_report(module: Module) -> Reporting:
    ends = [*module.main.params, *module.main.results]
    sizes = list(dict.fromkeys(x.shape[axis] for x in ends for axis in bounded_axes(x.shape)))

    def extras(lengths: Lengths) -> list[tuple[str, Value]]:
        report = [lengths.failure, *(lengths[size] for size in sizes)]
        return [(REPORT, hlo.stack(report))] if sizes or lengths.problems else []

    return Reporting(*_padded(module, extras), sizes)


def with_flag_as_check(padded: Module, original: Module) -> Module:
    """The padded module with only the original's outputs, to be made part of a larger module."""
    count, total = len(original.output_names), len(padded.output_names)
    if total == count:
        return padded
    with Builder() as builder:
        params = builder.parameters_like(padded.main.params)
        results = builder.inline(padded.main, params, keep_names=True)
        if results[total - 1].dtype == dtypes.BOOL:
            requirement(results[total - 1], "a size exceeds its bound")
        main = builder.finish([*results[:count], *results[total:]])
    return replace(padded, main=main, output_names=original.output_names)


def _padded(module: Module, extras: _Extras) -> tuple[Module, Sequence[Diagnostic]]:
    if not needs_padding(module.main):
        return module, ()
    refuse_unfixed_values(module)
    main, count = sink_gathers(module.main), len(module.output_names)
    with stage("pad-sizes"), Builder() as builder:
        params = [builder.parameter(padded_type(param), param.name) for param in main.params]
        lengths = Lengths()
        results = Padder(lengths, differentiates_constants(main)).inline(main, params)
        pairs = zip(results, main.results, strict=True)
        results = [lengths.masked(new, old.shape) for new, old in pairs]
        if lengths.problems:
            results = _unless_failed(module, _is_in_bounds(lengths), params, results)
        added = extras(lengths)
        main = builder.finish([*results[:count], *(value for _, value in added), *results[count:]])
    taken = set(map(canonical_name, module.output_names))
    names = (*module.output_names, *(unique_name(name, taken) for name, _ in added))
    return replace(module, main=main, output_names=names), lengths.problems


def _is_in_bounds(lengths: Lengths) -> Value:
    return hlo.equal(lengths.failure, NO_FAILURE)


def _unless_failed(
    module: Module, is_in_bounds: Value, params: Sequence[Value], results: Sequence[Value]
) -> list[Value]:
    """The results, or after a failed check the old state and outputs that no one would trust."""
    old = {x.name: param for x, param in zip(module.parameters, params, strict=True)}
    fallbacks = [
        old[name] if name in module.donated else _spoiled(result)
        for name, result in zip(module.output_names, results, strict=False)
    ]
    fallbacks += [old[name] for name in module.updated]
    return [hlo.select(is_in_bounds, *pair) for pair in zip(results, fallbacks, strict=True)]


def _spoiled(x: Value) -> Value:
    if dtypes.is_inexact(x.dtype):
        return x * math.nan  # A product, so that its derivatives are NaN too.
    return hlo.full_like(x, dtypes.lowest(x.dtype))
