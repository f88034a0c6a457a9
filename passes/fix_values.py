"""Replaces bounded sizes by numbers, such as those that small integer inputs decide."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location
from ..compiler.ir import Op, Value
from ..compiler.module import Module, anonymous_module
from ..compiler.op_names import ALWAYS_LIVE, BOUNDED_SIZE
from ..compiler.sizes import Factor, bound_of, bounded_in, is_bounded, surely_less
from ..lowering.bounded.policy import MAX_SIZE_ADVICE
from ..lowering.bounded.sizes import size_inputs
from ..lowering.builder import Builder
from ..lowering.folding import known_sizes
from .fix_sizes import fixed_op, fixed_type
from .rewriting import contains


def _unbounded_sizes(module: Module) -> list[Op]:
    if not contains(module.main, BOUNDED_SIZE):
        return []
    definitions = (op for op in module.main.ops if op.name == BOUNDED_SIZE)
    return [op for op in definitions if bound_of(op.attrs["size"]) is None]


def value_inputs(module: Module) -> list[str]:
    """The parameters whose values decide a size that has no bound."""
    deciding = {x for op in _unbounded_sizes(module) for x in size_inputs(op.operands[0])}
    pairs = zip(module.parameters, module.main.params, strict=True)
    return [parameter.name for parameter, param in pairs if param in deciding]


def no_bound(inputs: Sequence[str] = (), location: Location | None = None) -> Error:
    whose = " and ".join(map(repr, inputs)) or "an input"
    fix = f"fix it with --value {inputs[0] if inputs else 'NAME'}=LITERAL"
    advice = f"{fix}, or bound the size with {MAX_SIZE_ADVICE}"
    message = f"a size depends on the value of {whose}, and has no bound; {advice}"
    return Error(message) if location is None else Error(message, location)


def refuse_unfixed_values(module: Module) -> None:
    if unbounded := _unbounded_sizes(module):
        raise no_bound(value_inputs(module), unbounded[0].location)


def with_values(module: Module, values: Mapping[str, Array]) -> Module:
    """The module for these values of its parameters, which it still takes but no longer reads."""
    sizes: dict[Factor, int] = {}
    with Builder() as builder:
        params = builder.parameters_like(module.main.params)

        def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
            if op.name != BOUNDED_SIZE or (count := _count_of(op, *operands)) is None:
                return fixed_op(op, operands, sizes)
            sizes[bounded_in(op.attrs["size"])[0]] = count
            for param in params:  # A cotangent may have the size. No op has read it yet.
                param.type = fixed_type(param, sizes)
            return operands

        arguments = [
            builder.constant(values[parameter.name]) if parameter.name in values else param
            for parameter, param in zip(module.parameters, params, strict=True)
        ]
        try:
            results = builder.inline(module.main, arguments, visit, keep_names=True)
        except Error as error:
            listed = " and ".join(f"{name} = {value.tolist()}" for name, value in values.items())
            error.rephrase(f"{error.message} (with {listed})")
            raise
        return replace(module, main=builder.finish(results))


def counting_sizes(module: Module) -> Module:
    """A module that gives the value of each bounded size outside the loops and branches."""
    counts = tuple(op.operands[0] for op in module.main.ops if op.name == BOUNDED_SIZE)
    return anonymous_module(replace(module.main, results=counts), module)


def with_counts(module: Module, counts: Sequence[int]) -> Module:
    """The module for arguments that give these results of `counting_sizes`, and pass all checks."""
    definitions = (op for op in module.main.ops if op.name == BOUNDED_SIZE)
    pairs = zip(definitions, counts, strict=True)
    sizes = {bounded_in(op.attrs["size"])[0]: count for op, count in pairs}

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
        return operands if op.name in ALWAYS_LIVE else fixed_op(op, operands, sizes)

    with Builder() as builder:
        params = [builder.parameter(fixed_type(x, sizes), x.name) for x in module.main.params]
        results = builder.inline(module.main, params, visit, keep_names=True)
        return replace(module, main=builder.finish(results))


def _count_of(definition: Op, count: Value) -> int | None:
    """The size, if it is known now. One that is past its bound stays, to fail its check."""
    if (array := known_sizes(count)) is None:
        return None
    size, bound = array.item(), bound_of(definition.attrs["size"])
    if surely_less(size, 0):
        raise Error(f"cannot make a tensor of size {size}")
    return size if bound is None or not (is_bounded(size) or surely_less(bound, size)) else None
