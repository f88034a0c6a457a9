"""`lower_into`: emits an op or a module into MLIR that someone else is building."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...compiler.errors import Error
from ...compiler.ir import Value, call
from ...compiler.module import Module, anonymous_module
from ...compiler.plugin_names import ir_name
from ...frontends.python.builders import find_builder
from ...lowering import splicing
from ...lowering.builder import Builder
from ...lowering.registry import LEGALIZATIONS
from ...passes.arguments import Arguments, checked_array, sized_for, wrong_type
from ...passes.pipeline import Options
from .lower import lower, without_unreturned_state


class _Fragment(Builder):
    """Builds a function whose parameters are the caller's MLIR values."""

    def __init__(self) -> None:
        super().__init__()
        self.arguments: list[Any] = []

    def operand(self, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return [self.operand(member) for member in given]
        if not splicing.is_value(given):
            return given
        # Axes and shapes have to be known, and a caller is likely to have them as constants.
        if (array := splicing.small_constant(given)) is not None:
            return self.constant(array)
        self.arguments.append(given)
        return self.parameter(splicing.type_of(given))


def lower_into(
    what: str | Module, operands: Sequence[Any], /, *, target: Any = None, **attrs: Any
) -> list[Any]:
    """Emits StableHLO at the current insertion point and location of `jaxlib.mlir`.

    `what` is an op's name, with its attributes as keywords, or a module, with inputs or variables
    as keywords. An operand is an MLIR value, or else an array or a literal. Returns the results.

    `target` is "cpu", "gpu" or "tpu", as in `lower`.
    """
    if target is not None and _has_own_target(what, target):
        attrs, target = {**attrs, "target": target}, None
    options = Options(target)
    splicing.require_insertion_point()
    if splicing.is_value(operands) or not isinstance(operands, Iterable):
        raise Error("lower_into takes the operands in a list, as in lower_into('Relu', [x])")
    with _Fragment() as fragment:
        given = fragment.operand(list(operands))
        if isinstance(what, Module):
            named = {name: fragment.operand(value) for name, value in attrs.items()}
            results = _inlined(fragment, sized_for(what, given, named), given, named)
        else:
            results = _op_results(what, given, attrs)
        function = fragment.finish(results)
    module = anonymous_module(function, what if isinstance(what, Module) else None)
    return splicing.splice(lower(module, options).as_text(), fragment.arguments)


def _has_own_target(what: str | Module, target: Any) -> bool:
    """Whether the keyword is meant for a module's input or an op's attribute of that name."""
    if isinstance(what, Module):
        return not isinstance(target, str)
    op = ir_name(str(what))
    return op in LEGALIZATIONS and "target" in LEGALIZATIONS[op].keywords


def _op_results(name: str, operands: Sequence[Any], attrs: dict[str, Any]) -> Sequence[Value]:
    if not isinstance(name, str):
        raise Error(f"lower_into needs an op's name or a module, not {name!r:.60}")
    name = ir_name(name)
    build = find_builder(name)
    results = build(*operands, **attrs) if build else call(name, *operands, **attrs)
    return [results] if isinstance(results, Value) else results


def _inlined(
    builder: Builder, module: Module, inputs: Sequence[Any], named: dict[str, Any]
) -> Sequence[Value]:
    arguments, main = Arguments(module), without_unreturned_state(module).main
    given = arguments.in_order(inputs, named, list(module.variables.values()))
    operands = []
    for name, value, param in zip(arguments.names, given, main.params, strict=True):
        if not isinstance(value, Value):
            value = builder.constant(checked_array(name, value, param.type))
        if value.type != param.type:
            raise wrong_type(name, value, param.type)
        operands.append(value)
    return builder.inline(main, operands)
