"""The decorator that defines a primitive from its type rule."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

from ...compiler.errors import Error, suggestion
from ...compiler.ir import Attrs, Op, Value
from ...compiler.limits import check_shape
from ...compiler.types import TensorType
from ..builder import as_value, current
from ..expansions import frozen
from ..registry import PRIMITIVES, MlirForm, Primitive, check_kind
from ..traits import Trait, declare

P = ParamSpec("P")

_NO_ATTRIBUTES = MlirForm()


def mlir_attributes(**attrs: Any) -> str:
    """Writes tuples of ints, ints and bools in MLIR's syntax. A string is MLIR already."""

    def spelled(value: Any) -> str:
        if isinstance(value, tuple):
            return f"array<i64: {', '.join(map(str, value))}>" if value else "array<i64>"
        if isinstance(value, bool):
            return str(value).lower()
        return value if isinstance(value, str) else f"{value} : i64"

    return ", ".join(f"{name} = {spelled(value)}" for name, value in attrs.items())


def attrs_to_mlir(op: Op) -> MlirForm:
    """Writes every attribute as it is, but those that the result's type already says."""
    if not op.attrs:
        return _NO_ATTRIBUTES
    attrs = {name: value for name, value in op.attrs.items() if name not in ("shape", "dtype")}
    return MlirForm(mlir_attributes(**attrs))


def primitive_with_results(
    name: str,
    evaluate: Callable[..., Any] | None = None,
    to_mlir: Callable[[Op], MlirForm] | None = attrs_to_mlir,
    traits: Sequence[Trait] = (),
) -> Callable[[Callable[P, Sequence[TensorType] | Value]], Callable[P, Sequence[Value]]]:
    """Turns a type rule into the function that builds the primitive.

    The rule's parameters of type `Value` or `Sequence[Value]` are the operands, and come first; at
    most one is a list. The others are attributes. For an op that would do nothing, the rule may
    return its operand.
    """

    def define(rule: Callable[P, Sequence[TensorType] | Value]) -> Callable[P, Sequence[Value]]:
        parameters = inspect.signature(rule).parameters.values()
        names = [parameter.name for parameter in parameters]
        defaults = {
            parameter.name: parameter.default
            for parameter in parameters
            if parameter.default is not parameter.empty
        }
        is_list = [
            parameter.annotation != "Value"
            for parameter in parameters
            if "Value" in parameter.annotation
        ]
        operand_count = len(is_list)
        annotations = {parameter.name: parameter.annotation for parameter in parameters}

        @functools.wraps(rule)
        def build(*args: P.args, **kwargs: P.kwargs) -> Sequence[Value]:
            given: dict[str, Any] = {**defaults, **dict(zip(names, args, strict=False)), **kwargs}
            attrs = {key: frozen(given[key]) for key in names[operand_count:] if key in given}
            grouped = [given[key] for key in names[:operand_count]]
            types = rule(*grouped, **{**kwargs, **attrs})
            if isinstance(types, Value):
                return [types]
            for type in types:
                check_shape(type.shape)
            operands: list[Value] = []
            for many, operand in zip(is_list, grouped, strict=True):
                operands += operand if many else [operand]
            return current().append(name, operands, attrs, types)

        def build_flat(operands: Sequence[Value], attrs: Attrs) -> Sequence[Value]:
            grouped: list[Any] = [as_value(operand) for operand in operands]
            if True in is_list:
                start = is_list.index(True)
                end = len(grouped) - (operand_count - start - 1)
                grouped[start:end] = [grouped[start:end]]
            if len(grouped) != operand_count:
                raise Error(f"takes the operands {', '.join(names[:operand_count])}")
            for key, value in attrs.items():
                if key not in names[operand_count:]:
                    raise Error(f"has no attribute {key!r}{suggestion(key, names[operand_count:])}")
                check_kind(key, frozen(value), annotations[key])
            for key in names[operand_count:]:
                if key not in attrs and key not in defaults:
                    raise Error(f"needs the attribute {key!r}")
            return build(*grouped, **attrs)

        PRIMITIVES.add(name, Primitive(build_flat, evaluate, to_mlir))
        declare(name, traits)
        return build

    return define


def primitive(
    name: str,
    evaluate: Callable[..., Any] | None = None,
    to_mlir: Callable[[Op], MlirForm] | None = attrs_to_mlir,
    traits: Sequence[Trait] = (),
) -> Callable[[Callable[P, TensorType | Value]], Callable[P, Value]]:
    """Like `primitive_with_results`, for a primitive with one result."""

    def define(rule: Callable[P, TensorType | Value]) -> Callable[P, Value]:
        @functools.wraps(rule)
        def listed(*args: P.args, **kwargs: P.kwargs) -> Sequence[TensorType] | Value:
            type = rule(*args, **kwargs)
            return type if isinstance(type, Value) else [type]

        build = primitive_with_results(name, evaluate, to_mlir, traits)(listed)

        @functools.wraps(rule)
        def build_one(*args: P.args, **kwargs: P.kwargs) -> Value:
            return build(*args, **kwargs)[0]

        return build_one

    return define
