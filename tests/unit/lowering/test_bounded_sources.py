"""Ops whose operands decide a size give the same results whether those are fed or constant."""

import numpy as np
import pytest
from harness import Sample, assert_close, normal, run

import gradc
from gradc.compiler.ir import call

X, V = normal(4, 3), np.array([0.0, np.nan, np.inf, 2, -0.0, np.nan, np.inf, 2])


def i32(*numbers):
    return np.array(numbers, np.int32)


def scalar(number):
    return np.array(number, np.int32)


IDS, ROWS = i32(0, 0, 2, 3), i32(3, 1, 1, 0)
SAMPLES = [
    Sample("Where", X > 0),
    Sample("Where", np.array(True)),
    Sample("UniqueWithCounts", V),
    Sample("UniqueV2", np.array([[1, 2, 1, 1], [3, 4, 3, 4]], np.int8), [1], out_idx="i64"),
    Sample("ListDiff", V, np.array([np.nan, 0, 2, 2])),
    Sample("DynamicPartition", X, i32(2, 0, 2, 2), num_partitions=3),
    Sample("DynamicStitch", [i32(5, 1), i32(1, 0)], [X[:2], X[2:]]),
    Sample("SegmentMax", X, IDS),
    Sample("SegmentMean", X, IDS),
    Sample("SparseSegmentSqrtN", X, ROWS, IDS),
    Sample("SparseSegmentMeanGradV2", X, ROWS, IDS, 6),
    Sample("UnsortedSegmentProd", X, ROWS, scalar(5)),
    Sample("Range", scalar(9), scalar(2), scalar(-3)),
    Sample("Range", np.array(0.5), np.array(2.1), 0.5),
    Sample("Fill", i32(2, 0), 1.0),
    Sample("Tile", X, i32(2, 3)),
    Sample("Reshape", X, i32(-1, 6)),
    Sample("Pad", X, i32([1, 0], [2, 3])),
    Sample("SplitV", X, i32(1, 3), 0, num_split=2),
    Sample("OneHot", ROWS, scalar(3), 1.0, 0.0),
    Sample("TopKV2", X, scalar(2)),
    Sample("Slice", X, i32(1, 1), i32(2, -1)),
    Sample("StridedSlice", X, i32(-1, 1), i32(-9, 7), [-2, 1]),
    Sample("StridedSliceGrad", [4, 3], i32(1), i32(4), [2], X[:2]),
    Sample("TensorStridedSliceUpdate", X, i32(0, 1), i32(-1, 3), [1, 1], X[0, :2]),
    Sample("SparseTensorDenseMatMul", i32([0, 3], [4, 1]), X[0, :2], np.array([5, 4]), X),
    Sample("StatelessRandomNormal", i32(3, 2), [1, 2]),
]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.op)
def test_fed_operands_give_what_constants_give(sample):
    fed = gradc.trace(lambda *inputs: built(sample, iter(inputs)), *sample.inputs, max_size=8)
    constants = (call("Const", value=array)[0] for array in sample.inputs)
    expected = run(gradc.trace(lambda: built(sample, constants)))
    for found, wanted in zip(run(fed, *sample.inputs), expected, strict=True):
        assert found.dtype == wanted.dtype
        assert_close(found, wanted)


def built(sample, inputs):
    operands = [next(inputs) if isinstance(x, np.ndarray) else x for x in sample.operands]
    return call(sample.op, *operands, **sample.attrs)
