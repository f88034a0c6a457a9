"""Walks a jaxpr. Its control flow becomes gradc's, and every other equation is a step."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend import source_info_util
from jax.extend.core import JaxprEqn, Literal

from ...compiler import dtypes
from ...compiler.errors import Error, Location, UnsupportedError, located
from ...compiler.ir import Value
from ...lowering import hlo, ops
from ...lowering.builder import constant, current, trace
from ...lowering.folding import known
from ...lowering.legalizations.custom_rules import with_rule
from ...lowering.primitives import control
from ...passes.loops.trip_counts import analyse
from ...passes.remat_regions import call_in_remat
from .staging import Sizes, contents
from .steps import Step, arguments_of, rule_of, step_of

# The primitives whose StableHLO has the derivative that JAX gives them, at ties and for indices out
# of range too. Every other one keeps JAX's own rule.
_DIFFERENTIATED_AS_LOWERED = frozenset(
    """
    add add_any broadcast_in_dim ceil complex concatenate conj conv_general_dilated
    convert_element_type copy cos cumsum device_put div dot_general dynamic_slice
    dynamic_update_slice erf exp expm1 fft floor imag integer_pow log log1p mul name neg pad real
    reduce_max reduce_min reduce_sum reduce_window reduce_window_max reduce_window_min
    reduce_window_sum reshape rev round rsqrt scatter-add scatter-mul select_n sharding_constraint
    sin slice split sqrt square squeeze stack sub tan tanh tile transpose unstack
    """.split()  # noqa: SIM905
)
_PLACE = re.compile(r"(.+?):(\d+)(?::(\d+))? \(")


def inline_jaxpr(
    jaxpr: Any, operands: Sequence[Value], sizes: Sizes, constants: Sequence[Value] | None = None
) -> Sequence[Value]:
    """Appends a closed jaxpr's ops. `constants` may stand for the arrays that it closes over."""
    if not _are_arrays(jaxpr.jaxpr.constvars):
        raise UnsupportedError("the JAX function uses a mutable reference that it did not make")
    return _Reader(sizes).read(jaxpr, operands, constants)


def _inline_rule(jaxpr: Any, operands: Sequence[Value], sizes: Sizes) -> Sequence[Value]:
    return _Reader(sizes, is_rule=True).read(jaxpr, operands)


@dataclass(frozen=True)
class _Reader:
    sizes: Sizes
    # A derivative keeps the place of its forward op, and comes too late for remat regions.
    is_rule: bool = False

    def read(
        self, closed: Any, operands: Sequence[Value], constants: Sequence[Value] | None = None
    ) -> Sequence[Value]:
        jaxpr = getattr(closed, "jaxpr", closed)  # A checkpoint's has no constants, and is bare.
        if constants is None:
            pairs = zip(getattr(closed, "consts", ()), jaxpr.constvars, strict=True)
            constants = [constant(contents(array, var.aval)) for array, var in pairs]
        variables, given = [*jaxpr.constvars, *jaxpr.invars], [*constants, *operands]
        if not all(_are_arrays(equation.outvars) for equation in jaxpr.eqns):
            return self._with_jax_rule(_whole(jaxpr), given)
        values = dict(zip(variables, given, strict=True))

        def value_of(atom: Any) -> Value:
            is_literal = isinstance(atom, Literal)
            return constant(contents(atom.val, atom.aval)) if is_literal else values[atom]

        builder = current()
        outer = builder.location
        for equation in _needed_equations(jaxpr):
            builder.location = outer if self.is_rule else _place_of(equation) or outer
            try:
                results = self._equation(equation, [value_of(atom) for atom in equation.invars])
            except Error as error:
                raise located(error, builder.location) from error.__cause__
            values.update(zip(equation.outvars, results, strict=True))
        builder.location = outer
        return [value_of(atom) for atom in jaxpr.outvars]

    def _equation(self, equation: JaxprEqn, operands: Sequence[Value]) -> Sequence[Value]:
        name, params = equation.primitive.name, equation.params
        match name:
            case "jit":
                return self.read(params["jaxpr"], operands)
            case "remat2":
                body = functools.partial(self.read, params["jaxpr"], operands)
                return body() if self.is_rule else call_in_remat(body)
            case "stop_gradient":
                return [ops.StopGradient(operands[0])]
            case "cond":
                return self._cond(params["branches"], operands[0], operands[1:])
            case "scan":
                return self._scan(params, operands)
            case "while":
                return self._while(params, operands)
            case "custom_jvp_call" | "custom_vjp_call":
                results = self.read(params["call_jaxpr"], operands)
                return self._with_jax_rule(step_of(equation), operands, results)
        if name in _DIFFERENTIATED_AS_LOWERED:
            return step_of(equation).inline(operands, self.sizes)
        return self._with_jax_rule(step_of(equation), operands)

    def _with_jax_rule(
        self, step: Step, operands: Sequence[Value], results: Sequence[Value] = ()
    ) -> Sequence[Value]:
        results = results or step.inline(operands, self.sizes)
        if not (_any_inexact(operands) and _any_inexact(results)):
            return results
        rule = rule_of(step, tuple(self.sizes), _inline_rule)
        return with_rule(results, operands, rule, tuple(self.sizes.values()))

    def _cond(
        self, branches: Sequence[Any], index: Value, operands: Sequence[Value]
    ) -> Sequence[Value]:
        # Where the index is a platform's, the other branches may have no lowering here.
        if (chosen := known(index)) is not None:
            return self.read(branches[int(chosen)], operands)
        bodies = [functools.partial(self.read, branch, operands) for branch in branches]
        return control.case(hlo.cast(index, dtypes.I32), bodies)

    def _scan(self, params: dict[str, Any], operands: Sequence[Value]) -> Sequence[Value]:
        if "ft_in" in params:  # As later releases of JAX spell it.
            fixed, carried, _ = map(len, params["ft_in"].unpack())
        else:
            fixed, carried = params["num_consts"], params["num_carry"]
        invariants, rest = operands[:fixed], operands[fixed:]

        def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
            return self.read(params["jaxpr"], [*invariants, *state, *rows])

        length = self._size(params["length"])
        return control.scan(step, length, rest[:carried], rest[carried:], params["reverse"])

    def _size(self, size: Any) -> int:
        if not jax.export.is_symbolic_dim(size):
            return int(size)
        vector = Step("a size", size, (), lambda: [jax.numpy.zeros((size,), bool)])
        return vector.inline([], self.sizes)[0].shape[0]

    def _while(self, params: dict[str, Any], operands: Sequence[Value]) -> Sequence[Value]:
        of_cond, rest = operands[: params["cond_nconsts"]], operands[params["cond_nconsts"] :]
        of_body, initial = rest[: params["body_nconsts"]], rest[params["body_nconsts"] :]
        is_mapped = bool(params["cond_jaxpr"].out_avals[0].shape)

        def holds(state: Sequence[Value]) -> Value:
            return self.read(params["cond_jaxpr"], [*of_cond, *state])[0]

        def cond(*state: Value) -> Sequence[Value]:
            running = holds(state)
            return [hlo.reduce_any(running, range(running.rank)) if is_mapped else running]

        def body(*state: Value) -> Sequence[Value]:
            following = self.read(params["body_jaxpr"], [*of_body, *state])
            return _where_running(holds(state), following, state) if is_mapped else following

        return _loop(cond, body, initial)


