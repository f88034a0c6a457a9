"""What a trace and a tape have in common: they give ops their state, and can call modules."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...compiler.errors import Error
from ...compiler.ir import Value, outermost_maker
from ...compiler.module import Module, ModuleCaller, Parameter, Role, canonical_name
from ...compiler.types import TensorType
from ...passes.arguments import Arguments, checked_array, sized_for, wrong_type

# Odd and large, so that no two calls of modules are likely to get the same seed.
_SEED_FACTOR = np.uint64(0x9E3779B97F4A7C15).astype(np.int64)
_DRAW_FACTOR = np.uint64(0xD1B54A32D192ED03).astype(np.int64)
NOT_GIVEN: Any = object()


class Host(ModuleCaller):
    """The outermost maker of ops, when Python code is building."""

    @abstractmethod
    def value_of(self, array: Any) -> Value:
        """An array as a value of the same type."""

    @abstractmethod
    def variable(self, parameter: Parameter, type: TensorType, given: Any = NOT_GIVEN) -> Value:
        """The value of a variable, which becomes the host's own."""

    @abstractmethod
    def assign(self, parameter: Parameter, value: Value) -> None: ...

    @abstractmethod
    def next_draw(self) -> tuple[Value, Value]:
        """The seed and the number of a random draw that no other op makes."""

    @abstractmethod
    def apply(self, module: Module, operands: Sequence[Value]) -> Sequence[Value]: ...

    def together(self, build: Callable[[], Sequence[Value]]) -> Sequence[Value]:
        """Builds ops that have to be in one graph."""
        return build()

    def argument(self, name: str, given: Any, type: TensorType) -> Value:
        if not hasattr(given, "dtype"):
            given = checked_array(name, given, type)
        if (given.dtype, tuple(given.shape)) != type:
            raise wrong_type(name, given, type)
        return given if isinstance(given, Value) else self.value_of(given)

    def call_module(
        self, module: Module, inputs: Sequence[Any], named: Mapping[str, Any]
    ) -> tuple[Value, ...]:
        module = sized_for(module, inputs, named)
        # A variable with no stored value is a positional argument, but here it may be left out.
        supplied = set(map(canonical_name, named))
        left_out = {
            parameter.name: NOT_GIVEN
            for parameter in module.parameters[len(inputs) :]
            if parameter.role is not Role.INPUT and canonical_name(parameter.name) not in supplied
        }
        given = Arguments(module).in_order(inputs, {**named, **left_out}, [])
        triples = zip(module.parameters, module.main.params, given, strict=True)
        operands = [
            self._operand(parameter, param.type, value) for parameter, param, value in triples
        ]
        results = self.apply(module, operands)
        count = len(module.output_names)
        new_state = dict(zip(module.updated, results[count:], strict=True))
        for parameter, value in zip(module.parameters, given, strict=True):
            if parameter.name in new_state and value is NOT_GIVEN and not parameter.is_seed:
                self.assign(parameter, new_state[parameter.name])
        return tuple(results if module.returns_state else results[:count])

    def _operand(self, parameter: Parameter, type: TensorType, given: Any) -> Value:
        if parameter.is_seed and given is NOT_GIVEN:
            seed, number = self.next_draw()
            return seed * _SEED_FACTOR + (number + 1) * _DRAW_FACTOR
        if parameter.role is Role.INPUT or parameter.is_seed:
            return self.argument(parameter.name, given, type)
        return self.variable(parameter, type, given)


def current_host(user: str) -> Host:
    host = outermost_maker()
    if not isinstance(host, Host):
        raise Error(f"{user} can be used only directly in gradc.trace or under a tape")
    return host
