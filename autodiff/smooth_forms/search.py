"""Finds every smooth form among some ops, and puts the forms in the way of their derivative."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...compiler.errors import NOWHERE
from ...compiler.ir import Op, Value
from ...lowering.builder import current
from ..derivatives import active_values
from . import log_sums, magnitudes, matrix_functions
from .region import Region, SmoothForm

_KINDS = (log_sums, magnitudes, matrix_functions)


def find_forms(ops: Sequence[Op], wrt: Collection[Value]) -> dict[Op, SmoothForm]:
    """Returns the form of each op that has one. None goes around a value of `wrt`."""
    names = {op.name for op in ops}
    kinds = [kind for kind in _KINDS if not names.isdisjoint(kind.STARTS)]
    if not kinds:
        return {}
    region = Region(ops, active_values(ops, wrt), set(wrt))
    forms = (form for kind in kinds for form in kind.find_forms(region))
    return {form.op: form for form in forms if form.op.result in region.active}


def with_smooth_forms(ops: Sequence[Op], wrt: Collection[Value]) -> Sequence[Op]:
    """Returns the ops to differentiate in place of these, which are built already.

    It builds each form. The op that the form stands for becomes an Identity of it, which is in no
    graph but has that op's result.
    """
    forms = find_forms(ops, wrt)
    if not forms:
        return ops
    builder = current()
    outer_location = builder.location
    smooth: list[Op] = []
    for op in ops:
        if op not in forms:
            smooth.append(op)
            continue
        builder.location = outer_location if op.location is NOWHERE else op.location
        start = len(builder.ops)
        link = Op("Identity", (forms[op].build(),), {}, op.location, None)
        link.results = op.results
        smooth += [*builder.ops[start:], link]
    builder.location = outer_location
    return smooth
