"""How many snapshots the reverse of a while loop keeps: as many as a memory budget allows."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ...autodiff.checkpointing import Loop, Run, reverse_loop, run_with_snapshots
from ...compiler.errors import Error
from ...compiler.ir import Op, Value
from ...compiler.sizes import is_symbolic
from .trip_counts import analyse

_BUDGET_VARIABLE = "GRADC_SNAPSHOT_MB"
# Every slot is filled on every call, however short the loop turns out. So the default is modest.
_DEFAULT_BYTES = 2**20
_DEFAULT_SLOTS = range(16, 4096 + 1)
_POSSIBLE_SLOTS = range(2, 65_536 + 1)  # With the most, two runs reverse the longest loop.


def loop_of(op: Op, operands: Sequence[Value]) -> Loop:
    """Returns the loop that a `while` runs, or that a `loop_vjp` reverses."""
    return Loop(op.attrs["cond"], op.attrs["body"], operands[: len(op.attrs["body"].params)])


def _slots_in_budget(loop: Loop, rows: int = 1) -> int:
    budget, allowed = _DEFAULT_BYTES, _DEFAULT_SLOTS
    if megabytes := os.environ.get(_BUDGET_VARIABLE):
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", megabytes):
            raise Error(f"{_BUDGET_VARIABLE} is a number of megabytes, not {megabytes!r}")
        budget, allowed = int(float(megabytes) * 2**20), _POSSIBLE_SLOTS
    size = rows * sum(value.size * value.dtype.itemsize for value in loop.initial)
    if is_symbolic(size):
        return _DEFAULT_SLOTS[0]
    return min(max(budget // max(size, 1), allowed[0]), allowed[-1])


def has_small_state(loop: Loop) -> bool:
    """Whether its snapshots may stay in memory from the forward pass to the backward pass."""
    return _slots_in_budget(loop) > _DEFAULT_SLOTS[0]


def _most_iterations(loop: Loop) -> int | None:
    most = analyse(loop.cond, loop.body, loop.operands, lambda _: None).most
    return None if is_symbolic(most) else most


def run_forward(loop: Loop, rows: int = 1) -> Run:
    """Builds the loop with its snapshots. `rows` copies of it are to share the budget."""
    slots, most = _slots_in_budget(loop, rows), _most_iterations(loop)
    return run_with_snapshots(loop, slots if most is None else max(min(slots, most), 1))


def run_backward(loop_vjp: Op, operands: Sequence[Value], run: Run) -> Sequence[Value]:
    """Builds the results of a `loop_vjp` on these operands, from its loop's run."""
    loop = loop_of(loop_vjp, operands)
    seeds = dict(zip(loop_vjp.attrs["seeded"], operands[len(loop.operands) :], strict=True))
    most = _most_iterations(loop)
    always_fits = most is not None and most <= run.slots
    return reverse_loop(loop, run, seeds, loop_vjp.attrs["wanted"], always_fits)
