"""The typed IR: SSA functions of ops.

An op is either one of TensorFlow's, under TensorFlow's name, or a primitive. Functions are
closed: what a nested function reads from outside is passed as trailing operands of its op.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np

from .dtypes import Array, DType
from .errors import Error, Location
from .op_names import ALWAYS_LIVE
from .subscripts import encode_subscript
from .types import Shape, TensorType

Attrs: TypeAlias = Mapping[str, Any]
# Anything but a Value is a literal, which takes its dtype from where it is used.
Operand: TypeAlias = "Value | complex | Array | np.generic | Sequence[Operand]"


class OpMaker(Protocol):
    """What a value's operators talk to."""

    def call(self, name: str, operands: Sequence[Operand], attrs: Attrs) -> Sequence[Value]: ...


ACTIVE_MAKER: ContextVar[OpMaker] = ContextVar("active_maker")


def call(name: str, /, *operands: Operand, **attrs: Any) -> Sequence[Value]:
    """Adds the named op to the function being built, and returns its results."""
    maker = ACTIVE_MAKER.get(None) or _own_maker(operands)
    if maker is None:
        raise Error(f"{name} was called while no graph is being built")
    return maker.call(name, operands, attrs)


def _own_maker(operands: Sequence[Operand]) -> OpMaker | None:
    return next((operand.maker for operand in operands if isinstance(operand, Value)), None)


def outermost_maker() -> object:
    """The active maker, or the one whose loop or branch it is building."""
    maker = ACTIVE_MAKER.get(None)
    while (parent := getattr(maker, "parent", None)) is not None:
        maker = parent
    return maker


class Pending(Enum):
    PENDING = 0


PENDING = Pending.PENDING


class Value:
    """A typed SSA value. Its operators make TensorFlow's ops; `==` compares identity."""

    __slots__ = ("folded", "name", "op", "scope", "source", "type")
    __array_ufunc__ = None  # Makes `array * value` call __rmul__.
    maker: ClassVar[OpMaker | None] = None  # For values whose operators work outside any graph.

    def __init__(self, type: TensorType, scope: object, op: Op | None, name: str = "") -> None:
        self.type = type
        self.scope = scope
        self.op = op
        self.name = name
        # While a nested function is built, the outer value that this parameter stands for.
        self.source: Value | None = None
        # What constant folding found: an array, or None for run-time data.
        self.folded: Array | Pending | None = PENDING

    @property
    def dtype(self) -> DType:
        return self.type.dtype

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def rank(self) -> int:
        return len(self.type.shape)

    @property
    def size(self) -> int:
        return self.type.size

    def __repr__(self) -> str:
        return f"<Value {self.name}: {self.type}>" if self.name else f"<Value {self.type}>"

    def __bool__(self) -> bool:
        raise TypeError("a Value has no truth value while its graph is being built")

    def __neg__(self) -> Value:
        return call("Neg", self)[0]

    def __abs__(self) -> Value:
        return call("Abs", self)[0]

    def __invert__(self) -> Value:
        return call("LogicalNot", self)[0]

    def __add__(self, other: Operand) -> Value:
        return call("AddV2", self, other)[0]

    def __radd__(self, other: Operand) -> Value:
        return call("AddV2", other, self)[0]

    def __sub__(self, other: Operand) -> Value:
        return call("Sub", self, other)[0]

    def __rsub__(self, other: Operand) -> Value:
        return call("Sub", other, self)[0]

    def __mul__(self, other: Operand) -> Value:
        return call("Mul", self, other)[0]

    def __rmul__(self, other: Operand) -> Value:
        return call("Mul", other, self)[0]

    def __truediv__(self, other: Operand) -> Value:
        return call("RealDiv", self, other)[0]

    def __rtruediv__(self, other: Operand) -> Value:
        return call("RealDiv", other, self)[0]

    def __floordiv__(self, other: Operand) -> Value:
        return call("FloorDiv", self, other)[0]

    def __rfloordiv__(self, other: Operand) -> Value:
        return call("FloorDiv", other, self)[0]

    def __mod__(self, other: Operand) -> Value:
        return call("FloorMod", self, other)[0]

    def __rmod__(self, other: Operand) -> Value:
        return call("FloorMod", other, self)[0]

    def __pow__(self, other: Operand) -> Value:
        return call("Pow", self, other)[0]

    def __rpow__(self, other: Operand) -> Value:
        return call("Pow", other, self)[0]

    def __matmul__(self, other: Operand) -> Value:
        return call("@", self, other)[0]

    def __rmatmul__(self, other: Operand) -> Value:
        return call("@", other, self)[0]

    def __and__(self, other: Operand) -> Value:
        return call("LogicalAnd", self, other)[0]

    def __or__(self, other: Operand) -> Value:
        return call("LogicalOr", self, other)[0]

    def __lt__(self, other: Operand) -> Value:
        return call("Less", self, other)[0]

    def __le__(self, other: Operand) -> Value:
        return call("LessEqual", self, other)[0]

    def __gt__(self, other: Operand) -> Value:
        return call("Greater", self, other)[0]

    def __ge__(self, other: Operand) -> Value:
        return call("GreaterEqual", self, other)[0]

    def __getitem__(self, subscript: Any) -> Value:
        items = subscript if isinstance(subscript, tuple) else (subscript,)
        bounds, masks = encode_subscript(items)
        return call("StridedSlice", self, *bounds, **masks)[0]

    def __iter__(self) -> Iterator[Value]:
        return iter(call("Unpack", self, axis=0))


