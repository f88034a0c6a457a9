"""Builds the padded form of each op: by its rule, as the same op, or from its legalization."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from ...autodiff.derivatives import Kind, derivative_of, follows_its_values
from ...compiler import dtypes
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Function, Op, Value, call, nested_functions, walk
from ...compiler.op_names import ALWAYS_LIVE
from ...compiler.registry import Registry
from ...compiler.sizes import bounded_in
from ...lowering import hlo, ops, traits
from ...lowering.builder import current
from ...lowering.folding import flattened
from ...lowering.legalizations.custom_gradients import without_gradient
from ...lowering.primitives.control import types_of
from ...lowering.primitives.derivatives import split_operands
from ...lowering.primitives.reductions import broadcast_axes
from .lengths import Lengths, bounded_axes, padded_shape, padded_type

Rule = Callable[..., Value | Sequence[Value]]
R = TypeVar("R", bound=Rule)

_RULES = Registry[str, Rule](f"{__package__}.rules")
_involving: weakref.WeakKeyDictionary[Function, bool] = weakref.WeakKeyDictionary()


def pads(*names: str) -> Callable[[R], R]:
    """Registers `rule(padder, op, *operands)`. The op has true shapes, the operands padded ones."""

    def register(rule: R) -> R:
        for name in names:
            _RULES.add(name, rule)
        return rule

    return register


def cannot_mask(op: Op) -> UnsupportedError:
    types = ", ".join(map(str, types_of(op.operands)))
    return UnsupportedError(f"cannot work along an axis whose size depends on data, in ({types})")


def same_op(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
    return call(op.name, *operands, **op.attrs)


def _is_involved(op: Op) -> bool:
    """Whether the op has anything to do with a bounded size or a check."""
    shapes = [value.shape for value in (*op.operands, *op.results)]
    if op.name in ALWAYS_LIVE or bounded_in([shapes, *op.attrs.values()]):
        return True
    functions = [*nested_functions(op), *([op.expansion] if op.expansion else [])]
    for function in functions:
        if function not in _involving:
            _involving[function] = any(map(_is_involved, function.ops))
    return any(_involving[function] for function in functions)


def is_elementwise_op(op: Op) -> bool:
    """Whether the op maps elements of its broadcast operands, whatever its legalization is."""
    if not derivative_of(op.name).broadcasts or len(op.results) > 1:
        return False
    return op.name not in ("Fill", "BroadcastTo")


def _follows_a_parameter(value: Value, found: dict[Value, bool]) -> bool:
    """Whether floating values lead to this one from a parameter. `found` keeps the answers."""
    pending, seen = [value], {value}
    while pending:
        reached = pending.pop()
        if reached.op is None or found.get(reached):
            found[value] = True
            return True
        if reached not in found:
            floats = [x for x in reached.op.operands if dtypes.is_inexact(x.dtype)]
            pending += [x for x in floats if x not in seen]
            seen.update(floats)
    found.update(dict.fromkeys(seen, False))
    return False


def differentiates_constants(function: Function) -> bool:
    """Whether a derivative is for a constant, or for a value of a body, which may be given one."""
    requests = (op for op in walk(function) if op.name in traits.DERIVATIVE_REQUEST)
    xs = [x for op in requests for x in split_operands(op.operands, op.attrs).xs]
    outer = {*function.params, *(result for op in function.ops for result in op.results)}
    return any(x not in outer or not _follows_a_parameter(x, {}) for x in xs)


class Padder:
    """Pads the ops of one function into the current builder."""

    def __init__(self, lengths: Lengths, constants_vary: bool) -> None:
        self.lengths = lengths
        self._constants_vary = constants_vary  # Whether a derivative is taken for a constant.
        self._follows: dict[Value, bool] = {}

    def nested(self, failure: Value | None = None) -> Padder:
        """A padder for the body that is being traced, which sees the sizes of this one."""
        return Padder(Lengths(self.lengths, failure), self._constants_vary)

    def inline(self, function: Function, arguments: Sequence[Value]) -> list[Value]:
        return current().inline(function, arguments, self._visit_by_name, keep_names=True)

    def inline_body(self, body: Function, arguments: Sequence[Value]) -> list[Value]:
        """Gives each parameter a value of its own, which a derivative in the body may be for."""
        return self.inline(body, [ops.Identity(argument) for argument in arguments])

    def has_cotangent(self, value: Value) -> bool:
        """Whether a derivative may be taken through the value."""
        if not dtypes.is_inexact(value.dtype):
            return False
        return self._constants_vary or _follows_a_parameter(value, self._follows)

    def _visit_by_name(self, op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        try:
            return self._visit(op, operands)
        except UnsupportedError as error:
            if not error.has_subject:
                error.add_subject(op.name)
            raise

    def _visit(self, op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if not _is_involved(op):
            return None
        padded = self._padded(op, operands)
        for result in op.results:
            for size in result.shape:
                self.lengths.require_ascending(0, size)
        results = [padded] if isinstance(padded, Value) else padded
        assert types_of(results) == list(map(padded_type, op.results)), f"{op} gave {results}"
        # A derivative with respect to a result must tell it from the operands.
        return [ops.Identity(result) if result in operands else result for result in results]

    def _padded(self, op: Op, operands: Sequence[Value]) -> Value | Sequence[Value]:
        if op.name in _RULES:
            return _RULES[op.name](self, op, *operands)
        if op.name in traits.ELEMENTWISE or op.name in traits.DERIVATIVE_REQUEST:
            return same_op(op, operands)
        if op.expansion is None:
            raise cannot_mask(op)
        if is_elementwise_op(op):
            pairs = zip(op.operands, operands, strict=True)
            return same_op(op, [self._spread(old, new, op.result) for old, new in pairs])
        return self._by_legalization(op, op.expansion, operands)

    def _spread(self, old: Value, new: Value, result: Value) -> Value:
        """An operand that is broadcast along a bounded axis, with that step spelled out."""
        if not self.has_cotangent(new):
            return new
        axes = bounded_axes(result.shape, broadcast_axes(old.shape, result.shape))
        if not axes:
            return new
        spread = hlo.broadcast_to(new, padded_shape(result.shape))
        return self.lengths.sealed(spread, result.shape, axes)

    def _by_legalization(
        self, op: Op, expansion: Function, operands: Sequence[Value]
    ) -> Sequence[Value]:
        reads = self.lengths.reads
        results = current().inline(expansion, operands, self._visit)
        if reads == self.lengths.reads and not bounded_in(list(op.attrs.values())):
            # No step minds the padding, so the op can stay, with its rule and its tuned forms.
            with suppress(Error):  # It cannot if an operand is a shape, which now varies.
                kept = same_op(op, operands)
                if types_of(kept) == types_of(results):
                    return kept
        return _with_derivative_of(op, expansion, results, operands)


def _with_derivative_of(
    op: Op, expansion: Function, results: Sequence[Value], operands: Sequence[Value]
) -> Sequence[Value]:
    """The results of the op's legalization. They refuse a derivative that is not the op's."""
    kind = derivative_of(op.name).kind
    if kind is Kind.EXPANDS or not any(dtypes.is_inexact(result.dtype) for result in results):
        return results
    if kind is Kind.ZERO:
        return [ops.StopGradient(result) for result in results]
    iterates = "stablehlo.while" in flattened(expansion).op_names
    if kind is Kind.RULE and follows_its_values(op) and not iterates:
        return results
    reason = f"the gradient of {op.name} cannot be masked along an axis whose size depends on data"
    return without_gradient(results, operands, reason)
