"""Random chains of ops over a bounded tensor agree with the same chains at its true size.

So do their first and second derivatives, for a size of 0 too, and with NaN in all the padding.
"""

import random

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc import ops
from gradc.passes.padding.lengths import Lengths
from gradc.runtime.executable import Executable
from gradc.runtime.trimming import with_true_sizes

ROWS = 6
MASKS = [np.zeros(ROWS, bool), np.array([0, 1, 1, 0, 1, 0], bool), np.ones(ROWS, bool)]


def rows_of(x):
    return ops.Shape(x)[0]


def positions(x):
    return ops.Range(0, rows_of(x), 1)


def column(x):
    return ops.ExpandDims(x, 1)


def transposed(x):
    return ops.Transpose(x, [1, 0])


def as_image(x):
    return ops.Reshape(x, [1, rows_of(x), 1, 3])


def convolved(x, w, stride):
    kernel = ops.Reshape(ops.Pack([w, w * w, -w]), [3, 1, 3, 3])
    image = ops.Conv2D(as_image(x), kernel, strides=[1, stride, 1, 1], padding="SAME")
    return ops.Reshape(image, [-1, 3])


def pooled(x, w):
    window = {"ksize": [1, 2, 1, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
    return ops.Reshape(ops.MaxPool(as_image(x), **window), [-1, 3])


def cross_entropy(x, w):
    loss, _ = ops.SparseSoftmaxCrossEntropyWithLogits(x, positions(x) % 3)
    return x * column(loss)


def whitened(x, w):
    gram = x @ transposed(x) + ops.MatrixDiag(ops.OnesLike(x[:, 0]))
    return ops.MatrixTriangularSolve(ops.Cholesky(gram), x @ w)


def solved_for_each_row(x, w):
    factor = ops.Cholesky(w @ transposed(w) + np.eye(3))
    return transposed(ops.MatrixTriangularSolve(factor, transposed(x), adjoint=True))


def looped(x, w):
    return ops.while_loop(
        lambda i, y: i < rows_of(x) - 1, lambda i, y: [i + 1, ops.Tanh(y @ w)], [0, x]
    )[1]


def branched(x, w):
    return ops.cond(rows_of(x) > 2, lambda: x - ops.Sum(x, [0]), lambda: x * w[0])


# Each takes a matrix of any number of rows and 3 columns to another. `w` is 3 by 3.
STEPS = {
    "broadcast": lambda x, w: x * w[0] + w[1],
    "divide": lambda x, w: w[2] / (1 + x * x),
    "bias": lambda x, w: ops.BiasAdd(x, w[1]),
    "dense": lambda x, w: ops.Tanh(x @ w),
    "gram": lambda x, w: x @ ops.Sin(transposed(x) @ x),
    "attention": lambda x, w: ops.Softmax(x @ transposed(x @ w)) @ x,
    "diagonal": lambda x, w: x * column(ops.DiagPart(x @ transposed(x @ w))),
    "mean": lambda x, w: x - ops.Mean(x * x, [0]),
    "extremes": lambda x, w: x * ops.Max(x, [0]) + ops.Min(x, [0, 1]),
    "product": lambda x, w: x + ops.Prod(ops.Cos(x), [0]),
    "softmax": lambda x, w: transposed(ops.LogSoftmax(transposed(x))),
    "cross entropy": cross_entropy,
    "size": lambda x, w: x * ops.Cast(ops.Size(x), DstT=x.dtype) / 9,
    "cumsum": lambda x, w: ops.Cumsum(x, 0, reverse=True) * ops.Cumsum(x, 0, exclusive=True),
    "cumprod": lambda x, w: ops.Cumprod(ops.Cos(x), 0, reverse=True),
    "logsumexp": lambda x, w: ops.CumulativeLogsumexp(x, 0, reverse=True),
    "sort": lambda x, w: transposed(ops.TopKV2(transposed(x), rows_of(x))[0]),
    "top two": lambda x, w: transposed(ops.TopKV2(transposed(x), ops.Minimum(rows_of(x), 2))[0]),
    "concatenate": lambda x, w: ops.ConcatV2([x, w, ops.Sin(x)], 0),
    "reverse": lambda x, w: ops.ReverseV2(x, [0]) * x,
    "roll": lambda x, w: ops.Roll(ops.Pad(x, [[0, 1], [0, 0]]), 2, 0),
    "pad": lambda x, w: ops.PadV2(x, [[1, 2], [0, 0]], w[0, 0]),
    "reshape": lambda x, w: transposed(ops.Reshape(x, [3, rows_of(x)])),
    "flatten": lambda x, w: ops.Reshape(ops.Cumsum(ops.Reshape(x, [-1]), 0), [-1, 3]),
    "tile": lambda x, w: ops.Tile(x, [2, 1]),
    "head": lambda x, w: x[:2],
    "tail": lambda x, w: x[-2:],
    "strided": lambda x, w: x[::-2],
    "differences": lambda x, w: x[1:] * x[:-1],
    "gather": lambda x, w: ops.Gather(x, positions(x) // 2),
    "look up": lambda x, w: x * ops.Gather(w, positions(x) % 3),
    "scatter": lambda x, w: ops.TensorScatterAdd(w, column(positions(x) % 3), x),
    "overwrite": lambda x, w: ops.TensorScatterUpdate(x, column(positions(x)[::2]), -x[::2]),
    "segments": lambda x, w: ops.UnsortedSegmentSum(x, positions(x) // 2, rows_of(x)),
    "convolution": lambda x, w: convolved(x, w, 1),
    "strided convolution": lambda x, w: convolved(x, w, 2),
    "pooling": pooled,
    "cholesky": whitened,
    "triangular system": solved_for_each_row,
    "loop": looped,
    "branch": branched,
}


@pytest.fixture(autouse=True)
def nan_in_padding(monkeypatch):
    """Makes every op that writes padding write NaN, as the other rules must be able to bear."""

    def sealed(self, x, shape, axes=None):
        return self.masked(x, shape, axes, np.nan) if x.dtype.kind == "f" else x

    monkeypatch.setattr(Lengths, "sealed", sealed)


def with_derivatives(names, select, *types):
    """A module for the chain's result, its gradients, and its second derivatives in both modes."""

    def function(x, w, *mask):
        y = select(x, *mask)
        for name in names:
            y = STEPS[name](y, w)
        weights = ops.Cast(column(positions(y)) + 1, DstT=y.dtype)
        dx, dw = ops.grad(ops.Sum(ops.Sin(y) * weights, [0, 1]), [x, w])
        second = ops.grad(ops.Sum(dw * dw, [0, 1]) + ops.Sum(ops.Sin(dx), [0, 1]), [x, w])
        return y, dx, dw, *second, ops.jvp(dw, w)

    return gradc.trace(function, *types)


def check(names):
    x, w = normal(ROWS, 3), normal(3, 3, seed=1)
    masked = with_derivatives(
        names, lambda x, mask: ops.Gather(x, ops.Where(mask)[:, 0]), x, w, MASKS[0]
    )
    bounded = with_true_sizes(masked, lambda module: Executable(module, opt_level=1, quick=True))
    for mask in MASKS:
        kept = np.flatnonzero(mask)
        expected = run(
            with_derivatives(names, lambda x, kept=kept: ops.Gather(x, kept), x, w), x, w
        )
        actual = bounded(np.where(mask[:, None], x, np.nan), w, mask)
        for found, wanted in zip(actual, expected, strict=True):
            assert np.isfinite(wanted).all()
            assert_close(found, wanted, 1e-7)


def chain(seed):
    return random.Random(seed).sample(sorted(STEPS), 3)


@pytest.mark.parametrize("seed", range(2))
def test_chains(seed):
    check(chain(seed))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 8))
def test_more_chains(seed):
    check(chain(seed))


@pytest.mark.slow
@pytest.mark.parametrize("name", STEPS)
def test_each_step(name):
    check([name])
