"""Batch normalization with half precision, with tiny batches, and through its gradient op."""

import numpy as np
import pytest
from harness import Sample, assert_close, normal

import gradc

ONE, ZERO = np.ones(1, np.float32), np.zeros(1, np.float32)


def normalize(x):
    return Sample("FusedBatchNormV3", x, ONE, ZERO, [], [])


def test_half_precision_statistics_are_kept_in_f32():
    x = np.tile(np.array([1000, 1002], np.float16), 512).reshape(4, 16, 16, 1)
    y, _, _, mean, variance, _ = normalize(x).run()
    assert y.dtype == np.float16
    assert_close(y, x - 1001)
    assert_close(mean, [1001])
    assert_close(variance, [1])


@pytest.mark.parametrize(("batch", "variance"), [(1, 0), (0, np.nan)])
def test_the_variance_of_a_tiny_batch(batch, variance):
    assert_close(normalize(np.ones((batch, 1, 1, 1), np.float32)).run()[2], [variance])


def test_the_second_derivative_of_the_gradient_op_counts_the_mean():
    """TensorFlow stops the gradient of the mean inside the variance, which shows at this order."""
    module = gradc.parse("""
input x: f32[3, 1, 1, 1]
input dy: f32[3, 1, 1, 1]
y = FusedBatchNormV3(x, [1.5], [0.0], [], [], epsilon=0.25)
dx = grad(y, x, grad_ys=dy)
output dx
""")
    inputs = [normal(3, 1, 1, 1, seed=seed, dtype=np.float32) for seed in range(2)]
    assert not gradc.check_gradients(module, inputs, order=2).findings


def test_inference_needs_the_statistics():
    with pytest.raises(gradc.Error, match=r"needs operand 'mean' to have shape \[1\]"):
        x = np.ones((2, 1, 1, 1), np.float32)
        Sample("FusedBatchNormV3", x, ONE, ZERO, [], [], is_training=False).module()
