"""The table that says how each op is differentiated, and the decorators that fill it.

A rule maps cotangents of an op's results to cotangents of its operands. It is the adjoint under
the real inner product, so for a holomorphic op it multiplies by the conjugate of the slope.
Forward mode transposes these rules, so a rule must be linear in the cotangents.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias, TypeVar

from ..compiler import dtypes
from ..compiler.errors import UnsupportedError
from ..compiler.ir import Op, Value
from ..compiler.registry import Registry
from ..lowering import traits


@dataclass(frozen=True)
class NoDerivative:
    """Stands for the cotangent of one operand. It is an error only if that cotangent is needed."""

    reason: str


# One entry for each flat operand. None is zero, and trailing ones may be left out.
Cotangents: TypeAlias = Sequence[Value | NoDerivative | None]
Seeds: TypeAlias = Sequence[Value | None]
ReverseRule: TypeAlias = Callable[[Op, Seeds, Sequence[bool]], Cotangents]
ForwardRule: TypeAlias = Callable[[Op, Seeds], Seeds]
R = TypeVar("R", bound=Callable[..., Cotangents])


class Kind(Enum):
    RULE = "has a rule"
    EXPANDS = "expands"
    ZERO = "zero"
    REFUSES = "refuses"


class Zeros(Enum):
    """What a rule does with a cotangent's exact zeros, such as those that Select leaves."""

    MIXED = 0  # It may mix them with other elements.
    KEPT = 1  # It only moves, adds or picks elements, so zeros stay zeros.
    SCALED = 2  # It multiplies each element by a slope, which may be infinite or NaN.
    MADE = 3  # It zeroes the elements that were not chosen.
    # It is MADE for tangents, and KEPT for cotangents, whose masks would slow every network down.
    CLAMPED = 4


@dataclass(frozen=True)
class Derivative:
    kind: Kind
    reverse: ReverseRule | None = None
    zeros: Zeros = Zeros.MIXED
    # Whether cotangents still have to be summed to their operands' shapes.
    broadcasts: bool = False
    reason: str = ""
    is_custom: bool = False  # Whether a plug-in registered it.


RULES = Registry[str, Derivative](f"{__package__}.rules")
# For the few ops whose reverse rule is costly to transpose.
FORWARD_RULES = Registry[str, ForwardRule](f"{__package__}.rules")
_EXPANDS, _ZERO = Derivative(Kind.EXPANDS), Derivative(Kind.ZERO)
UNDECLARED = Derivative(Kind.REFUSES, reason="none is implemented")


def derivative_of(name: str) -> Derivative:
    """The op's rule, or else what its definition declares."""
    if name in RULES:
        return RULES[name]
    if name in traits.EXPANDS:
        return _EXPANDS
    return _ZERO if name in traits.ZERO else UNDECLARED


def is_customized(name: str) -> bool:
    """Whether a plug-in has replaced the op's gradient, so that no rewrite may look through it."""
    return derivative_of(name).is_custom


def has_zero_derivative(op: Op) -> bool:
    return op.name in traits.ZERO and op.name not in RULES


def active_values(forward: Sequence[Op], wrt: Iterable[Value]) -> set[Value]:
    """The values whose derivative with respect to `wrt` is not known to be zero."""
    active = set(wrt)
    for op in forward:
        if not active.isdisjoint(op.operands) and not has_zero_derivative(op):
            active.update([result for result in op.results if dtypes.is_inexact(result.dtype)])
    return active


def convention_of(name: str) -> str | None:
    """How the op's derivative departs on purpose from its slope, in words that follow its name."""
    if name in traits.STRAIGHT_THROUGH:
        return "passes the gradient straight through its rounding"
    return "stops the gradient" if name in traits.STOPS_GRADIENT else None


def follows_its_values(op: Op) -> bool:
    """Whether the op's derivative is the slope of what it computes."""
    # A registered or custom gradient has a forward rule. So has control flow, and nothing else.
    if op.name in FORWARD_RULES or op.name == "PreventGradient" or convention_of(op.name):
        return False
    if op.expansion is None or derivative_of(op.name).kind is not Kind.EXPANDS:
        return True
    return all(map(follows_its_values, op.expansion.ops))


def refusal(op: Op, reason: str) -> UnsupportedError:
    return UnsupportedError(f"cannot differentiate {op.name}: {reason}", op.location)


def _declare(names: Sequence[str], derivative: Derivative) -> None:
    for name in names:
        RULES.add(name, derivative)


def refuses(*names: str, reason: str) -> None:
    _declare(names, Derivative(Kind.REFUSES, reason=reason))


def reverse_rule(
    *names: str, zeros: Zeros = Zeros.MIXED, broadcasts: bool = False
) -> Callable[[R], R]:
    """Registers `rule(op, *dys)`. With several results, an unused one's cotangent is None."""

    def register(rule: R) -> R:
        def reverse(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
            return rule(op, *dys)

        _declare(names, Derivative(Kind.RULE, reverse, zeros, broadcasts))
        return rule

    return register


def elementwise_rule(*names: str, zeros: Zeros = Zeros.SCALED) -> Callable[[R], R]:
    """Registers a rule whose cotangents have the result's shape. Broadcasting is undone for it."""
    return reverse_rule(*names, zeros=zeros, broadcasts=True)


def selective_rule(
    *names: str, zeros: Zeros = Zeros.MIXED, broadcasts: bool = False
) -> Callable[[ReverseRule], ReverseRule]:
    """Registers `rule(op, dys, wanted)`, where leaving out an operand saves real work."""

    def register(rule: ReverseRule) -> ReverseRule:
        _declare(names, Derivative(Kind.RULE, rule, zeros, broadcasts))
        return rule

    return register


def forward_rule(name: str) -> Callable[[ForwardRule], ForwardRule]:
    """Registers `rule(op, tangents)`."""

    def register(rule: ForwardRule) -> ForwardRule:
        FORWARD_RULES.add(name, rule)
        return rule

    return register
