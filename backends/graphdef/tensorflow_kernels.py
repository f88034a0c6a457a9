"""Rewrites the uses of TensorFlow's ops that its CPU kernels refuse.

Those kernels want channels last, have no gradient for a dilated or grouped convolution, and raise
on an index that is out of range.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...compiler.ir import Attrs, Function, Op, Value, call
from ...compiler.signatures import find_signature
from ...lowering import hlo, ops
from ...lowering.builder import current
from ...lowering.folding import known, static_ints
from ...lowering.shapes import at_axes, inverse_permutation, with_size
from ...passes.rewriting import rewrite

_CHANNELS_LAST = {"NCHW": "NHWC", "NCDHW": "NDHWC"}
_IMAGE_OPS = re.compile(r"(Conv\dD|Depthwise|MaxPool|AvgPool|FusedBatchNorm|.*ToSpace|SpaceTo).*")
_CONVOLUTIONS = re.compile(r"(Conv2D|DepthwiseConv2dNative)(BackpropInput|BackpropFilter)?")
# Operands and attributes that have one entry, or one pair of entries, for each axis of an image.
_PER_AXIS = (
    "input_sizes",
    "orig_input_shape",
    "ksize",
    "strides",
    "dilations",
    "explicit_paddings",
)


def for_cpu_kernels(function: Function) -> Function:
    return rewrite(function, _visit)


def _visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.attrs.get("data_format") in _CHANNELS_LAST and _IMAGE_OPS.fullmatch(op.name):
        return _with_channels_last(op, operands)
    if _CONVOLUTIONS.fullmatch(op.name):
        return _undilated(op.name, operands, op.attrs)
    if op.name == "GatherV2" and op.location.gradient_of.startswith("UnsortedSegment"):
        return _gather_of_kept_rows(*operands)
    return None


def _with_channels_last(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
    rank = len(op.attrs["data_format"])
    order = (0, *range(2, rank), 1)

    def reordered(entries: Sequence[int]) -> list[int]:
        width = len(entries) // rank  # An input's size may give the spatial axes alone.
        moved = [entries[axis * width + index] for axis in order for index in range(width)]
        return moved or list(entries)

    def converted(name: str, operand: Value) -> Value:
        if name in _PER_AXIS:
            return hlo.sizes(reordered(static_ints(operand)), operand.dtype)
        return (
            ops.Transpose(operand, order) if operand.rank == rank and name != "filter" else operand
        )

    signature = find_signature(op.name)
    assert signature is not None
    pairs = zip(signature.operands, operands, strict=True)
    operands = [converted(argument.name, operand) for argument, operand in pairs]
    attrs = {
        key: reordered(value) if key in _PER_AXIS else value for key, value in op.attrs.items()
    }
    attrs["data_format"] = _CHANNELS_LAST[op.attrs["data_format"]]
    if _CONVOLUTIONS.fullmatch(op.name):
        image, *others = _undilated(op.name, operands, attrs)
    else:
        image, *others = call(op.name, *operands, **attrs)
    is_filter = "BackpropFilter" in op.name
    return [image if is_filter else ops.Transpose(image, inverse_permutation(order)), *others]


def _undilated(name: str, operands: Sequence[Value], attrs: Attrs) -> Sequence[Value]:
    """A dilated filter is a larger one with zeros between its taps."""
    steps = [*at_axes(attrs["dilations"], (1, 2)), 1, 1]
    if max(steps) == 1 or name == "Conv2D":
        return _ungrouped(name, operands, attrs)
    first, filter, *rest = operands
    attrs = {**attrs, "dilations": (1, 1, 1, 1)}
    if not name.endswith("BackpropFilter"):
        dilated = hlo.pad(filter, [0] * 4, [0] * 4, [step - 1 for step in steps])
        return _ungrouped(name, [first, dilated, *rest], attrs)
    sizes = [(size - 1) * step + 1 for size, step in zip(static_ints(filter), steps, strict=True)]
    (dilated,) = _ungrouped(name, [first, hlo.sizes(sizes), *rest], attrs)
    return [dilated[:: steps[0], :: steps[1]]]


def _ungrouped(name: str, operands: Sequence[Value], attrs: Attrs) -> Sequence[Value]:
    if not name.startswith("Conv2DBackprop"):
        return call(name, *operands, **attrs)
    image, filter, dy = operands
    is_for_input = name == "Conv2DBackpropInput"
    image_shape = static_ints(image) if is_for_input else image.shape
    filter_shape = filter.shape if is_for_input else static_ints(filter)
    groups = image_shape[3] // max(filter_shape[2], 1) if len(image_shape) == 4 else 1
    if groups <= 1:
        return call(name, *operands, **attrs)

    def parts(value: Value, shape: Sequence[int], is_sizes: bool) -> Sequence[Value]:
        if is_sizes:
            return [hlo.sizes(with_size(shape, 3, shape[3] // groups))] * groups
        return ops.Split(3, value, num_split=groups)

    images, filters = (
        parts(image, image_shape, is_for_input),
        parts(filter, filter_shape, not is_for_input),
    )
    each_group = zip(images, filters, parts(dy, dy.shape, False), strict=True)
    return [ops.ConcatV2([call(name, *group, **attrs)[0] for group in each_group], 3)]


def _gather_of_kept_rows(rows: Value, ids: Value, axis: Value) -> Sequence[Value] | None:
    """A segment op drops the rows whose ids are negative, so their gradient is a row of zeros."""
    if known(ids) is not None:
        return None
    spare = current().constant(rows.shape[0], ids.dtype)
    padded = ops.Pad(rows, [[0, 1]] + [[0, 0]] * (rows.rank - 1))
    return [ops.GatherV2(padded, ops.SelectV2(ids < 0, spare, ids), axis)]
