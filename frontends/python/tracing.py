"""`trace`: a module from a Python function on values."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.errors import Error, Location, UnsupportedError
from ...compiler.ir import Attrs, Operand, Value
from ...compiler.module import Module, Parameter, Role, canonical_name, unique_name
from ...compiler.trees import holds_dict, inner_paths, leaves_with_paths, map_with_paths
from ...compiler.types import TensorType
from ...lowering.bounded.policy import Bounding
from ...lowering.builder import Builder, as_value, current
from ...passes.fix_sizes import with_fresh_bounded_sizes
from ..loading import type_of
from .hosts import NOT_GIVEN, Host

_SEED = Parameter("seed", Role.STATE, np.zeros((), dtypes.I64), is_seed=True)


class Tracer(Builder, Host):
    """The builder of a traced module's main function."""

    def __init__(self, max_size: int | None = None) -> None:
        super().__init__(bounding=Bounding(max_size))
        self.draws = self.constant(0, dtypes.I64)  # Loops and branches carry it.
        self._declared: dict[Value, Parameter] = {}
        self._names: set[str] = set()
        self._adopted: dict[Parameter, Value] = {}
        self._assigned: dict[Value, Value] = {}
        self._synonyms: dict[str, str] = {}
        self._is_for_serving = False

    def call(self, name: str, operands: Sequence[Operand], attrs: Attrs) -> Sequence[Value]:
        self.location = _location_of_caller()
        return super().call(name, operands, attrs)

    def local(self, value: Value) -> Value:
        # The result of an op that ran at once is a constant here.
        return self.value_of(value) if hasattr(value, "__array__") else super().local(value)

    def declare(self, parameter: Parameter, type: TensorType) -> Value:
        name = canonical_name(parameter.name)
        if (unique := unique_name(name, self._names)) != name:
            parameter = replace(parameter, name=unique)
        param = self.parameter(type, parameter.name)
        self._declared[param] = parameter
        return param

    def value_of(self, array: Any) -> Value:
        return self.constant(np.array(array))

    def variable(self, parameter: Parameter, type: TensorType, given: Any = NOT_GIVEN) -> Value:
        if given is not NOT_GIVEN:
            return self.argument(parameter.name, given, type)
        if parameter not in self._adopted:
            self._adopted[parameter] = self.declare(parameter, type)
        param = self._adopted[parameter]
        return self._assigned.get(param, param)

    def assign(self, parameter: Parameter, value: Value) -> None:
        if current() is not self:
            raise UnsupportedError(
                f"a module that assigns {parameter.name!r} is called inside a loop or a branch; "
                "load it with state=True, pass that variable by keyword, and carry its new value"
            )
        self._assigned[self._adopted[parameter]] = value

    def next_draw(self) -> tuple[Value, Value]:
        number, self.draws = self.draws, self.draws + 1
        return self.variable(_SEED, TensorType(dtypes.I64, ())), number

    def apply(self, module: Module, operands: Sequence[Value]) -> Sequence[Value]:
        builder = current()
        self._is_for_serving |= module.is_for_serving
        adopted = {p.name: self._adopted[p].name for p in module.parameters if p in self._adopted}
        for synonym, name in module.synonyms.items():
            if name in adopted and synonym not in self._names:
                self._synonyms.setdefault(synonym, adopted[name])
        # A derivative inside the module must tell apart two parameters that get the same value.
        copies = [builder.call("Identity", [operand], {})[0] for operand in operands]
        return builder.inline(with_fresh_bounded_sizes(module.main), copies)

    def module(self, outputs: Mapping[str, Value], returns_state: bool) -> Module:
        if (seed := self._adopted.get(_SEED)) is not None:
            self._assigned[seed] = seed + 1
        self.params.sort(key=lambda param: self._declared[param].value is not None)
        updated = [param for param in self.params if param in self._assigned]
        return Module(
            self.finish([*outputs.values(), *(self._assigned[param] for param in updated)]),
            tuple(self._declared[param] for param in self.params),
            tuple(outputs),
            tuple(self._declared[param].name for param in updated),
            returns_state,
            synonyms=self._synonyms,
            is_for_serving=self._is_for_serving,
        )


def _location_of_caller() -> Location:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("gradc."):
        frame = frame.f_back
    return Location(frame.f_code.co_filename, frame.f_lineno, 1)


def trace(
    function: Callable[..., Any], /, *types: Any, state: bool = False, max_size: int | None = None
) -> Module:
    """Calls `function` on values of the given types, and returns what it built as a module.

    A type is a string such as "f32[8,3]", an example array, or a dict of types, which may nest.
    The inputs are named after the function's parameters, and a leaf of a dict by its path, as in
    `params.h.5.w`. It returns a value, a sequence of them, or a dict that names them.
    With `state`, the module also returns the new value of each variable that is assigned.
    `max_size` is as in `load`.
    """
    paths: dict[str, str] = {}

    def declare(name: str, example: Any) -> Value:
        return tracer.declare(Parameter(name), type_of(name, example))

    def declare_leaf(path: str, example: Any) -> Value | None:
        if example is None:
            return None
        if path in paths:
            raise Error(f"two leaves have the path {path!r}")
        param = declare(path, example)
        paths[path] = param.name
        return param

    with Tracer(max_size) as tracer:
        inputs = [
            map_with_paths(declare_leaf, given, name) if holds_dict(given) else declare(name, given)
            for name, given in zip(_input_names(function, len(types)), types, strict=True)
        ]
        module = tracer.module(_named_outputs(function(*inputs)), state)
    taken = {*module.inputs, *module.variables, *module.output_names}
    return replace(module, synonyms={**module.synonyms, **inner_paths(paths, taken)})


def _input_names(function: Callable[..., Any], count: int) -> list[str]:
    try:
        bound = inspect.signature(function).bind(*range(count))
    except TypeError as error:
        raise Error(f"trace needs a function, and a type for each parameter: {error}") from None
    names = []
    for name, indices in bound.arguments.items():
        names += (
            [f"{name}{position}" for position in indices] if isinstance(indices, tuple) else [name]
        )
    return names


def _named_outputs(returned: Any) -> dict[str, Value]:
    if not isinstance(returned, Mapping):
        several = returned if isinstance(returned, list | tuple) else [returned]
        returned = {f"result{index}": output for index, output in enumerate(several)}
    leaves = [
        pair for name, tree in returned.items() for pair in leaves_with_paths(tree, str(name))
    ]
    if not leaves or any(output is None for _, output in leaves):
        raise Error("a traced function must return a value, a sequence of values or a dict of them")
    outputs: dict[str, Value] = {}
    for path, output in leaves:
        if path in outputs:
            raise Error(f"two outputs have the path {path!r}")
        outputs[path] = as_value(output)
    return outputs
