"""Matrix products as a kernel, which reads a transposed operand where it lies."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ....compiler.ir import Value
from ....compiler.types import Ints
from ... import hlo
from ...primitives.kernel import call_kernel
from ...shapes import at_axes
from ..cpu.products import Factor, product_shape

_PACKED_COLUMNS = 16  # A packed operand has a multiple of them, whatever the instruction set.


class _Matrices(NamedTuple):
    """Where a factor's elements are. The strides are in the order of `Layout` in the kernel."""

    buffer: Value
    outer_stride: int
    inner_stride: int
    row_stride: int
    column_stride: int


def strides_of(shape: Ints) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _joint_stride(shape: Ints, strides: Ints) -> int | None:
    """The stride of the axes taken as one, if they can be."""
    steps = [(size, stride) for size, stride in zip(shape, strides, strict=True) if size != 1]
    for (_, outer), (size, inner) in itertools.pairwise(steps):
        if outer != size * inner:
            return None
    return steps[-1][1] if steps else 1


def _matrices(factor: Factor, rows: Ints, columns: Ints) -> _Matrices:
    """Finds the factor behind its transposes, or else lays it out anew."""
    x = buffer = factor.value
    axes: Sequence[int] = range(x.rank)
    while buffer.op is not None and buffer.op.name == "stablehlo.transpose":
        axes, buffer = at_axes(buffer.op.attrs["permutation"], axes), buffer.op.operands[0]
    strides = at_axes(strides_of(buffer.shape), axes)
    groups = factor.batch[:-1], factor.batch[-1:], rows, columns
    found = [_joint_stride(at_axes(x.shape, group), at_axes(strides, group)) for group in groups]
    joint = [stride for stride in found if stride is not None]
    if len(joint) == len(groups) and 1 in joint[2:]:
        return _Matrices(buffer, *joint)
    ordered = hlo.transpose(x, [*factor.batch, *rows, *columns])
    return _Matrices(ordered, *strides_of([factor.size(group) for group in groups]))


def product(x: Factor, y: Factor) -> Value:
    left, right = _matrices(x, x.free, x.summed), _matrices(y, y.summed, y.free)
    depth, columns = x.size(x.summed), y.size(y.free)
    buffer, is_packed = right.buffer, y.is_invariant and not y.batch
    if is_packed:  # It is then hoisted, so a loop packs its weight once.
        size = depth * -(-columns // _PACKED_COLUMNS) * _PACKED_COLUMNS
        settings = [depth, columns, right.row_stride, right.column_stride]
        (buffer,) = call_kernel("pack_right", [buffer], settings, [size])
    sizes = [x.size(x.batch), x.size(x.free), depth, columns, x.size(x.batch[-1:])]
    settings, shape = [*sizes, *left[1:], *right[1:], is_packed], product_shape(x, y)
    return call_kernel("product", [left.buffer, buffer], settings, shape, addend_size=columns)[0]
