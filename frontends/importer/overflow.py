"""A list that was scattered into at run-time indices that have no bound.

TensorFlow lengthens the list to hold them, and no buffer of fixed capacity can. So the scatters
are kept beside the buffer, and a read past its end looks through them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...compiler import dtypes
from ...compiler.ir import Value
from ...compiler.sizes import surely_at_most
from ...lowering import hlo, ops
from .compile_time import CompileTimeValue
from .lists import IGNORE_BAD_INDICES, TensorList, length_to_hold


@dataclass(frozen=True, eq=False)
class OverflowList(CompileTimeValue):
    within: TensorList  # The list without the elements past its capacity, at its former length.
    size: Value
    report_settling: Callable[[], None]
    scatters: tuple[tuple[Value, Value], ...] = ()  # The indices and the items of each.

    description = TensorList.description

    def scatter(self, indices: Value, items: Value) -> OverflowList:
        within = self.within.scatter_within(indices, items)
        size = ops.Maximum(self.size, length_to_hold(indices))
        return replace(self, within=within, size=size, scatters=(*self.scatters, (indices, items)))

    def rows(self, count: int) -> Value:
        rows = self.within.rows(count)
        if not surely_at_most(count, self.within.capacity):
            for indices, items in self.scatters:
                points = hlo.expand_dims(indices, 1)
                rows = ops.TensorScatterUpdate(rows, points, items, **IGNORE_BAD_INDICES)
        return rows

    def gather(self, wanted: Value) -> Value:
        flat = hlo.reshape(wanted, (wanted.size, 1))
        rows = ops.GatherNd(self.within.rows(), flat, **IGNORE_BAD_INDICES)
        for indices, items in self.scatters:
            matches = ops.Equal(flat, hlo.cast(indices, flat.dtype))
            last = ops.Max(hlo.select(matches, hlo.iota(dtypes.I32, matches.shape, 1), -1), [1])
            found = ops.GatherNd(items, hlo.expand_dims(last, 1), **IGNORE_BAD_INDICES)
            rows = ops.Select(last >= 0, found, rows)
        return hlo.reshape(rows, wanted.shape + rows.shape[1:])

    def settled(self) -> TensorList:
        """Returns the list at its former length, with NaN for every float if it did grow."""
        self.report_settling()
        if not dtypes.is_inexact(self.within.dtype):
            return self.within
        rows = ops.SelectV2(self.size > self.within.size, math.nan, self.within.rows())
        return replace(self.within, buffer=rows)
