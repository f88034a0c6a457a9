"""On random geometries, the forms for a CPU give what the standard ones give."""

import numpy as np
import pytest
from geometries import geometries
from harness import Sample, assert_close, normal
from hypothesis import given, settings
from hypothesis import strategies as st

import gradc
from gradc.runtime.executable import Executable

seeded = settings(max_examples=10, derandomize=True, deadline=None, database=None)


def assert_tuning_changes_nothing(sample):
    module = sample.module()
    outputs = [type for type in module.outputs.values() if type.dtype.kind == "f"]
    cotangents = [normal(*type.shape, dtype=type.dtype) for type in outputs]
    module = gradc.vjp(module, list(module.inputs))
    standard, tuned = (
        Executable(module, level, quick=True)(*sample.inputs, *cotangents) for level in (0, 1)
    )
    for actual, expected in zip(tuned, standard, strict=True):
        assert_close(actual, expected)


CHANNELS = st.sampled_from([1, 3, 16, 130])


@seeded
@given(st.data(), st.sampled_from([2, 2, 3]), CHANNELS, CHANNELS, st.sampled_from([1, 1, 2]))
def test_convolution(data, rank, inputs, outputs, groups):
    shape, sizes, attrs = data.draw(geometries(rank, inputs * groups, is_dilated=True))
    filter = normal(*sizes, inputs, outputs * groups)
    assert_tuning_changes_nothing(Sample(f"Conv{rank}D", normal(*shape), filter, **attrs))


@seeded
@given(st.data(), CHANNELS, st.integers(1, 2))
def test_depthwise_convolution(data, channels, multiplier):
    shape, sizes, attrs = data.draw(geometries(2, channels, is_dilated=True))
    filter = normal(*sizes, channels, multiplier)
    assert_tuning_changes_nothing(Sample("DepthwiseConv2dNative", normal(*shape), filter, **attrs))


@seeded
@given(st.data(), st.sampled_from([2, 2, 3]))
def test_max_pool_with_ties_and_infinities(data, rank):
    shape, _, attrs = data.draw(geometries(rank, 3, is_dilated=False))
    x = np.round(normal(*shape, dtype=np.float32))
    x[x < data.draw(st.sampled_from([-1, 1, 9]))] = -np.inf
    assert_tuning_changes_nothing(Sample("MaxPool" if rank == 2 else "MaxPool3D", x, **attrs))


@seeded
@given(st.data(), st.sampled_from([2, 3]))
def test_average_pool(data, rank):
    shape, _, attrs = data.draw(geometries(rank, 3, is_dilated=False))
    if attrs.pop("explicit_paddings", None):
        attrs["padding"] = "SAME"
    name = "AvgPool" if rank == 2 else "AvgPool3D"
    assert_tuning_changes_nothing(Sample(name, normal(*shape), **attrs))


@pytest.mark.parametrize(
    ("shape", "filter", "strides", "dilations"),
    [
        ((2, 5, 19, 6), (3, 2, 6, 4), [1, 2, 1, 1], [1, 1, 2, 1]),  # Narrow, with long rows.
        ((2, 7, 6, 128), (3, 3, 128, 2), [1, 2, 2, 1], [1, 1, 1, 1]),  # Wide, and small.
        ((2, 9, 8, 5), (2, 1, 5, 20), [1, 3, 2, 1], [1, 1, 1, 1]),  # Windows that leave gaps.
    ],
)
def test_forms_that_few_shapes_take(shape, filter, strides, dilations):
    attrs = {"strides": strides, "dilations": dilations, "padding": "SAME"}
    assert_tuning_changes_nothing(Sample("Conv2D", normal(*shape), normal(*filter), **attrs))


@pytest.mark.parametrize("op", ["MaxPool", "AvgPool"])
def test_pooling_along_the_batch_and_the_channels(op):
    attrs = {"ksize": [2, 1, 2, 3], "strides": [1, 1, 2, 2], "padding": "SAME"}
    assert_tuning_changes_nothing(Sample(op, np.round(normal(3, 2, 3, 5)), **attrs))
