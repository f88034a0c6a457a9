"""Loops and branches for Python code. In a trace they are ops, and on arrays they are Python's.

Wherever these take or give values, one value may stand for a sequence of one.
"""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ml_dtypes

from ...compiler import dtypes
from ...compiler.errors import DTypeMismatchError, Error, UnsupportedError, note
from ...compiler.ir import ACTIVE_MAKER, Value, outermost_maker
from ...compiler.literals import default_dtype
from ...lowering import ops
from ...lowering.builder import Builder
from ...lowering.primitives import control, fixed_points
from .builders import constant
from .hosts import Host
from .tracing import Tracer

_MOST_DRAWS = 2**32  # That one call of a function makes.


def values_of(given: Any, like: Sequence[Value] = ()) -> list[Value]:
    """The members of a sequence, or the one value. Literals take the dtypes of `like`."""
    if given is None:
        return []
    members = given if isinstance(given, list | tuple) else [given]
    hints = [hint.dtype for hint in like] if len(like) == len(members) else [None] * len(members)
    pairs = zip(members, hints, strict=True)
    return [
        member if isinstance(member, Value) else constant(member, dtype) for member, dtype in pairs
    ]


def shaped_like(given: Any, values: Sequence[Value]) -> Any:
    if given is None:
        return None
    return tuple(values) if isinstance(given, list | tuple) else values[0]


def _is_building() -> bool:
    return isinstance(ACTIVE_MAKER.get(None), Builder)


class _Draws:
    """Carries a trace's count of random draws as the last value, so each iteration draws anew."""

    def __init__(self) -> None:
        host = outermost_maker()
        self._tracer = host if isinstance(host, Tracer) else None

    def attach(self, values: Sequence[Value]) -> list[Value]:
        return [*values, self._tracer.draws] if self._tracer else list(values)

    def detach(self, values: Sequence[Value]) -> Sequence[Value]:
        if self._tracer is None:
            return values
        self._tracer.draws = values[-1]
        return values[:-1]


def _scalar(what: str, given: Any, dtype: dtypes.DType) -> Value:
    value = given if isinstance(given, Value) else constant(given, dtype)
    if value.type != (dtype, ()):
        raise Error(f"{what} must be {dtypes.name_of(dtype)}[], not {value.type}")
    return value


def _next_state(returned: Any, state: Sequence[Value]) -> list[Value]:
    following = values_of(returned, state)
    if control.types_of(following) != control.types_of(state):
        before, after = (", ".join(str(v.type) for v in values) for values in (state, following))
        pairs = zip(state, following, strict=False)
        changed = [old.dtype for old, new in pairs if old.dtype != new.dtype]
        message = f"a loop's state must keep its types, but ({before}) becomes ({after})"
        raise DTypeMismatchError(message, *changed)
    return following


@contextlib.contextmanager
def _naming_literals(initial: Any) -> Iterator[None]:
    """Adds a note to a clash of dtypes, for each literal of the state that has one of them."""
    try:
        yield
    except DTypeMismatchError as error:
        for literal in initial if isinstance(initial, list | tuple) else [initial]:
            if not hasattr(literal, "dtype") and (dtype := default_dtype(literal)) in error.dtypes:
                cause = f"the literal {literal!r:.40} starts the state as {dtypes.name_of(dtype)}"
                advice = f"for another dtype, write ops.constant({literal!r:.40}, dtype)"
                error.diagnostics += (note(f"{cause}; {advice}"),)
        raise


def while_loop(cond: Callable[..., Any], body: Callable[..., Any], initial: Any) -> Any:
    """`while cond(*state): state = body(*state)`. It needs no bound to be differentiated."""
    state: Sequence[Value] = values_of(initial)
    draws = _Draws()

    def holds(*values: Value) -> Value:
        result = cond(*draws.detach(values))
        if draws.attach(values[: len(state)]) != list(values):
            raise UnsupportedError("a loop's condition cannot draw random numbers; the body can")
        return _scalar("a loop's condition", result, dtypes.BOOL)

    def step(*values: Value) -> Sequence[Value]:
        following = _next_state(body(*draws.detach(values)), state)
        return draws.attach(following)

    with _naming_literals(initial):
        if _is_building():
            state = draws.detach(control.while_loop(holds, step, draws.attach(state)))
        else:
            while holds(*state):
                state = step(*state)
    return shaped_like(initial, state)


