"""Turns a NumPy-style subscript into the operands and masks of StridedSlice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def encode_subscript(items: Sequence[Any]) -> tuple[list[list[Any]], dict[str, int]]:
    """Returns [begin, end, strides] and the masks, for slices, indices, None and Ellipsis."""
    masks = dict.fromkeys(_MASKS, 0)
    begin, end, strides = [], [], []
    for position, item in enumerate(items):
        bit = 1 << position
        start: Any = 0
        stop: Any = 0
        step: Any = 1
        if item is Ellipsis:
            masks["ellipsis_mask"] |= bit
        elif item is None:
            masks["new_axis_mask"] |= bit
        elif isinstance(item, slice):
            if item.start is None:
                masks["begin_mask"] |= bit
            else:
                start = item.start
            if item.stop is None:
                masks["end_mask"] |= bit
            else:
                stop = item.stop
            if item.step is not None:
                step = item.step
        else:
            masks["shrink_axis_mask"] |= bit
            start = item
            # A shrunk axis ignores its end, but TensorFlow's shape inference reads it.
            stop = item + 1 if isinstance(item, int) else 0
        begin.append(start)
        end.append(stop)
        strides.append(step)
    return [begin, end, strides], masks
