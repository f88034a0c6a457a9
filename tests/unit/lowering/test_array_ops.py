"""Edge values, ties and refusals of the ops that move and index elements."""

import ml_dtypes
import numpy as np
import pytest
from harness import Sample, assert_close, normal, run

import gradc

X, INDEX = normal(3, 2), np.array([0, 1], np.int32)
V = np.array([1.0, 2, 3])


def gradient(sample):
    """That of the sum of the first result, for the first input."""
    return run(gradc.grad(sample.module(), ["x0"]), *sample.inputs)[-1]


@pytest.mark.parametrize(
    ("sample", "slopes"),
    [
        (Sample("Gather", V, np.array([-1, 1, 3]), expect=[0, 2, 0]), [0, 1, 0]),
        (Sample("Gather", V[:0], np.array([0]), expect=[0]), []),
        (Sample("GatherNd", V, [[5], [0]], bad_indices_policy="IGNORE", expect=[0, 1]), [1, 0, 0]),
        (
            Sample("GatherV2", X.T, np.array([3, -1]), 1, batch_dims=1, expect=[0, 0]),
            np.zeros((2, 3)),
        ),
        (Sample("UnsortedSegmentSum", V, np.array([2, 1, -1]), 2, expect=[0, 2]), [0, 1, 0]),
        (Sample("UnsortedSegmentProd", V, np.array([0, 0, 1]), 1, expect=[2]), [2, 1, 0]),
        (
            Sample("UnsortedSegmentMax", np.array([3.0, 3, 1]), [0, 0, 0], 1, expect=[3]),
            [0.5, 0.5, 0],
        ),
        (Sample("NthElement", np.array([3.0, 3, 1]), 1, expect=3), [0.5, 0.5, 0]),
        (Sample("TopKV2", np.array([-0.0, 0, -1], np.float32), 1, expect=[0]), [1, 0, 0]),
    ],
    ids=lambda case: getattr(case, "op", ""),
)
def test_ties_and_indices_out_of_range(sample, slopes):
    assert_close(sample.run()[0], sample.expect)
    assert_close(gradient(sample), slopes)


def test_gradient_of_a_half_precision_gather_is_summed_in_f32():
    sample = Sample("Gather", np.ones(1, np.float16), np.zeros(4096, np.int32))
    assert gradient(sample).tolist() == [4096]


@pytest.mark.parametrize(
    "sample",
    [
        Sample("UnsortedSegmentMax", V, [0, 0, 0], 2, expect=[3, np.finfo(float).min]),
        Sample("SegmentMax", np.array([-np.inf]), [1], expect=[0, -np.inf]),
        Sample("Reshape", normal(0, 6), [0, -1, 2], expect=np.zeros((0, 3, 2))),
        Sample("OneHot", np.array([255], np.uint8), 600, 1, 0, expect=[np.arange(600) == 255]),
        Sample("Cast", np.array([1j, 2, 0]), DstT="bool", expect=[False, True, False]),
        Sample("Cast", np.array([-1.9, 2.9]), DstT="i32", expect=[-1, 2]),
        Sample("Cast", np.float32([1.999]), DstT="bf16", expect=[2]),
        Sample("Cast", np.float32([1.999]), DstT="bf16", Truncate=True, expect=[2 - 2**-7]),
        Sample("Bitcast", np.array([1 + 2j]), type="f64", expect=[[1, 2]]),
        Sample("Bitcast", np.array([[1.0, 2]]), type="c128", expect=[1 + 2j]),
        Sample("Range", *np.array([0, 3, 1], ml_dtypes.bfloat16), expect=[0, 1, 2]),
        Sample("BroadcastGradientArgs", [1, 2], [1, 2], expect=[]),
        Sample("InTopKV2", np.float32([[1, 1], [1, np.nan]]), [1, 0], 1, expect=[True, False]),
        Sample("Bucketize", np.array([1, 2]), boundaries=[1.0, 1.0, 2.5], expect=[2, 2]),
    ],
    ids=lambda sample: sample.op,
)
def test_edge_values(sample):
    result = sample.run()[0]
    assert result.shape == np.shape(sample.expect)
    assert result.tolist() == np.asarray(sample.expect).tolist()


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("Gather", X, [3]), "index 3: it is out of range for size 3"),
        (Sample("GatherV2", X, INDEX, 1, batch_dims=1), r"cannot index f64\[3,2\] with i32\[2\]"),
        (Sample("GatherNd", V, [[0, 0]]), "cannot index 2 axes"),
        (Sample("ScatterNd", [[-1]], V[:1], [2]), "index -1: it is out of range"),
        (Sample("TensorScatterAdd", X, [[0]], V), r"needs updates of shape \[1,2\]"),
        (Sample("UnsortedSegmentSum", V, [0, 1, 2], 2), "segment id 2: there are 2 segments"),
        (Sample("SegmentSum", V, [1, 0, 1]), "ids that are sorted"),
        (Sample("DynamicPartition", V, [0, 1, 2], num_partitions=2), "index 2: it is out of range"),
        (Sample("Range", 3, 0, 1), "cannot reach its limit"),
        (Sample("InvertPermutation", [0, 0]), "needs a permutation"),
        (Sample("Slice", X, [2, 0], [2, 1]), "cannot take 2:4 from axis 0"),
        (Sample("StridedSlice", V, [3], [4], [1], shrink_axis_mask=1), "cannot take element 3"),
        (Sample("StridedSlice", V, [0], [1], [0]), "strides that are not 0"),
        (Sample("StridedSlice", V, [0, 0], [1, 1], [1, 1]), "cannot index 2 axes"),
        (Sample("Split", 0, V, num_split=2), "into 2 equal parts"),
        (Sample("SplitV", V, [4, -1], 0, num_split=2), r"parts of sizes \[4, -1\]"),
        (Sample("Squeeze", X, squeeze_dims=[1]), "its size is not 1"),
        (Sample("Pad", V, [[-1, 0]]), "paddings that are not negative"),
        (Sample("MirrorPad", V, [[3, 0]], mode="REFLECT"), "cannot mirror 3 elements"),
        (Sample("EnsureShape", X, shape=[-1, 3]), r"needs a tensor of shape \[\?,3\]"),
        (Sample("TopKV2", V, 4), "cannot take the 4 largest"),
        (Sample("MatrixDiagPartV3", X, 2, 0), "cannot use diagonal 2 of a 3 by 2 matrix"),
        (Sample("MatrixDiagV3", V, 0, 4, 4, 0), "cannot make diagonals 0 to 0 of a 4 by 4"),
    ],
    ids=lambda case: getattr(case, "op", ""),
)
def test_bad_operands(sample, message):
    with pytest.raises(gradc.Error, match=f"{sample.op} .*{message}"):
        sample.module()


def test_prevent_gradient_gives_its_message():
    sample = Sample("PreventGradient", V, message="labels are fixed")
    assert_close(sample.run()[0], V)
    with pytest.raises(gradc.UnsupportedError, match="PreventGradient: labels are fixed"):
        gradient(sample)
