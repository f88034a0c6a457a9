"""Handlers for StableHLO's products, convolutions, solvers and batch normalization."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.dtypes import DType
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo
from ....lowering.folding import static_sizes
from ....lowering.linalg.matrices import adjoint
from ....lowering.primitives import convolution, fourier, triangular
from ....lowering.shapes import other_axes
from ....lowering.shortcuts import conj
from .nodes import Read, converts


def padding_of(op: Read, given: Value | None = None) -> tuple[Ints, Ints]:
    """The low and the high padding. Both are empty if the op has none."""
    if given is None and not op["padding"]:
        return (), ()
    pairs = op["padding"].array if given is None else static_sizes(given)
    return pairs[:, 0].tolist(), pairs[:, 1].tolist()


def _product_dtype(*candidates: DType) -> DType:
    """Returns the dtype to multiply in: the first, which is the result's, or a wider operand's."""
    widest = max(candidates, key=lambda dtype: (dtypes.is_inexact(dtype), dtype.itemsize))
    are_mixed_halves = {dtypes.F16, dtypes.BF16} <= set(candidates) and widest.itemsize == 2
    return dtypes.F32 if are_mixed_halves else widest


@converts("dot_general")
def dot_general(op: Read, x: Value, y: Value) -> Value:
    dtype = _product_dtype(op.dtype, x.dtype, y.dtype)
    product = hlo.dot_general(
        hlo.cast(x, dtype),
        hlo.cast(y, dtype),
        op["lhs_contracting_dimensions"],
        op["rhs_contracting_dimensions"],
        op["lhs_batching_dimensions"],
        op["rhs_batching_dimensions"],
    )
    return hlo.cast(product, op.dtype)


@converts("convolution", "dynamic_conv")
def convolve(op: Read, x: Value, kernel: Value, padding: Value | None = None) -> Value:
    dtype = _product_dtype(op.dtype, x.dtype, kernel.dtype)
    reversals = zip(op["kernel_axes"][2:], op["window_reversal"], strict=False)
    result = convolution.convolution(
        hlo.cast(x, dtype),
        hlo.reverse(hlo.cast(kernel, dtype), [axis for axis, flips in reversals if flips]),
        op["input_axes"],
        op["kernel_axes"],
        op["output_axes"],
        op["window_strides"],
        *padding_of(op, padding),
        op["lhs_dilation"],
        op["rhs_dilation"],
        op["feature_group_count"],
        op["batch_group_count"],
    )
    return hlo.cast(result, op.dtype)


@converts("fft")
def fft(op: Read, x: Value) -> Value:
    return fourier.fft(x, op["fft_type"], op["fft_length"])


@converts("cholesky")
def cholesky(op: Read, a: Value) -> Value:
    return triangular.cholesky(a) if op["lower"] else adjoint(triangular.cholesky(adjoint(a)))


def _transposed(a: Value) -> Value:
    return hlo.move_axis(a, -1, -2)


@converts("triangular_solve")
def triangular_solve(op: Read, a: Value, b: Value) -> Value:
    # x A = b is A^T x^T = b^T. The primitive's adjoint of conj(A) is A^T.
    is_left = op["left_side"]
    transposes = (op["transpose_a"] != "NO_TRANSPOSE") == is_left
    if (op["transpose_a"] == "ADJOINT") != transposes:
        a = conj(a)
    b = b if is_left else _transposed(b)
    x = triangular.triangular_solve(a, b, op["lower"], transposes, op["unit_diagonal"])
    return x if is_left else _transposed(x)


class _Features:
    """Moves between a tensor and its statistics, which have one element for each feature."""

    def __init__(self, op: Read, x: Value) -> None:
        self.axis, self.shape, self.epsilon = op["feature_index"], x.shape, op["epsilon"]

    def broadcast(self, statistic: Value) -> Value:
        return hlo.broadcast_in_dim(statistic, self.shape, [self.axis])

    def total(self, x: Value) -> Value:
        return hlo.reduce_sum(x, other_axes([self.axis], x.rank))

    def mean(self, x: Value) -> Value:
        return self.total(x) / (x.size // max(x.shape[self.axis], 1))

    def over_deviation(self, x: Value, variance: Value) -> Value:
        return x * self.broadcast(hlo.rsqrt(variance + self.epsilon))


@converts("batch_norm_inference")
def batch_norm_inference(
    op: Read, x: Value, scale: Value, offset: Value, mean: Value, variance: Value
) -> Value:
    features = _Features(op, x)
    normalized = features.over_deviation(x - features.broadcast(mean), variance)
    return normalized * features.broadcast(scale) + features.broadcast(offset)


@converts("batch_norm_training")
def batch_norm_training(op: Read, x: Value, scale: Value, offset: Value) -> Sequence[Value]:
    features = _Features(op, x)
    mean = features.mean(x)
    centred = x - features.broadcast(mean)
    variance = features.mean(centred * centred)
    return [batch_norm_inference(op, x, scale, offset, mean, variance), mean, variance]


@converts("batch_norm_grad")
def batch_norm_grad(
    op: Read, x: Value, scale: Value, mean: Value, variance: Value, dy: Value
) -> Sequence[Value]:
    features = _Features(op, x)
    normalized = features.over_deviation(x - features.broadcast(mean), variance)
    along_scale = normalized * features.broadcast(features.mean(dy * normalized))
    rest = dy - features.broadcast(features.mean(dy)) - along_scale
    dx = features.over_deviation(rest * features.broadcast(scale), variance)
    return [dx, features.total(dy * normalized), features.total(dy)]
