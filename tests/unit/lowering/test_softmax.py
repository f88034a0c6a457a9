"""Softmax and the cross-entropy losses at their edges."""

import numpy as np
import pytest
from harness import Sample, assert_close, run

import gradc


def test_large_logits_do_not_overflow():
    logits = np.array([[6e4, 6e4, -6e4]], np.float16)
    assert_close(Sample("Softmax", logits).run()[0], [[0.5, 0.5, 0]])


def test_a_masked_class_with_no_weight_costs_nothing():
    program = """
input logits: f32[1, 3]
loss, _ = SoftmaxCrossEntropyWithLogits(logits, [[0.0, 1.0, 0.0]])
dlogits = grad(loss, logits)
output loss, dlogits
"""
    loss, dlogits = run(program, np.array([[-np.inf, 0, 0]], np.float32))
    assert_close(loss, [np.log(2)])
    assert_close(dlogits, [[0, -0.5, 0.5]])


def test_a_bad_label_spoils_its_own_row_alone():
    program = """
input logits: f32[3, 2]
input labels: i64[3]
loss, _ = SparseSoftmaxCrossEntropyWithLogits(logits, labels)
dlogits = grad(loss, logits)
output loss, dlogits
"""
    loss, dlogits = run(program, np.zeros((3, 2), np.float32), np.array([-1, 1, 2]))
    assert_close(loss, [np.nan, np.log(2), np.nan])
    assert_close(dlogits, [[np.nan] * 2, [0.5, -0.5], [np.nan] * 2])


def test_a_bad_constant_label_is_an_error():
    with pytest.raises(gradc.Error, match=r"cannot use label 2: it is not in \[0, 2\)"):
        Sample("SparseSoftmaxCrossEntropyWithLogits", np.zeros((1, 2)), [2]).module()
