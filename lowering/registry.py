"""The definitions of ops: a legalization for each TensorFlow op, and the primitives."""

from __future__ import annotations

import functools
import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.errors import Error
from ..compiler.ir import Attrs, Function, Op, Value
from ..compiler.registry import Registry
from ..compiler.signatures import Declaration, declare_signature
from ..compiler.sizes import is_symbolic
from .traits import Trait, declare

F = TypeVar("F", bound=Callable[..., Any])


def _is_int(value: Any) -> bool:
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return is_symbolic(value) or (is_whole and -(2**63) <= value < 2**63)


def _list_of(is_item: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, tuple | list) and all(map(is_item, value))


# The name and the test of each kind of attribute, by the annotation of its parameter.
_KINDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "int": ("int", _is_int),
    "float": ("float", lambda value: isinstance(value, numbers.Real)),
    "bool": ("bool", lambda value: isinstance(value, bool | np.bool_)),
    "str": ("str", lambda value: isinstance(value, str)),
    "DType": ("dtype", lambda value: isinstance(value, np.dtype)),
    "Function": ("function", lambda value: isinstance(value, Function)),
    "Ints": ("list(int)", _list_of(_is_int)),
}
_KINDS |= {
    f"Sequence[{annotation}]": (f"list({kind})", _list_of(is_item))
    for annotation, (kind, is_item) in _KINDS.items()
}


def check_kind(key: str, value: Any, annotation: str) -> None:
    """Checks an attribute of an op without a signature against its parameter's annotation."""
    kind, is_of_kind = _KINDS.get(annotation.removesuffix(" | None"), ("", None))
    if is_of_kind is not None and not is_of_kind(value):
        raise Error(f"needs a value of kind {kind} for attribute {key!r}, not {value!r:.60}")


@dataclass(frozen=True)
class Legalization:
    """An op's definition: a function from operands and attributes to simpler ops."""

    function: Callable[..., Value | Sequence[Value]]
    fixed: Attrs  # Keywords that tell apart the variants that share the function.

    @functools.cached_property
    def keywords(self) -> Mapping[str, inspect.Parameter]:
        parameters = inspect.signature(self.function).parameters
        return {
            name: parameter
            for name, parameter in parameters.items()
            if parameter.kind >= parameter.KEYWORD_ONLY
        }

    def check_call(self, operands: Sequence[Value], attrs: Attrs) -> None:
        """Checks the number of operands and the kinds of attributes, as a signature would."""
        parameters = inspect.signature(self.function).parameters.values()
        names = [item.name for item in parameters if item.kind is item.POSITIONAL_OR_KEYWORD]
        takes_more = any(item.kind is item.VAR_POSITIONAL for item in parameters)
        if len(operands) < len(names) or (len(operands) > len(names) and not takes_more):
            raise Error(f"takes the operands {', '.join(names)}, but was given {len(operands)}")
        for key in attrs.keys() & self.keywords.keys():
            check_kind(key, attrs[key], self.keywords[key].annotation)

    def __call__(self, operands: Sequence[Any], attrs: Attrs) -> Sequence[Value]:
        """Passes on the attributes that the function names, or all if it takes `**attrs`."""
        keywords = self.keywords
        takes_all = any(keyword.kind is keyword.VAR_KEYWORD for keyword in keywords.values())
        given = {key: value for key, value in attrs.items() if takes_all or key in keywords}
        given.update(self.fixed)
        for name, parameter in keywords.items():
            if (
                parameter.kind is parameter.KEYWORD_ONLY
                and parameter.default is parameter.empty
                and name not in given
            ):
                raise Error(f"needs the attribute {name!r}")
        results = self.function(*operands, **given)
        return [results] if isinstance(results, Value) else results


class Region(NamedTuple):
    """A region of an MLIR op. The function's last parameters stand for `captured`."""

    function: Function
    captured: Sequence[Value] = ()


class MlirForm(NamedTuple):
    """How a primitive is written in MLIR's generic form."""

    attributes: str = ""
    regions: Sequence[Region] = ()
    operands: Sequence[Value | Array] | None = None  # If not the op's own. Arrays are constants.
    name: str = ""  # If not the op's own.
    callee: Function | None = None  # For a call, the function to write beside the caller.


@dataclass(frozen=True)
class Primitive:
    """An op that has no legalization: one of StableHLO or CHLO, or one that a pass removes."""

    build: Callable[[Sequence[Value], Attrs], Sequence[Value]]
    evaluate: Callable[..., Any] | None = None  # On NumPy arrays, for constant folding.
    to_mlir: Callable[[Op], MlirForm] | None = None


LEGALIZATIONS = Registry[str, Legalization](f"{__package__}.legalizations")
PRIMITIVES = Registry[str, Primitive](f"{__package__}.primitives")
TUNINGS = Registry[tuple[str, str], Legalization](f"{__package__}.targets")  # By target and op.


def legalizes(
    *names: str,
    derivative: Trait | None = None,
    traits: Sequence[Trait] = (),
    signature: Declaration | None = None,
    **fixed: Any,
) -> Callable[[F], F]:
    """Defines ops. Operands are positional, and attributes are keyword-only.

    `derivative` is EXPANDS or ZERO, unless the op has a rule. An op of TensorFlow's has its
    signature in the table, and another declares it. A name that starts with `gradc.` is an internal
    op, which needs none. An error that the function raises is shown after the op's name.
    """

    def register(function: F) -> F:
        for name in names:
            LEGALIZATIONS.add(name, Legalization(function, fixed))
            declare(name, traits if derivative is None else [derivative, *traits])
            if signature is not None:
                declare_signature(name, signature, function)
        return function

    return register


def tunes(target: str, *names: str, **fixed: Any) -> Callable[[F], F]:
    """Like `legalizes`, for one target. The function returns no results to keep the standard form.

    It runs after differentiation, on ops that have been checked.
    """

    def register(function: F) -> F:
        for name in names:
            TUNINGS.add((target, name), Legalization(function, fixed))
        return function

    return register