def _where_running(running: Value, new: Sequence[Value], old: Sequence[Value]) -> list[Value]:
    """Under `vmap` each row has a condition of its own, and one that has ended keeps its state."""
    masks = [hlo.broadcast_in_dim(running, x.shape, range(running.rank)) for x in old]
    return list(map(hlo.select, masks, new, old))


def _loop(
    cond: Callable[..., Sequence[Value]], body: control.Body, initial: Sequence[Value]
) -> Sequence[Value]:
    """Builds a while loop, or a scan if the number of its iterations is constant."""
    traced = [trace(function, control.types_of(initial)) for function in (cond, body)]
    (test, step), captured = control.share_captures(traced)
    operands = [*initial, *captured]
    count = analyse(test, step, operands, lambda _: None).count
    if count is None:
        return control.while_op(operands, test, step)
    return control.scan_op(operands, step, count, len(initial))


def _any_inexact(values: Sequence[Value]) -> bool:
    return any(dtypes.is_inexact(value.dtype) for value in values)


def _are_arrays(variables: Sequence[Any]) -> bool:
    """Whether none is something like a mutable reference, which only JAX can lower."""
    return all(isinstance(variable.aval, jax.core.ShapedArray) for variable in variables)


def _whole(jaxpr: Any) -> Step:
    """A jaxpr as one step, whose first arguments are its constants."""
    variables = [*jaxpr.constvars, *jaxpr.invars]

    def run(*arrays: Any) -> Sequence[Any]:
        count = len(jaxpr.constvars)
        return list(jax.core.eval_jaxpr(jaxpr, arrays[:count], *arrays[count:]))

    return Step("a function with references", jaxpr, arguments_of(variables), run)


def _needed_equations(jaxpr: Any) -> list[JaxprEqn]:
    """Those that the results depend on. A module is pure, so one that only prints is dropped."""
    live = {atom for atom in jaxpr.outvars if not isinstance(atom, Literal)}
    needed = []
    for equation in reversed(jaxpr.eqns):
        if not live.isdisjoint(equation.outvars):
            needed.append(equation)
            live.update(atom for atom in equation.invars if not isinstance(atom, Literal))
    return needed[::-1]


def _place_of(equation: JaxprEqn) -> Location | None:
    match = _PLACE.match(source_info_util.summarize(equation.source_info))
    return match and Location(match[1], int(match[2]), int(match[3] or 0) + 1)
