"""Prints a module in the text language, so that it parses back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.ir import Function, Op, Value
from ...compiler.module import Module, unique_name
from ...compiler.plugin_names import written_name
from ...compiler.signatures import Signature, find_signature
from ...compiler.sizes import is_symbolic, names_in
from ...compiler.types import Tensor, format_shape, is_splat
from ...lowering import traits
from .syntax import quote, spell_name

_LARGEST_INLINE_CONSTANT = 16


def print_module(module: Module, elide: bool = False) -> str:
    """With `elide`, large constants are printed without their values, and do not parse back."""
    definitions = _Definitions(names_in([param.shape for param in module.main.params]), elide)
    body = _Body(definitions, reserved={*module.output_names, *(p.name for p in module.parameters)})
    header = []
    for parameter, param in zip(module.parameters, module.main.params, strict=True):
        body.names[param] = spell_name(parameter.name)
        line = f"{parameter.role.value} {body.names[param]}: {_type(param)}"
        header.append(
            line if parameter.value is None else f"{line} = {_const(parameter.value, elide)}"
        )

    outputs = dict(zip(module.output_names, module.main.results, strict=False))
    declared = {parameter.name for parameter in module.parameters}
    for name, result in outputs.items():
        if name not in declared:
            body.names.setdefault(result, spell_name(name))
    body.print_ops(module.main.ops)
    new_values = module.main.results[len(module.output_names) :]
    # A variable's name means its current value, so an old one that is still needed is copied.
    for parameter, param in zip(module.parameters, module.main.params, strict=True):
        if parameter.name in module.updated and param in module.main.results:
            variable = body.names.pop(param)
            body.lines.append(f"{body.name(param)} = Identity({variable})")
    for name, value in zip(module.updated, new_values, strict=True):
        body.lines.append(f"Assign({spell_name(name)}, {body.reference(value)})")
    # An output that takes a parameter's name is bound last, when nothing reads the parameter.
    for name, result in sorted(outputs.items(), key=lambda item: item[0] in declared):
        if (current := body.reference(result)) != spell_name(name):
            body.lines.append(f"{spell_name(name)} = {current}")
    footer = [f"output {', '.join(map(spell_name, module.output_names))}"] if outputs else []
    sections = [*definitions.texts, "\n".join(header), "\n".join(body.lines + footer)]
    return "\n\n".join(filter(None, sections)) + "\n"


class _Definitions:
    """The `def` of each nested function, inner ones first."""

    def __init__(self, size_names: Sequence[str], elide: bool) -> None:
        self.elide = elide
        self.size_names = size_names
        self.names: dict[Function, str] = {}
        self.texts: list[str] = []

    def name_of(self, function: Function, purpose: str) -> str:
        if function not in self.names:
            body = _Body(self, reserved=set())
            params = ", ".join(f"{body.name(param)}: {_type(param)}" for param in function.params)
            body.print_ops(function.ops)
            results = ", ".join(map(body.reference, function.results))
            lines = "".join(f"    {line}\n" for line in [*body.lines, f"return {results}".strip()])
            self.names[function] = f"fn.{purpose}{len(self.names)}"
            self.texts.append(f"def {self.names[function]}({params}) {{\n{lines}}}")
        return self.names[function]


class _Body:
    """The statements of one function."""

    def __init__(self, definitions: _Definitions, reserved: set[str]) -> None:
        self.definitions = definitions
        self.taken = {*reserved, *definitions.size_names}
        self.names: dict[Value, str] = {}
        self.lines: list[str] = []
        self.unprinted_constants: dict[Value, Array] = {}
        self.unnamed = 0

    def name(self, value: Value) -> str:
        if value not in self.names:
            hint = value.name
            if not hint:
                hint, self.unnamed = f"t{self.unnamed}", self.unnamed + 1
            self.names[value] = spell_name(unique_name(hint, self.taken))
        return self.names[value]

    def reference(self, value: Value) -> str:
        """The value's name. A constant gets its line when it is first needed by name."""
        if (array := self.unprinted_constants.pop(value, None)) is not None:
            self.lines.append(f"{self.name(value)} = {_const(array, self.definitions.elide)}")
        return self.names[value]

    def print_ops(self, ops: Sequence[Op]) -> None:
        # A derivative is taken with respect to a name, so its operands never become literals.
        by_name = {
            operand for op in ops if op.name in traits.DERIVATIVE_REQUEST for operand in op.operands
        }
        for op in ops:
            if op.name == "Const":
                self.unprinted_constants[op.result] = op.attrs["value"].array
                if op.result in by_name:
                    self.reference(op.result)
                continue
            call = f"{written_name(op.name)}({', '.join(self._arguments(op))})"
            targets = ", ".join(map(self.name, op.results))
            types = ", ".join(str(result.type) for result in op.results)
            self.lines.append(f"{targets} = {call}  # {types}")

    def _arguments(self, op: Op) -> list[str]:
        if op.name in traits.DERIVATIVE_REQUEST:
            return self._derivative_arguments(op)
        signature = find_signature(op.name)
        if signature is None:
            operands = [self.reference(operand) for operand in op.operands]
            attrs = dict(op.attrs)
        else:
            grouped = signature.group(self._operands(op, signature))
            operands = [
                member if isinstance(member, str) else _listed(member) for member in grouped
            ]
            defaults = signature.defaults
            attrs = {k: v for k, v in op.attrs.items() if k not in defaults or defaults[k] != v}
        return operands + [f"{key}={self._attribute(key, value)}" for key, value in attrs.items()]

    def _derivative_arguments(self, op: Op) -> list[str]:
        names = [self.reference(operand) for operand in op.operands]
        xs_start, xs_end = op.attrs["ys"], op.attrs["ys"] + op.attrs["xs"]
        arguments = [_listed(names[:xs_start]), _listed(names[xs_start:xs_end])]
        if seeds := names[xs_end:]:
            arguments.append(f"{'grad_ys' if op.name == 'grad' else 'tangents'}={_listed(seeds)}")
        return arguments

    def _operands(self, op: Op, signature: Signature) -> list[str]:
        """Spells the operands, with small constants in place if they would get their dtype back."""
        inlined = {}
        for operand in op.operands:
            array = self.unprinted_constants.get(operand)
            is_small = array is not None and array.size <= _LARGEST_INLINE_CONSTANT
            if array is not None and is_small and (array.size or array.ndim == 1):
                inlined[operand] = array
        while True:
            given = [inlined[v].tolist() if v in inlined else v.dtype for v in op.operands]
            read_back = zip(op.operands, signature.operand_dtypes(given, op.attrs), strict=True)
            changed = next((value for value, dtype in read_back if dtype != value.dtype), None)
            if changed is None:
                break
            del inlined[changed]
        return [_literal(inlined[v]) if v in inlined else self.reference(v) for v in op.operands]

    def _attribute(self, key: str, value: Any) -> str:
        if isinstance(value, tuple):
            return _listed([self._attribute(key, item) for item in value])
        if isinstance(value, Function):
            return self.definitions.name_of(value, key)
        if isinstance(value, np.dtype):
            return dtypes.name_of(value)
        if isinstance(value, Tensor):
            return _literal(value.array)
        if isinstance(value, str):
            return quote(value, '"')
        if isinstance(value, float) and float(np.float32(value)) == value:
            return _number(np.float32(value))
        return "None" if value is None else _number(value)