class Op:
    """One operation. For any op but a primitive, `expansion` holds its legalization."""

    __slots__ = ("attrs", "expansion", "location", "name", "operands", "results")

    def __init__(
        self,
        name: str,
        operands: tuple[Value, ...],
        attrs: Attrs,
        location: Location,
        expansion: Function | None,
    ) -> None:
        self.name = name
        self.operands = operands
        self.attrs = attrs
        self.location = location
        self.expansion = expansion
        self.results: tuple[Value, ...] = ()

    @property
    def result(self) -> Value:
        return self.results[0]

    def __repr__(self) -> str:
        return f"<Op {self.name}({', '.join(str(operand.type) for operand in self.operands)})>"


@dataclass(frozen=True, eq=False)
class Function:
    """Ops in an order in which each follows those that it reads."""

    params: tuple[Value, ...]
    ops: tuple[Op, ...]
    results: tuple[Value, ...]

    @cached_property
    def op_names(self) -> frozenset[str]:
        """The names of its ops and of those in nested functions."""
        return frozenset([op.name for op in walk(self)])


def nested_functions(op: Op) -> Iterator[Function]:
    """The functions among the op's attributes, such as a loop's body."""
    for attr in op.attrs.values():
        if isinstance(attr, Function):
            yield attr
        elif isinstance(attr, tuple) and attr and isinstance(attr[0], Function):
            yield from attr


def map_functions(attrs: Attrs, change: Callable[[Function], Function]) -> Attrs:
    """The attributes with each function changed; the same object if they hold none."""
    changed: dict[str, Function | tuple[Function, ...]] = {}
    for key, attr in attrs.items():
        if isinstance(attr, Function):
            changed[key] = change(attr)
        elif isinstance(attr, tuple) and attr and isinstance(attr[0], Function):
            changed[key] = tuple(map(change, attr))
    return {**attrs, **changed} if changed else attrs


def walk(function: Function) -> Iterator[Op]:
    """Every op of the function and of the functions nested in it."""
    for op in function.ops:
        yield op
        if op.attrs:
            for nested in nested_functions(op):
                yield from walk(nested)


def needed_ops(ops: Sequence[Op], results: Sequence[Value]) -> tuple[Op, ...]:
    """Those of `ops` that `results` depend on, in order."""
    live = {result.op for result in results}
    kept = []
    for op in reversed(ops):
        if op in live:
            kept.append(op)
            for operand in op.operands:
                live.add(operand.op)
    return tuple(reversed(kept))


def live_ops(ops: Sequence[Op], results: Sequence[Value]) -> tuple[Op, ...]:
    """The ops that a function with these results keeps: also those that define or check a size."""
    return needed_ops(ops, [*results, *[op.result for op in ops if op.name in ALWAYS_LIVE]])


def values_read(ops: Sequence[Op], results: Sequence[Value]) -> set[Value]:
    """The operands of the ops, and the results."""
    return {*results, *(operand for op in ops for operand in op.operands)}


def structure_of(function: Function) -> Any:
    """A hashable value that is equal for two functions of the same ops in the same order."""
    numbers = {param: number for number, param in enumerate(function.params)}
    steps = []
    for op in function.ops:
        steps.append((op.name, *(numbers[operand] for operand in op.operands), *attrs_key(op)))
        numbers.update({result: number for number, result in enumerate(op.results, len(numbers))})
    types = tuple(param.type for param in function.params)
    return types, tuple(steps), tuple(numbers[result] for result in function.results)


def attrs_key(op: Op) -> Iterable[Hashable]:
    """The op's attributes, with each function replaced by its structure."""
    return map_functions(op.attrs, structure_of).items() if op.attrs else ()
