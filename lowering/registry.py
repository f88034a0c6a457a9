"""The definitions of ops: a legalization for each TensorFlow op, and the primitives."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from ..compiler.dtypes import Array
from ..compiler.errors import Error
from ..compiler.ir import Attrs, Function, Op, Value
from ..compiler.registry import Registry
from ..compiler.signatures import Declaration, declare_signature
from .traits import Trait, declare

F = TypeVar("F", bound=Callable[..., Any])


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
