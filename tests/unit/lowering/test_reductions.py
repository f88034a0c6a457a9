"""Reductions, scans, products and Fourier transforms at ties, zeros and bad operands."""

import re

import numpy as np
import pytest
from harness import Sample, assert_close, normal, run

import gradc

INF, NAN = np.inf, np.nan


@pytest.mark.parametrize(
    ("expression", "x", "expected"),
    [
        ("Max(x, [0])", [3, 1, 3], [0.5, 0, 0.5]),
        ("Min(x, [0])", [1, 1, 1], [1 / 3] * 3),
        ("Prod(x, [0])", [2, 0, 3], [0, 6, 0]),
        ("Cumprod(x, 0)", [2, 0, 3], [1, 8, 0]),
        ("EuclideanNorm(x, [0])", [0, 0, 0], [0, 0, 0]),
        ("CumulativeLogsumexp(x, 0)", [1000, 1000, -INF], [2, 1, 0]),
    ],
)
def test_gradients_at_ties_and_zeros(expression, x, expected):
    (dx,) = run(f"input x: f64[3]\ndx = grad({expression}, x)\noutput dx", np.array(x, float))
    assert_close(dx, expected)


@pytest.mark.parametrize("op", ["Mean", "Max"])
def test_the_tangent_of_an_empty_reduction_is_zero(op):
    empty = np.zeros((2, 0))
    _, tangent = run(gradc.jvp(Sample(op, empty, 1).module(), ["x0"]), empty, empty)
    assert_close(tangent, [0, 0])


def test_half_precision_mean_counts_past_the_largest_half():
    program = "input x: f16[70000]\ny = Mean(x, [0])\ndx = grad(y * 700.0, x)\noutput y, dx"
    y, dx = run(program, np.full(70_000, 3, np.float16))
    assert y == 3
    assert np.all(dx == np.float16(0.01))


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (Sample("Mean", np.zeros((1, 0)), 1), [NAN]),
        (Sample("Mean", np.array([-3, -4], np.int32), 0), -3),
        (Sample("Max", np.zeros((1, 0)), 1), [-INF]),
        (Sample("ArgMax", np.array([NAN, 1, 3, 3]), 0), 2),
        (Sample("ArgMin", np.array([True, False, False]), 0), 1),
        (Sample("Cumsum", np.ones(4096, np.float16), 0), np.arange(1, 4097)),
        (Sample("CumulativeLogsumexp", np.array([-INF, INF, INF]), 0), [-INF, INF, INF]),
        (Sample("RFFT", np.zeros(0), [2]), [0, 0]),
    ],
)
def test_edge_values(sample, expected):
    assert_close(sample.run()[0], expected)


@pytest.mark.parametrize(
    "shapes", [((3,), (3,)), ((3,), (2, 3, 4)), ((2, 3), (3,)), ((2, 4, 3), (3, 2))]
)
def test_the_operator_is_numpys_matmul(shapes):
    x, y = normal(*shapes[0]), normal(*shapes[1], seed=1)
    program = f"input x: f64{list(x.shape)}\ninput y: f64{list(y.shape)}\nz = x @ y\noutput z"
    assert_close(run(program, x, y)[0], x @ y)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x @ x", "error: MatMul cannot multiply f32[2,3] by f32[2,3]: 3 is not 2"),
        ("BatchMatMul(x, Fill([1, 3, 2], 1.0))", "needs equal batch axes"),
        ('Einsum([x, x], equation="ij,jk->ik")', "cannot match 'j' in f32[2,3] and f32[2,3]"),
        ('Einsum([x], equation="ij")', "cannot read the equation 'ij'"),
        ('Einsum([x], equation="i->i")', "cannot label the axes of f32[2,3] with 'i'"),
        ('Einsum([x], equation="ij->k")', "has the label 'k' in the output"),
        ('Einsum([x], equation="...j->j")', "needs an ellipsis in the output"),
        ("ArgMax(x[:0], 0)", "cannot choose along axis 0 of f32[0,3], which is empty"),
        ("Cumsum(x, 2)", "cannot use axis 2"),
        ("RFFT2D(x, [4])", "needs 2 lengths in 'fft_length'"),
        ("RFFTND(x, [2, 2], [0, -2])", "needs one or more distinct axes"),
    ],
)
def test_errors(expression, message):
    with pytest.raises(gradc.Error, match=re.escape(message)):
        gradc.parse(f"input x: f32[2, 3]\ny = {expression}\noutput y")
