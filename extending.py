"""What a program or a plug-in can add to gradc: ops, gradients and passes."""

from __future__ import annotations

import functools
import inspect
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from .autodiff.derivatives import FORWARD_RULES, RULES, Derivative, Kind, Seeds
from .autodiff.forward_mode import transpose_rule
from .autodiff.linearity import is_linear
from .autodiff.reverse_mode import or_zeros
from .compiler import dtypes
from .compiler.crashes import PLUGIN_FILES
from .compiler.errors import Error, UnsupportedError, counted, suggestion
from .compiler.ir import Function, Op, Value, needed_ops, outermost_maker
from .compiler.module import anonymous_module
from .compiler.op_names import REMAT
from .compiler.plugin_names import IR_NAMES, PLUGIN_OPS, give_way, ir_name, written_name
from .frontends.importer import supported_ops
from .frontends.python.control_flow import shaped_like, values_of
from .frontends.python.hosts import Host
from .lowering import traits
from .lowering.builder import current, trace
from .lowering.legalizations.custom_gradients import with_gradient
from .lowering.primitives.control import types_of
from .lowering.registry import LEGALIZATIONS, legalizes
from .passes.legalize import legalize
from .passes.pipeline import (
    PLUGIN_PASSES,
    Options,
    Pass,
    Stage,
    run_pipeline,
)
from .passes.rewriting import contains, replace_ops, stand_in

Rule: TypeAlias = Callable[..., Any]
_PASS_BEFORE = {"graph": (), "grad": ("differentiate",), "hlo": ("legalize",)}  # By stage.


@functools.cache
def reserved_names() -> frozenset[str]:
    """The ops and passes of release 0.1.0. Any other name is free, so this never grows."""
    text = (Path(__file__).parent / "compiler" / "reserved_names.json").read_text(encoding="utf-8")
    return frozenset(json.loads(text))


def register_op(name: str, legalization: Callable[..., Any], rule: Rule | None = None) -> None:
    """Adds an op, for the text language, TensorFlow's files and `gradc.ops`.

    `legalization` takes the operands by position and the attributes as keyword-only parameters,
    and computes with `gradc.ops`. `gradc.from_jax` makes one from a JAX function. Without a
    `rule`, as for `register_gradient`, the op's derivative is that of its legalization.

    If gradc has gained an op of this name since 0.1.0, the name means the plug-in's op to users.
    """
    if not (isinstance(name, str) and re.fullmatch(r"[A-Z]\w*", name)):
        raise Error(f"an op's name is a word that starts with a capital, unlike {name!r:.60}")
    if name in reserved_names() or name in PLUGIN_OPS:
        raise Error(f"there is already an op named {name}; register_gradient changes its gradient")
    _accept_function(f"the legalization of {name}", legalization)

    @functools.wraps(legalization)
    def checked(*operands: Any, **attrs: Any) -> Sequence[Value]:
        if not (results := values_of(legalization(*operands, **attrs))):
            raise Error("gets no results from its legalization")
        return finished_expansion(results)

    if rule is not None:
        _accept_function(f"the rule of {name}", rule)
    if name in supported_ops():
        give_way(name)
    PLUGIN_OPS.add(name)
    legalizes(ir_name(name), derivative=traits.EXPANDS)(checked)
    if rule is not None:
        register_gradient(name, rule)


def finished_expansion(results: Sequence[Value]) -> Sequence[Value]:
    """A legalization's results, with no scan, remat or derivative: no pass looks inside an op."""
    builder = current()
    function = Function(tuple(builder.params), needed_ops(builder.ops, results), tuple(results))
    if contains(function, "gradc.fixed_point"):
        raise Error("cannot hold a fixed point, which would lose its derivative; use a function")
    unfinished = (REMAT, *traits.STRUCTURED_LOOP, *traits.HOLDS_SCAN, *traits.DERIVATIVE_REQUEST)
    if not contains(function, *unfinished):
        return results
    lowered = run_pipeline(anonymous_module(function), Options(plugins=False), Stage.LOOPS_LOWERED)
    return builder.inline(lowered.main, builder.params)


