"""StableHLO's convolution, and its two transposes, which are convolutions too."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Op, Value
from ...compiler.types import Ints, Shape, TensorType
from ..registry import MlirForm
from ..shapes import at_axes, inverse_permutation, with_size
from ..traits import CONTRACTION, COSTLY, LINEAR_IN_FIRST, LINEAR_IN_SECOND, WRITES_MEMORY
from ..windows import Window, output_shape, transposed, window_of
from .definition import mlir_attributes, primitive
from .layout import move_axis, reshape, reverse, zeros
from .pooling import mlir_padding


def _layout_to_mlir(axes: Ints, letters: str) -> str:
    labels = [*letters, *map(str, range(len(axes) - 2))]
    return f"[{', '.join(labels[index] for index in inverse_permutation(axes))}]"


def convolution_attributes(op: Op) -> str:
    """Writes a convolution's attributes in MLIR's syntax, all but the padding."""
    attrs, plan = op.attrs, plan_of(op)
    x = _layout_to_mlir(plan.input_axes, "bf")
    kernel = _layout_to_mlir(plan.kernel_axes, "oi")
    y = _layout_to_mlir(plan.output_axes, "bf")
    return mlir_attributes(
        dimension_numbers=f"#stablehlo.conv<{x}x{kernel}->{y}>",
        window_strides=tuple(dim.stride for dim in plan.window),
        lhs_dilation=tuple(dim.base_dilation for dim in plan.window),
        rhs_dilation=tuple(dim.dilation for dim in plan.window),
        feature_group_count=attrs["feature_group_count"],
        batch_group_count=attrs["batch_group_count"],
    )


def _convolution_to_mlir(op: Op) -> MlirForm:
    return MlirForm(f"{convolution_attributes(op)}, padding = {mlir_padding(plan_of(op).window)}")


@primitive(
    "stablehlo.convolution",
    None,
    _convolution_to_mlir,
    traits=[CONTRACTION, LINEAR_IN_FIRST, LINEAR_IN_SECOND, COSTLY, WRITES_MEMORY],
)
def convolution(
    x: Value,
    kernel: Value,
    input_axes: Ints,
    kernel_axes: Ints,
    output_axes: Ints,
    window_strides: Ints = (),
    low: Ints = (),
    high: Ints = (),
    lhs_dilation: Ints = (),
    rhs_dilation: Ints = (),
    feature_group_count: int = 1,
    batch_group_count: int = 1,
) -> TensorType | Value:
    """Convolves `x` with the kernel.

    The axes are listed as batch, feature, spatial; the kernel's as output, input, spatial.
    """
    if x.dtype != kernel.dtype or x.dtype == dtypes.BOOL or not 2 <= x.rank == kernel.rank:
        raise Error(f"cannot convolve {x.type} with {kernel.type}")
    for axes in (input_axes, kernel_axes, output_axes):
        if sorted(axes) != list(range(x.rank)):
            raise Error(f"needs a permutation of the axes of {x.type}, not {list(axes)}")
    batch, features, *lengths = at_axes(x.shape, input_axes)
    outputs, inputs, *sizes = at_axes(kernel.shape, kernel_axes)
    groups = feature_group_count * batch_group_count
    if min(feature_group_count, batch_group_count) != 1:
        raise Error("needs positive group counts, of which one is 1")
    splits_batch = batch_group_count == 1 or batch % batch_group_count == 0
    if features != inputs * feature_group_count or outputs % groups or not splits_batch:
        raise Error(f"cannot convolve {x.type} with {kernel.type} in {groups} groups")
    window = window_of(sizes, window_strides, low, high, rhs_dilation, lhs_dilation)
    shape = (batch // batch_group_count, outputs, *output_shape(window, lengths))
    type = TensorType(x.dtype, at_axes(shape, inverse_permutation(output_axes)))
    return zeros(type) if 0 in x.shape else type


@dataclass(frozen=True)
class Plan:
    """A convolution's attributes. The window is over the spatial axes."""

    input_axes: Ints
    kernel_axes: Ints
    output_axes: Ints
    window: Window
    feature_groups: int = 1
    batch_groups: int = 1


def plan_of(op: Op) -> Plan:
    attrs = op.attrs
    sizes = at_axes(op.operands[1].shape, attrs["kernel_axes"][2:])
    fields = ("window_strides", "low", "high", "rhs_dilation", "lhs_dilation")
    return Plan(
        attrs["input_axes"],
        attrs["kernel_axes"],
        attrs["output_axes"],
        window_of(sizes, *(attrs[field] for field in fields)),
        attrs["feature_group_count"],
        attrs["batch_group_count"],
    )


def convolve(x: Value, kernel: Value, plan: Plan) -> Value:
    return convolution(
        x,
        kernel,
        plan.input_axes,
        plan.kernel_axes,
        plan.output_axes,
        window_strides=[dim.stride for dim in plan.window],
        low=[dim.low for dim in plan.window],
        high=[dim.high for dim in plan.window],
        lhs_dilation=[dim.base_dilation for dim in plan.window],
        rhs_dilation=[dim.dilation for dim in plan.window],
        feature_group_count=plan.feature_groups,
        batch_group_count=plan.batch_groups,
    )


def _swapped(axes: Ints) -> Shape:
    return (axes[1], axes[0], *axes[2:])


def _move_groups(x: Value, groups: int, source: int, destination: int) -> Value:
    """Takes the leading factor `groups` out of one axis, and makes it lead another."""
    if groups == 1:
        return x
    shape = with_size(x.shape, source, x.shape[source] // groups)
    split = reshape(x, (*shape[:source], groups, *shape[source:]))
    moved = move_axis(split, source, destination)
    return reshape(moved, with_size(shape, destination, groups * shape[destination]))


def transpose_to_input(dy: Value, kernel: Value, plan: Plan, shape: Ints) -> Value:
    """The transpose of `convolve` as a function of its input, which has this shape."""
    if 0 in (*shape, *dy.shape):
        return zeros(TensorType(dy.dtype, tuple(shape)))
    groups = plan.feature_groups * plan.batch_groups
    outputs, inputs, *spatial = plan.kernel_axes
    flipped = reverse(kernel, [axis for axis in spatial if kernel.shape[axis] != 1])
    window = transposed(plan.window, at_axes(shape, plan.input_axes[2:]))
    backward = Plan(plan.output_axes, _swapped(plan.kernel_axes), plan.input_axes, window, groups)
    dx = convolve(dy, _move_groups(flipped, groups, outputs, inputs), backward)
    return _move_groups(dx, plan.batch_groups, plan.input_axes[1], plan.input_axes[0])


def transpose_to_kernel(dy: Value, x: Value, plan: Plan, shape: Ints) -> Value:
    """The transpose of `convolve` as a function of its kernel, which has this shape."""
    if 0 in (*x.shape, *dy.shape):
        return zeros(TensorType(dy.dtype, tuple(shape)))
    dims = zip(plan.window, at_axes(x.shape, plan.input_axes[2:]), strict=True)
    backward = replace(
        plan,
        input_axes=_swapped(plan.input_axes),
        kernel_axes=_swapped(plan.output_axes),
        output_axes=_swapped(plan.kernel_axes),
        window=[dim.across_taps(length) for dim, length in dims],
        feature_groups=plan.batch_groups,
        batch_groups=plan.feature_groups,
    )
    return convolve(x, dy, backward)
