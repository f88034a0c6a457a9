"""Extends a module with derivatives: `grad`, `vjp`, `jvp`, and the `ModuleBuilder` that they share.

Each adds one op, which `differentiate` expands.
"""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import replace

from ..autodiff.zero_gradients import warn_of_zero_gradients
from ..compiler import dtypes
from ..compiler.errors import Error, Location, suggestion
from ..compiler.ir import Value, call
from ..compiler.module import Module, Parameter, Role, canonical_name, require_module, unique_name
from ..compiler.stages import collector_paused
from ..lowering.builder import Builder
from ..passes.loops.slice_loops import slice_loops
from ..passes.rewriting import contains
from .remat.whole_graph import rematerialize


class ModuleBuilder:
    """A copy of a module that can be given more inputs and outputs."""

    @collector_paused()
    def __init__(self, module: Module) -> None:
        require_module(module)
        self.module = module
        self.where = Location(module.file)
        self.builder = Builder()
        main = module.main
        self.parameters = {
            self.builder.parameter(param.type, parameter.name): parameter
            for param, parameter in zip(main.params, module.parameters, strict=True)
        }
        returned = self.builder.inline(main, self.parameters, keep_names=True)
        self.builder.location = self.where
        count = len(module.output_names)
        self.outputs = list(zip(module.output_names, returned[:count], strict=True))
        self.new_state = returned[count:]

    def add_input(self, name: str, like: Value) -> Value:
        name = unique_name(
            name, {canonical_name(parameter.name) for parameter in self.parameters.values()}
        )
        param = self.builder.parameter(like.type, name)
        self.parameters[param] = Parameter(name)
        return param

    def add_outputs(self, prefix: str, names: Sequence[str], values: Sequence[Value]) -> None:
        taken = {canonical_name(name) for name, _ in self.outputs}
        for name, value in zip(names, values, strict=True):
            self.outputs.append((unique_name(f"{prefix}_{canonical_name(name)}", taken), value))

    def finish(self, remat: bool = False) -> Module:
        self.builder.params.sort(key=lambda param: self.parameters[param].value is not None)
        main = self.builder.finish([value for _, value in self.outputs] + self.new_state)
        parameters = tuple(self.parameters[param] for param in main.params)
        names = tuple(name for name, _ in self.outputs)
        module = replace(self.module, main=main, parameters=parameters, output_names=names)
        return rematerialized(module) if remat else module

    def inexact_outputs(self) -> list[tuple[str, Value]]:
        return [(name, value) for name, value in self.outputs if dtypes.is_inexact(value.dtype)]

    def output(self, name: str | None) -> Value:
        """The named output, or the first."""
        by_name = {canonical_name(output): value for output, value in reversed(self.outputs)}
        if not self.outputs:
            raise Error("the graph has no output to differentiate", self.where)
        name = self.outputs[0][0] if name is None else self.module.synonyms.get(name, name)
        if canonical_name(name) not in by_name:
            hint = suggestion(name, by_name) or f"; the outputs are {', '.join(reversed(by_name))}"
            raise Error(f"there is no output named {name!r}{hint}", self.where)
        return self._inexact(name, by_name[canonical_name(name)], "differentiate")

    def select(self, wrt: str | Sequence[str]) -> list[tuple[str, Value]]:
        """The values that names, patterns and `trainable` stand for."""
        params = {
            canonical_name(parameter.name): param for param, parameter in self.parameters.items()
        }
        inner = {
            result.name: result for op in self.builder.ops for result in op.results if result.name
        }
        named = inner | {canonical_name(name): value for name, value in self.outputs} | params
        selected = []
        for given in [wrt] if isinstance(wrt, str) else wrt:
            name = self.module.synonyms.get(given, given)
            if (value := named.get(canonical_name(name))) is not None:
                name = _more_telling(name, given)
                selected.append((name, self._inexact(name, value, "differentiate with respect to")))
            elif matches := self._matching(name, params) or self._matching_paths(name, params):
                selected += matches
            elif name == "trainable":
                raise Error("the graph has no trainable variables; name some inputs", self.where)
            else:
                raise Error(f"nothing matches {name!r}{suggestion(name, named)}", self.where)
        if not selected:
            raise Error("wrt is empty: name at least one tensor", self.where)
        return selected

    def _matching(self, pattern: str, params: dict[str, Value]) -> list[tuple[str, Value]]:
        if pattern == "trainable":
            roles = {name: self.parameters[param].role for name, param in params.items()}
            names = [name for name, role in roles.items() if role is Role.TRAINABLE]
        else:
            synonyms, wanted = self.module.synonyms, canonical_name(pattern)
            matched = {name for name in (*params, *synonyms) if fnmatch.fnmatchcase(name, wanted)}
            variables = {p.name for p in self.parameters.values() if p.role is not Role.INPUT}
            matched |= {synonyms[name] for name in matched & synonyms.keys()} & variables
            names = [name for name in params if name in matched]
        return [(name, params[name]) for name in names if dtypes.is_inexact(params[name].dtype)]

    def _matching_paths(self, pattern: str, params: dict[str, Value]) -> list[tuple[str, Value]]:
        """The inputs whose other names match, such as their paths in a dict."""
        paths = {
            name: path
            for path, name in self.module.synonyms.items()
            if fnmatch.fnmatchcase(path, pattern)
        }
        return [
            (_more_telling(name, paths[name]), param)
            for name, param in params.items()
            if name in paths and dtypes.is_inexact(param.dtype)
        ]

    def _inexact(self, name: str, value: Value, action: str) -> Value:
        if not dtypes.is_inexact(value.dtype):
            declared = self.parameters[value].location if value in self.parameters else self.where
            raise Error(
                f"cannot {action} {name!r}: it is {value.type}, not floating point", declared
            )
        return value

    def derivative(
        self, op: str, ys: Sequence[Value], xs: Sequence[Value], seeds: Sequence[Value] = ()
    ) -> Sequence[Value]:
        with self.builder:
            return call(op, *ys, *xs, *seeds, ys=len(ys), xs=len(xs))


