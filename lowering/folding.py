"""Finds the value of a tensor at compile time, where run-time data does not decide it.

Folding is lazy: it runs when a legalization or a pass asks, and remembers the answer on the
value. The ops stay in the graph, so a constant can still be differentiated.
"""

from __future__ import annotations

import weakref
from collections.abc import Generator, Iterator, Mapping, Sequence

import numpy as np

from ..compiler import dtypes
from ..compiler.block import Block
from ..compiler.dtypes import Array
from ..compiler.errors import Error
from ..compiler.ir import (
    PENDING,
    Function,
    Op,
    Pending,
    Value,
    map_functions,
    needed_ops,
    values_read,
)
from ..compiler.sizes import is_static, is_symbolic, surely_at_most
from ..compiler.types import Tensor
from . import traits
from .folding_sizes import EVALUATORS, evaluate_sizes, holds_sizes
from .registry import PRIMITIVES

LARGEST_FOLD = 65_536  # Elements.

_flattened: weakref.WeakKeyDictionary[Function, Function] = weakref.WeakKeyDictionary()


class NotConstantError(Error):
    """A legalization needs a value that is known only at run time."""

    def __init__(self, message: str, value: Value) -> None:
        super().__init__(message)
        self.value = value


def flattened(expansion: Function) -> Function:
    """The expansion with its own ops expanded, down to primitives."""
    if expansion not in _flattened:
        block = Block()

        def expand(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
            if op.expansion is None:
                return block.copy(op, operands, map_functions(op.attrs, flattened))
            return block.inline(flattened(op.expansion), operands)

        results = block.inline(expansion, block.parameters_like(expansion.params), expand)
        _flattened[expansion] = block.finish(results)
    return _flattened[expansion]


def operands_read(op: Op) -> Sequence[Value]:
    """The operands whose contents matter. Shape and ZerosLike read none."""
    if op.expansion is None:
        return op.operands
    function = flattened(op.expansion)
    read = values_read(function.ops, function.results)
    return [x for x, param in zip(op.operands, function.params, strict=True) if param in read]


def is_elementwise(op: Op) -> bool:
    """Whether each element of a result depends only on the operands' elements at its place."""
    if op.expansion is None:
        return op.name in traits.ELEMENTWISE
    broadcasts = ("Const", "stablehlo.broadcast_in_dim")
    steps = flattened(op.expansion).ops
    return all(step.name in broadcasts or step.name in traits.ELEMENTWISE for step in steps)


def evaluate(op: Op, arrays: Sequence[Array], any_size: bool = False) -> list[Array] | None:
    """A primitive's results, or None if it has no evaluator or they would be too large."""
    if op.name == "Const":
        return [op.attrs["value"].array]
    evaluator = PRIMITIVES[op.name].evaluate
    fits = any_size or all(surely_at_most(result.size, LARGEST_FOLD) for result in op.results)
    if evaluator is None or not fits or not is_static(op.result.shape):
        return None
    if op.name == "gradc.sizes":
        return [evaluator(**op.attrs)]
    if any(array.dtype.hasobject for array in arrays):
        return evaluate_sizes(op, arrays)
    with np.errstate(all="ignore"):
        computed = evaluator(*arrays, **op.attrs)
        several = computed if isinstance(computed, list) else [computed]
        pairs = zip(several, op.results, strict=True)
        return [np.asarray(array).astype(result.dtype, copy=False) for array, result in pairs]


def evaluate_ops(ops: Sequence[Op], known: Mapping[Value, Array]) -> dict[Value, Array] | None:
    """Runs primitives whose outside operands are in `known`."""
    arrays = dict(known)
    for op in ops:
        results = evaluate(op, [arrays[operand] for operand in op.operands])
        if results is None:
            return None
        arrays.update(zip(op.results, results, strict=True))
    return arrays


def _fold(value: Value) -> Iterator[Value]:
    """Sets `value.folded`, once: other threads may read it. Yields what must be folded first."""
    value.folded = yield from _contents(value)


def _contents(value: Value) -> Generator[Value, None, Array | Pending | None]:
    op = value.op
    if op is None:
        if (source := value.source) is None:
            return None
        yield source
        return source.folded
    if op.expansion is None:
        if op.name != "Const" and PRIMITIVES[op.name].evaluate is None:
            return None
        steps: Sequence[Op] = [op]
        target = value
        inputs = {operand: operand for operand in op.operands}
    else:
        # Only what this result reads counts: Shape folds although its operand does not.
        function = flattened(op.expansion)
        target = function.results[op.results.index(value)]
        steps = needed_ops(function.ops, [target])
        read = values_read(steps, [target])
        pairs = zip(function.params, op.operands, strict=True)
        inputs = {param: operand for param, operand in pairs if param in read}
    known = {}
    for param, operand in inputs.items():
        yield operand
        if not isinstance(operand.folded, np.ndarray):
            return None
        known[param] = operand.folded
    if (arrays := evaluate_ops(steps, known)) is not None:
        return arrays[target]
    if op.name in EVALUATORS and op.expansion and any(map(holds_sizes, known.values())):
        results = evaluate_sizes(op, [known[param] for param in function.params])
        return None if results is None else results[0]
    return None


def known(value: Value) -> Array | None:
    """The value's contents if they are known at compile time.

    A legalization may use a known float to find shapes and to check its operands, but must compute
    with the operand itself: otherwise the derivative with respect to it would be lost.
    """
    array = known_sizes(value)
    return None if array is None or array.dtype.hasobject else array


def known_sizes(value: Value) -> Array | None:
    """Like `known`, but integers that are symbolic sizes are given too, in an array of objects."""
    op = value.op
    if value.folded is PENDING and op is not None and op.expansion is None:
        for operand in op.operands:  # The usual case, without the cost of a generator.
            if operand.folded is None:
                value.folded = None
    stack = [_fold(value)] if value.folded is PENDING else []
    while stack:
        needed = next(stack[-1], None)
        if needed is None:
            stack.pop()
        elif needed.folded is PENDING:
            stack.append(_fold(needed))
    return value.folded if isinstance(value.folded, np.ndarray) else None


def small_integers(value: Value, most: int) -> Tensor | None:
    """The contents of an integer or bool tensor of at most `most` elements, if they are known."""
    is_small = not dtypes.is_inexact(value.dtype) and surely_at_most(value.size, most)
    array = known_sizes(value) if is_small else None
    return None if array is None else Tensor(array, value.dtype)


def deciding_sizes(value: Value) -> list[int]:
    """The symbolic sizes that a value is computed from, if it needs no run-time data."""
    sizes: list[int] = []
    pending, seen = [value], {value}
    while pending:
        reached = pending.pop()
        sizes += reached.shape
        if (array := known_sizes(reached)) is not None:
            sizes += list(array.flat) if holds_sizes(array) else []
            continue
        if reached.op is None and reached.source is None:
            return []
        read = operands_read(reached.op) if reached.op else [reached.source]
        unseen = [operand for operand in read if operand is not None and operand not in seen]
        pending += unseen
        seen.update(unseen)
    return [size for size in sizes if is_symbolic(size)]


def static(value: Value) -> Array:
    """The contents of an operand that must be constant."""
    array = known(value)
    if array is None:
        raise NotConstantError("needs a constant operand", value)
    return array


def static_sizes(value: Value) -> Array:
    """Like `static`, for an operand that may hold symbolic sizes."""
    array = known_sizes(value)
    return static(value) if array is None else array


def static_ints(value: Value) -> tuple[int, ...]:
    """A constant scalar or vector of integers, such as axes or a shape. Sizes may be symbolic."""
    if value.rank > 1 or not dtypes.is_integer(value.dtype):
        raise Error(f"needs integers in a scalar or a vector, not {value.type}")
    return tuple(static_sizes(value).reshape(-1).tolist())


def static_int(value: Value) -> int:
    if value.size != 1:
        raise Error(f"needs a single integer, not {value.type}")
    return static_ints(value)[0]
