"""Chooses among the forms of a layer: the first, or at -O2 the one that a judge finds fastest."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from ...compiler.ir import Function, Value
from ..builder import Builder
from ..primitives.control import types_of

Judge: TypeAlias = Callable[[Sequence[Function]], int]  # Gives the index of the fastest.

_JUDGE: ContextVar[Judge | None] = ContextVar("judge", default=None)


@contextmanager
def judged_by(judge: Judge | None) -> Iterator[None]:
    token = _JUDGE.set(judge)
    try:
        yield
    finally:
        _JUDGE.reset(token)


def fastest(forms: Sequence[Callable[..., Value]], *operands: Value) -> Value:
    """Builds one of the forms, which all compute the same from the operands."""
    judge = _JUDGE.get()
    if judge is None or len(forms) == 1:
        return forms[0](*operands)
    with judged_by(None):
        best = judge([_alone(form, operands) for form in forms])
    return forms[best](*operands)


def _alone(form: Callable[..., Value], operands: Sequence[Value]) -> Function:
    with Builder() as builder:
        return builder.finish([form(*map(builder.parameter, types_of(operands)))])