def _listed(items: Sequence[str]) -> str:
    return f"[{', '.join(items)}]"


def _type(value: Value) -> str:
    return f"{dtypes.name_of(value.dtype)}[{','.join(map(_number, value.shape))}]"


def _number(number: Any) -> str:
    if is_symbolic(number):
        return f"`{number}`" if "//" in str(number) else str(number)
    if isinstance(number, bool | np.bool_):
        return "true" if number else "false"
    if isinstance(number, complex | np.complexfloating):
        imaginary = abs(number.imag)
        sign = "-" if math.copysign(1, number.imag) < 0 else "+"
        return f"{number.real}{sign}{imaginary}j".replace("infj", "1e999j").replace(
            "nanj", "nan*1j"
        )
    # bf16 prints too few digits to read back, and f32 holds it exactly.
    return str(np.float32(number) if getattr(number, "dtype", None) == dtypes.BF16 else number)


def _literal(array: Array) -> str:
    if array.ndim == 0:
        return _number(array[()])
    return _listed([_literal(np.asarray(row)) for row in array])


def _const(array: Array, elide: bool) -> str:
    dtype = dtypes.name_of(array.dtype)
    if array.size == 0:
        return f"Const([], dtype={dtype}, shape={format_shape(array.shape)})"
    if is_splat(array):
        return f"Const({_number(array.flat[0])}, dtype={dtype}, shape={format_shape(array.shape)})"
    if elide and array.size > _LARGEST_INLINE_CONSTANT:
        return f"Const(..., dtype={dtype}, shape={format_shape(array.shape)})"
    return f"Const({_literal(array)}, dtype={dtype})"
