"""What a node's result can be besides a tensor, and the store that holds mutable state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import TensorType
from ...lowering.builder import as_value
from ..source.graph import Node


class CompileTimeValue:
    """A result that exists at compile time only."""

    description = "a value that is not a tensor"

    def as_operand(self) -> Any:
        """What an ordinary op reads: a value or a literal."""
        raise Error(f"{self.description} stands where a tensor is needed")


Item: TypeAlias = Value | CompileTimeValue


@dataclass(frozen=True, eq=False)
class Literal(CompileTimeValue):
    """A number or list of the text language, which takes its dtype from each use."""

    value: Any

    def as_operand(self) -> Any:
        return self.value


@dataclass(frozen=True, eq=False)
class Optional(CompileTimeValue):
    """An intermediate value of a branch, kept for a gradient that TensorFlow wrote.

    Each branch may put a tensor of another type in one optional, and reads back only its own.
    """

    choices: Mapping[TensorType, Value]

    description = "an optional"


@dataclass(frozen=True, eq=False)
class TensorSequence(CompileTimeValue):
    """A known number of tensors, whose shapes may differ."""

    elements: tuple[Value, ...]

    description = "a sequence of tensors"


class Absent(CompileTimeValue):
    """What a branch gives for a result that only the other branch computes."""

    description = "a result of a branch that was not taken"


ABSENT = Absent()


@dataclass(frozen=True, eq=False)
class Failed(CompileTimeValue):
    """Stands for the results of a node that could not be specialized.

    It becomes an error only if it reaches an output. So whatever the outputs do not need is
    ignored, inside functions and loops too, and all that they do need is reported together.
    """

    error: Error | None = None
    causes: tuple[Failed, ...] = ()
    unsupported: Node | None = None
    lacks_constant: bool = False

    def as_operand(self) -> Any:
        raise FailureError(self)


class FailureError(Exception):
    """A handler read something that had failed."""

    def __init__(self, failure: Failed) -> None:
        self.failure = failure


def failure_among(items: Iterable[object]) -> Failed | None:
    failures = tuple(item for item in items if isinstance(item, Failed))
    if len(failures) > 1:
        return Failed(causes=failures)
    return failures[0] if failures else None


def origins(failure: Failed) -> Iterator[Failed]:
    """The failures that have an error of their own, each after those that led to it."""
    seen = {failure}
    stack = [(failure, iter(failure.causes))]
    while stack:
        current, causes = stack[-1]
        cause = next((cause for cause in causes if cause not in seen), None)
        if cause is not None:
            seen.add(cause)
            stack.append((cause, iter(cause.causes)))
            continue
        stack.pop()
        if current.error is not None:
            yield current


@dataclass(eq=False)
class Resource(CompileTimeValue):
    """A handle to something mutable: a variable, a TensorArray or a stack."""

    name: str
    initial: Item = ABSENT  # What it holds until it is first written.
    parent: Resource | None = None
    children: dict[str, Resource] = field(default_factory=dict)

    description = "a resource handle"


class Store:
    """The current contents of every resource that has been written."""

    def __init__(self) -> None:
        self.contents: dict[Resource, Item] = {}

    def __getitem__(self, resource: Resource) -> Item:
        return self.contents.get(resource, resource.initial)

    def __setitem__(self, resource: Resource, item: Item) -> None:
        self.contents[resource] = item

    def exists(self, resource: Resource) -> bool:
        return self[resource.parent or resource] is not ABSENT


@dataclass(frozen=True, eq=False)
class Reference(CompileTimeValue):
    """A variable that ordinary ops read directly: TensorFlow 1's, and the text language's."""

    resource: Resource
    store: Store

    def as_operand(self) -> Any:
        return operand_of(self.store[self.resource])


def operand_of(item: Item) -> Any:
    return item if isinstance(item, Value) else item.as_operand()


def tensor_of(item: Item) -> Value:
    return as_value(operand_of(item))


def dereferenced(item: Item) -> Item:
    return item.store[item.resource] if isinstance(item, Reference) else item


def resource_of(item: Item) -> Resource:
    if isinstance(item, Reference):
        return item.resource
    if isinstance(item, Failed):
        raise FailureError(item)
    if not isinstance(item, Resource):
        raise Error("a variable or another resource is needed here, not a tensor")
    return item
