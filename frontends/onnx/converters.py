"""How an op of ONNX is defined: by a converter, a function that builds gradc's ops."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_args, get_type_hints

from ...compiler.ir import Value
from ...compiler.registry import Registry
from ..importer.handlers.random_draws import next_seed
from ..importer.specializer import Specializer
from ..source.graph import Node

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class OnnxOp:
    """The node that is being converted. A converter asks for it with the keyword `op`."""

    name: str
    version: int  # The opset in which the op last changed, as of the model's opset.
    outputs: tuple[bool, ...]  # For each output that the node lists, whether it is named.
    specializer: Specializer
    node: Node

    def wants(self, output: int) -> bool:
        return output < len(self.outputs) and self.outputs[output]

    def next_seed(self) -> Value:
        """A seed for a stateless random op, which no other draw has."""
        return next_seed(self.specializer)


@dataclass(frozen=True)
class Converter:
    function: Callable[..., Any]
    since: int
    constants: Sequence[str]
    frozen: Sequence[str]
    ignores: Sequence[str]
    takes_sequences: bool
    fixed: Mapping[str, Any]  # Keywords that tell apart the ops that share the function.

    @functools.cached_property
    def _parameters(self) -> Sequence[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())

    @functools.cached_property
    def operands(self) -> Mapping[str, inspect.Parameter]:
        return {p.name: p for p in self._parameters if p.kind is p.POSITIONAL_OR_KEYWORD}

    @functools.cached_property
    def keywords(self) -> Mapping[str, inspect.Parameter]:
        """The keyword-only parameters, with those of a `**group: Unpack[SomeTypedDict]`."""
        found = [p for p in self._parameters if p.kind is p.KEYWORD_ONLY]
        for rest in (p for p in self._parameters if p.kind is p.VAR_KEYWORD):
            (group,) = get_args(get_type_hints(self.function)[rest.name])
            for name, hint in group.__annotations__.items():
                kind, annotation = rest.KEYWORD_ONLY, hint.__forward_arg__
                found.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
        return {parameter.name: parameter for parameter in found}

    @functools.cached_property
    def is_variadic(self) -> bool:
        return any(p.kind is p.VAR_POSITIONAL for p in self._parameters)


# By the op's name, which outside the default domain starts with the domain, and by first version.
CONVERTERS = Registry[tuple[str, int], Converter](f"{__package__}.ops")


def converts(
    *names: str,
    since: int = 1,
    constants: Sequence[str] = (),
    frozen: Sequence[str] = (),
    ignores: Sequence[str] = (),
    takes_sequences: bool = False,
    **fixed: Any,
) -> Callable[[F], F]:
    """Defines ops from version `since` on. Inputs are positional, and attributes keyword-only.

    An input that the node omits is None. An attribute that has a positional parameter's name, as
    `axes` has before it became an input, is passed there as a constant. An attribute that the
    function does not name is refused, unless it has its default or is among `ignores`.

    An initializer that feeds one of the floating operands in `constants` is not a variable, and one
    that feeds only those in `frozen` is not trainable. Without `takes_sequences`, every operand is
    a tensor. An error that the function raises is shown after the op's name and version.
    """

    def register(function: F) -> F:
        converter = Converter(function, since, constants, frozen, ignores, takes_sequences, fixed)
        assert {*constants, *frozen} <= converter.operands.keys(), names
        for name in names:
            CONVERTERS.add((name, since), converter)
        return function

    return register


@functools.cache
def find_converter(name: str, version: int) -> Converter | None:
    versions = [since for op, since in CONVERTERS if op == name and since <= version]
    return CONVERTERS[name, max(versions)] if versions else None
