"""`check_gradients`: checks a module end to end, and op by op if that does not settle it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location, UnsupportedError, note, suggestion, warn
from ...compiler.ir import Function, Op, Value
from ...compiler.module import Module, Role, anonymous_module, canonical_name
from ...lowering import traits
from ...lowering.builder import Builder
from ...lowering.primitives.derivatives import split_operands
from ...passes.arguments import checked_array, specialized_on
from ...passes.fix_sizes import shape_of, with_example_sizes
from ...passes.pipeline import Stage, run_pipeline
from ...transforms.gradients import ModuleBuilder
from ..data import random_arrays
from .blame import Search, describe, first_nan
from .differences import Comparison, Mismatch
from .findings import Finding, GradientReport, Verdict
from .probe import Probe, build_probe
from .widen import wide_dtype


class _Subject(NamedTuple):
    function: Function
    wrt: dict[str, int]  # Places among the function's parameters.


def check_gradients(
    module: Module,
    inputs: Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    wrt: str | Sequence[str] | None = None,
    order: int = 1,
    seed: int = 0,
    tolerance: float | None = None,
) -> GradientReport:
    """Compares reverse and forward mode with central differences in f64, up to `order`.

    `inputs` gives values by position or by name, and those left out are drawn from `seed`. `wrt`
    defaults to every floating input and trainable variable. A wrong derivative raises an `Error`
    at the first op that disagrees. Kinks and ops such as StopGradient are listed in the report.
    """
    if not isinstance(order, int) or order < 1:
        raise Error(f"the order is a whole number from 1 up, not {order!r}")
    if tolerance is not None and not 0 < tolerance < 1:
        raise Error(f"the tolerance is a number between 0 and 1, not {tolerance!r}")
    given = _by_name(module, inputs)
    module = with_example_sizes(module, {name: shape_of(value) for name, value in given.items()})
    module = run_pipeline(specialized_on(module, given), until=Stage.GRAPH)
    function, indices = _subject(module, wrt)
    point = _point(module, given, seed)
    point += [np.zeros(x.shape, wide_dtype(x.dtype)) for x in function.params[len(point) :]]
    probe = _probe(anonymous_module(function, module), list(indices.values()), order)
    forward = bool(probe.levels[0].tangents)
    comparison = Comparison(probe, point, seed, tolerance)
    if any(np.isnan(comparison.results[y]).any() for y in probe.levels[0].ys):
        origin = first_nan(anonymous_module(function, module), point)
        cause = f"{origin.name} gives NaN" if origin else "an output is NaN"
        where = origin.location if origin else Location(module.file)
        raise Error(f"{cause} for these inputs; check the gradients at others", where)
    findings: list[Finding] = []
    if mismatch := comparison.mismatch():
        search = Search(module, order, forward, seed, tolerance)
        xs = [function.params[position] for position in indices.values()]
        for finding in search.findings(function, xs, point):
            findings.append(finding)
            _raise_if_wrong(finding)
        findings = findings or [_unexplained(mismatch, module)]
        _raise_if_wrong(findings[0])
        if mismatch.verdict is Verdict.WRONG and all(f.verdict is Verdict.KINK for f in findings):
            kinks = [note(f"{kink.op} is at its kink", kink.location) for kink in findings]
            cause = f"{describe(mismatch, 'the graph')}; it is smooth here, since kinks cancel"
            raise Error(cause, findings[0].location, kinks)
    modes = ("reverse", "forward") if forward else ("reverse",)
    return GradientReport(tuple(indices), order, modes, tuple(dict.fromkeys(findings)))


def _raise_if_wrong(finding: Finding) -> None:
    if finding.verdict is Verdict.WRONG:
        raise Error(finding.message, finding.location)


def _unexplained(mismatch: Mismatch, module: Module) -> Finding:
    message = f"{describe(mismatch, 'the graph')}; no single op does"
    return Finding(mismatch.verdict, "", mismatch.order, message, Location(module.file))


def _probe(module: Module, wrt: Sequence[int], order: int) -> Probe:
    try:
        return build_probe(module, wrt, order, forward=True)
    except UnsupportedError as error:
        probe = build_probe(module, wrt, order, forward=False)
        warn(f"forward mode is not checked: {error.message}", error.location)
        return probe


def _subject(module: Module, wrt: str | Sequence[str] | None) -> _Subject:
    """The module's function. An inner tensor of `wrt` is moved by adding a new parameter to it."""
    extended = ModuleBuilder(module)
    if wrt is None:
        selected = [
            (parameter.name, param)
            for param, parameter in extended.parameters.items()
            if dtypes.is_inexact(param.dtype)
            if parameter.value is None or parameter.role is Role.TRAINABLE
        ]
    else:
        selected = extended.select(wrt)
    ys = [y for _, y in extended.inexact_outputs()]
    if not ys or not selected:
        missing = "input or trainable variable" if ys else "output"
        raise Error(f"there is nothing to check: no {missing} is floating point", extended.where)
    # What the graph differentiates counts as an output, or its own gradients would go unchecked.
    for op in extended.builder.ops:
        if op.name in traits.DERIVATIVE_REQUEST:
            ys += split_operands(op.operands, op.attrs).ys
    names = {value: name for name, value in selected}
    return _with_offsets(extended.builder.finish(list(dict.fromkeys(ys))), names)


def _with_offsets(function: Function, names: Mapping[Value, str]) -> _Subject:
    inner = [value for value in names if value.op is not None]
    with Builder() as builder:
        params = builder.parameters_like(function.params)
        offsets = {value: builder.parameter(value.type) for value in inner}

        def add_offsets(op: Op, operands: Sequence[Value]) -> list[Value]:
            pairs = zip(op.results, builder.copy(op, operands), strict=True)
            return [new + offsets[old] if old in offsets else new for old, new in pairs]

        moved = builder.finish(builder.inline(function, params, add_offsets))
    indices = {value: index for index, value in enumerate([*function.params, *inner])}
    return _Subject(moved, {name: indices[value] for value, name in names.items()})


def _by_name(module: Module, inputs: Mapping[str, Any] | Sequence[Any] | None) -> Mapping[str, Any]:
    if inputs is None or isinstance(inputs, Mapping):
        return inputs or {}
    if isinstance(inputs, np.ndarray) or len(inputs) != len(module.inputs):
        raise Error(f"inputs is a list with a value for each of {', '.join(module.inputs)}")
    return dict(zip(module.inputs, inputs, strict=True))


def _point(module: Module, inputs: Mapping[str, Any], seed: int) -> list[Array]:
    """A value in f64 for each of the module's parameters."""
    defaults = random_arrays(module.inputs, seed) | module.variables
    values = {canonical_name(name): value for name, value in defaults.items()}
    for name, value in inputs.items():
        if canonical_name(name) not in values:
            raise Error(f"there is no input or variable named {name!r}{suggestion(name, values)}")
        values[canonical_name(name)] = value
    point = []
    for parameter, param in zip(module.parameters, module.main.params, strict=True):
        array = checked_array(parameter.name, values[canonical_name(parameter.name)], param.type)
        point.append(array.astype(wide_dtype(param.dtype)))
    return point