def fixed_point(
    function: Callable[..., Any],
    initial: Any,
    *,
    tolerance: float | None = None,
    max_iterations: int = 10_000,
) -> Any:
    """`state = function(*state)` until no element moves by more than the tolerance; or else NaN.

    The tolerance is relative to the largest element, or absolute if that is below 1. By default it
    is three quarters of the dtype's digits. The derivatives are the solution's, not the
    iteration's, so they need no memory for it and `initial` gets none.
    """
    state = values_of(initial)
    if not (
        isinstance(tolerance, numbers.Real | None) and isinstance(max_iterations, numbers.Integral)
    ):
        raise Error("fixed_point needs a number for tolerance, and a whole one for max_iterations")
    if tolerance is None:
        roundings = [
            float(ml_dtypes.finfo(x.dtype).eps) for x in state if dtypes.is_inexact(x.dtype)
        ]
        tolerance = max(roundings, default=0) ** 0.75
    draws = _Draws()
    before = draws.attach([])

    def step(*values: Value) -> Sequence[Value]:
        return _next_state(function(*values), state)

    def build() -> Sequence[Value]:
        solution = fixed_points.fixed_point(step, state, float(tolerance), int(max_iterations))
        if draws.attach([]) != before:  # Every iteration made the same draws. Go on past them.
            draws.detach([count + _MOST_DRAWS for count in before])
        return solution

    with _naming_literals(initial):
        host = outermost_maker()
        return shaped_like(initial, host.together(build) if isinstance(host, Host) else build())


def case(index: Any, branches: Sequence[Callable[[], Any]]) -> Any:
    """`branches[index]()`. An index that is out of range takes the last branch."""
    chosen = _scalar("a branch's index", index, dtypes.I32)
    if not branches:
        raise Error("case needs at least one branch")
    if not _is_building():
        position = int(chosen)  # type: ignore[call-overload]
        returned = branches[position if 0 <= position < len(branches) else -1]()
        return shaped_like(returned, values_of(returned))
    draws = _Draws()
    before, returned = draws.attach([]), []

    def traced(branch: Callable[[], Any]) -> control.Body:
        def body() -> Sequence[Value]:
            draws.detach(before)
            returned.append(branch())
            return draws.attach(values_of(returned[-1]))

        return body

    results = draws.detach(control.case(chosen, [traced(branch) for branch in branches]))
    return shaped_like(returned[0], results)


def cond(condition: Any, on_true: Callable[[], Any], on_false: Callable[[], Any]) -> Any:
    """`on_true() if condition else on_false()`."""
    holds = _scalar("a branch's condition", condition, dtypes.BOOL)
    return case(ops.Cast(holds, DstT=dtypes.I32), [on_false, on_true])


def scan(step: Callable[[Any, Any], tuple[Any, Any]], initial: Any, xs: Any) -> tuple[Any, Any]:
    """`state, y = step(state, x)` for each row `x` of `xs`. Gives the last state and the `y`s."""
    state: Sequence[Value] = values_of(initial)
    scanned, draws, emitted = values_of(xs), _Draws(), []
    lengths = {stack.shape[:1] for stack in scanned}
    if len(lengths) != 1 or () in lengths:
        raise Error("scan needs values to scan over, all with the same first size")

    def iteration(carried: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        with _naming_literals(initial):
            following, ys = step(shaped_like(initial, draws.detach(carried)), shaped_like(xs, rows))
            following = _next_state(following, state)
        emitted.append(ys)
        return [*draws.attach(following), *values_of(ys)]

    if _is_building():
        start = draws.attach(state)
        results = control.scan(iteration, scanned[0].shape[0], start, scanned)
        state, stacks = draws.detach(results[: len(start)]), results[len(start) :]
    else:
        if not scanned[0].shape[0]:
            raise Error("scan on arrays needs at least one row, to learn its results' types")
        for rows in zip(*scanned, strict=True):
            state = iteration(state, rows)[: len(state)]
        stacks = [ops.Pack(rows) for rows in zip(*map(values_of, emitted), strict=True)]
    return shaped_like(initial, state), shaped_like(emitted[0], stacks)
