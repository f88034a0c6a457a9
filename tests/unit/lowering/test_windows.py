"""Ties, edge values and errors of convolutions, pooling and patches."""

import re

import ml_dtypes
import numpy as np
import pytest
from harness import Sample, assert_close, normal
from window_reference import convolve

import gradc

UNIT = {"strides": [1, 1, 1, 1], "padding": "SAME"}
IMAGE, FILTER = normal(1, 4, 4, 2), normal(3, 3, 2, 4)
levels = pytest.mark.parametrize("opt_level", [0, 1])


def first_result(sample, opt_level=1):
    return np.asarray(gradc.compile(sample.module(), opt_level=opt_level)(*sample.inputs)[0])


def image(rows, dtype=np.float32):
    return np.array(rows, dtype)[None, :, :, None]


@levels
def test_a_tie_goes_to_the_first_maximum_in_row_major_order(opt_level):
    x, dy = image([[0, 1], [1, 0]]), image([[1, 10], [100, 1000]])
    sample = Sample("MaxPoolGrad", x, x, dy, ksize=[1, 2, 2, 1], **UNIT)
    assert_close(first_result(sample, opt_level), image([[0, 11], [100, 1000]]))


@levels
@pytest.mark.parametrize(("dtype", "lowest"), [(np.float32, -np.inf), (np.uint8, 0)])
def test_padding_never_takes_the_gradient(opt_level, dtype, lowest):
    x, dy = image([[lowest] * 3], dtype), image([[1, 10, 100]], dtype)
    sample = Sample("MaxPoolGrad", x, x, dy, ksize=[1, 3, 3, 1], **UNIT)
    assert_close(first_result(sample, opt_level), image([[11, 100, 0]], dtype))


@levels
def test_max_pool_keeps_nan(opt_level):
    sample = Sample("MaxPool", image([[1, np.nan, 3, 2]]), ksize=[1, 1, 2, 1], **UNIT)
    assert_close(first_result(sample, opt_level), image([[np.nan, np.nan, 3, 2]]))


def test_pooling_over_depth():
    over_depth = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2], "padding": "VALID"}
    assert_close(first_result(Sample("MaxPool", IMAGE, **over_depth)), IMAGE.max(-1, keepdims=True))


@levels
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("op", ["Conv2D", "DepthwiseConv2dNative"])
def test_half_precision_sums_are_wide(op, dtype, opt_level):
    # Added one at a time in half precision, every 1 would be lost beside the 2048s.
    x = np.tile(np.array([2048, 1, 1, -2048, 1], dtype)[:, None], (1, 1, 1, 2))
    sample = Sample(op, x, np.ones((1, 5, 2, 1), dtype), strides=[1] * 4, padding="VALID")
    assert first_result(sample, opt_level).astype(np.float32).sum() == 6


@levels
def test_integer_convolution(opt_level):
    x, filter = (np.round(9 * array).astype(np.int32) for array in (IMAGE, FILTER))
    expected = convolve(x, filter, [1, 1], [(1, 1), (1, 1)])
    assert_close(first_result(Sample("Conv2D", x, filter, **UNIT), opt_level), expected)


def test_an_empty_batch_gives_a_zero_filter_gradient():
    x, dy = np.zeros((0, 4, 4, 2)), np.zeros((0, 4, 4, 4))
    sample = Sample("Conv2DBackpropFilter", x, [3, 3, 2, 4], dy, **UNIT)
    assert_close(first_result(sample), np.zeros(FILTER.shape))


def test_input_sizes_may_be_the_height_and_width_alone():
    dy = normal(1, 4, 4, 4)
    short, whole = (
        first_result(Sample("Conv2DBackpropInput", sizes, FILTER, dy, **UNIT))
        for sizes in ([4, 4], [1, 4, 4, 2])
    )
    assert_close(short, whole)


@pytest.mark.parametrize(
    ("op", "operands", "attrs", "message"),
    [
        ("Conv2D", (IMAGE[0], FILTER), {}, "needs rank 4 for NHWC"),
        ("Conv2D", (IMAGE, normal(3, 3, 3, 4)), {}, "2 channels are not a multiple of 3"),
        ("Conv2D", (IMAGE, normal(3, 3, 1, 3)), {}, "3 outputs do not split into 2 groups"),
        ("Conv2D", (IMAGE, FILTER), {"strides": [1, 1]}, "needs 4 strides"),
        ("Conv2D", (IMAGE, FILTER), {"strides": [1, 0, 1, 1]}, "needs positive"),
        ("Conv2D", (IMAGE, FILTER), {"strides": [2, 1, 1, 1]}, "along the batch or the channels"),
        ("Conv2D", (IMAGE, FILTER), {"padding": "EXPLICIT"}, "needs 8 amounts"),
        ("Conv2D", (IMAGE, normal(6, 1, 2, 1)), {"padding": "VALID"}, "cannot fit a window of 6"),
        ("DepthwiseConv2dNative", (IMAGE, normal(3, 3, 1, 4)), {}, "2 channels are not 1"),
        ("Conv2DBackpropFilter", (IMAGE, [3, 3, 2, 4], IMAGE), {}, "to have shape [1,4,4,4]"),
        ("MaxPool", (IMAGE,), {"ksize": [1] * 4, "data_format": "NCHW_VECT_C"}, "quantized"),
        ("MaxPoolV2", (IMAGE, np.ones(4, np.int32), [1] * 4), None, "'ksize' to be a constant"),
        ("Dilation2D", (IMAGE, normal(2, 2, 3)), {"rates": [1] * 4}, "to have shape [2,2,2]"),
    ],
)
def test_errors(op, operands, attrs, message):
    attrs = {"padding": "SAME"} if attrs is None else UNIT | attrs
    with pytest.raises(gradc.Error, match=re.escape(message)):
        Sample(op, *operands, **attrs).module()