def _more_telling(name: str, synonym: str) -> str:
    return synonym if re.fullmatch(r"arg\d+", name) else name


def rematerialized(module: Module) -> Module:
    """The module, with gradients that compute activations again instead of storing them."""
    if not contains(module.main, "grad"):
        message = "--remat changes how a gradient is computed, so it needs --wrt or a grad"
        raise Error(message, Location(module.file))
    return replace(module, main=rematerialize(slice_loops(module.main)))


def grad(
    module: Module, wrt: str | Sequence[str], of: str | None = None, *, remat: bool = False
) -> Module:
    """`(*inputs) -> (*outputs, *gradients)` of the output `of`, by default the first.

    An output that is not a scalar is summed. The gradient for `x` is named `grad_x`. With
    `remat`, the backward pass stores few activations and computes the others again.
    """
    extended = ModuleBuilder(module)
    names, xs = zip(*extended.select(wrt), strict=True)
    ys = [extended.output(of)]
    warn_of_zero_gradients(extended.builder.ops, ys, xs, extended.where)
    extended.add_outputs("grad", names, extended.derivative("grad", ys, xs))
    return extended.finish(remat)


def vjp(module: Module, wrt: str | Sequence[str], *, remat: bool = False) -> Module:
    """`(*inputs, *cotangents) -> (*outputs, *gradients)`: a cotangent for each floating output."""
    extended = ModuleBuilder(module)
    names, xs = zip(*extended.select(wrt), strict=True)
    outputs = extended.inexact_outputs()
    seeds = [extended.add_input(f"cotangent_{canonical_name(name)}", y) for name, y in outputs]
    gradients = extended.derivative("grad", [y for _, y in outputs], xs, seeds)
    extended.add_outputs("grad", names, gradients)
    return extended.finish(remat)


def jvp(module: Module, wrt: str | Sequence[str]) -> Module:
    """`(*inputs, *tangents) -> (*outputs, *output tangents)`: one for each floating output."""
    extended = ModuleBuilder(module)
    selected = extended.select(wrt)
    outputs = extended.inexact_outputs()
    seeds = [extended.add_input(f"tangent_{canonical_name(name)}", x) for name, x in selected]
    tangents = extended.derivative("jvp", [y for _, y in outputs], [x for _, x in selected], seeds)
    extended.add_outputs("tangent", [name for name, _ in outputs], tangents)
    return extended.finish()