def register_gradient(name: str, rule: Rule) -> None:
    """Replaces an op's gradient by `rule(op, *cotangents)`, for all that is compiled from now on.

    The rule reads `op.operands`, `op.results` and `op.attrs`. It returns a cotangent for each
    operand; None, or leaving out the last ones, means zero.
    """
    known = {*map(written_name, supported_ops() & LEGALIZATIONS.keys()), *PLUGIN_OPS}
    if name not in known:
        raise Error(f"there is no op named {name} that has a gradient{suggestion(name, known)}")
    _accept_function(f"the rule of {name}", rule)

    def reverse(op: Op, dys: Seeds, wanted: Sequence[bool] = ()) -> list[Value | None]:
        returned = rule(_renamed_op(op, written_name), *map(or_zeros, dys, op.results))
        return _cotangents(f"the rule of {name}", returned, op.operands)

    def forward(op: Op, tangents: Seeds) -> Seeds:
        def backward(*dys: Value) -> list[Value]:
            return [dx for dx in reverse(op, dys) if dx is not None]

        if not is_linear(trace(backward, types_of(op.results)).function, len(op.results)):
            cause = "its rule is not linear in the cotangent"
            raise UnsupportedError(f"{name} has no forward mode: {cause}")
        return transpose_rule(op, tangents, [dtypes.is_inexact(y.dtype) for y in op.results])

    traits.CUSTOM_RULE.add(ir_name(name))
    RULES[ir_name(name)] = Derivative(Kind.RULE, reverse, is_custom=True)
    FORWARD_RULES[ir_name(name)] = forward


def _cotangents(giver: str, returned: Any, xs: Sequence[Value]) -> list[Value | None]:
    given = list(returned) if isinstance(returned, list | tuple) else [returned]
    if len(given) > len(xs):
        raise Error(f"{giver} gave {len(given)} cotangents for {counted(len(xs), 'operand')}")
    for x, dx in zip(xs, given, strict=False):
        if dx is not None and not (isinstance(dx, Value) and dx.type == x.type):
            found = dx.type if isinstance(dx, Value) else f"{dx!r:.40}"
            raise Error(f"{giver} gave {found} as the cotangent of an operand of type {x.type}")
    return given + [None] * (len(xs) - len(given))


def custom_gradient(function: Callable[..., tuple[Any, Rule]]) -> Callable[..., Any]:
    """Decorates a function that returns its results and `backward(*cotangents)`.

    `backward` returns a cotangent for each positional argument, and may read any value. Nothing
    else that the function reads gets a gradient through it.
    """

    _accept_function("what custom_gradient decorates", function)

    @functools.wraps(function)
    def with_custom_gradient(*arguments: Any, **settings: Any) -> Any:
        host = outermost_maker()
        xs = values_of(arguments) if host else arguments
        match function(*xs, **settings):
            case (returned, backward) if callable(backward):
                pass
            case _:
                raise Error(f"{function.__name__} must return its results and a backward function")
        if host is None:  # Nothing is recording.
            return returned

        def gradients(*dys: Value) -> Sequence[Value]:
            dxs = _cotangents(f"the gradient of {function.__name__}", backward(*dys), xs)
            return list(map(or_zeros, dxs, xs))

        build = functools.partial(with_gradient, values_of(returned), xs, gradients)
        return shaped_like(returned, host.together(build) if isinstance(host, Host) else build())

    return with_custom_gradient


def register_pass(name: str, run: Callable[[Function], Function], stage: str = "graph") -> None:
    """Adds a pass to the pipeline, and the flag `--name` to `gradc-opt`.

    The stage says what it sees: "graph" before differentiation, "grad" after it, or "hlo",
    StableHLO's primitives. `gradc.rewrite` makes a function from another, op by op.
    """
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9-]*", name)):
        raise Error(f"a pass's name has small letters, digits and hyphens, unlike {name!r:.60}")
    if name in PLUGIN_PASSES or name in reserved_names():
        raise Error(f"there is already a pass named {name}")
    if stage not in _PASS_BEFORE:
        raise Error(f"unknown stage {stage!r}; the stages are {', '.join(_PASS_BEFORE)}")
    _accept_function(f"pass {name}", run)

    def checked(function: Function) -> Function:
        changed = run(_renamed(function, written_name))
        if not isinstance(changed, Function):
            raise Error(f"pass {name} must return a function, not {changed!r:.60}")
        changed = _renamed(changed, ir_name)
        # At that stage a pass may build with TensorFlow's ops all the same.
        return legalize(changed) if stage == "hlo" else changed

    summary = (run.__doc__ or "added by a plug-in").strip().splitlines()[0]
    PLUGIN_PASSES[name] = Pass(name, checked, summary, _PASS_BEFORE[stage], is_plugin=True)


def _renamed(function: Function, translate: Callable[[str], str]) -> Function:
    """The function with its ops' names translated between the user's and the IR's."""
    if not IR_NAMES:
        return function
    return replace_ops(function, lambda nested: [_renamed_op(op, translate) for op in nested.ops])


def _renamed_op(op: Op, translate: Callable[[str], str]) -> Op:
    renamed = stand_in(op, op.operands, op.attrs, op.results)
    renamed.name = translate(op.name)
    return renamed


def _accept_function(what: str, given: object) -> None:
    if not callable(given):
        raise Error(f"{what} must be a function, not {given!r:.60}")
    if code := getattr(inspect.unwrap(given), "__code__", None):
        PLUGIN_FILES.add(code.co_filename)
