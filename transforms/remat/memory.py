"""Estimates of the memory that values take."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ...compiler.ir import Value

_TYPICAL_SIZE = 32  # For an axis whose size is not known yet.


def bytes_of(values: Iterable[Value]) -> int:
    total = 0
    for value in values:
        sizes = [size if isinstance(size, int) else _TYPICAL_SIZE for size in value.shape]
        total += math.prod(sizes) * value.dtype.itemsize
    return total
