"""Ops against TensorFlow's own kernels and gradients, over their attributes."""

import itertools

import numpy as np
import pytest
from harness import Sample, assert_close, normal, run, uniform
from samples import ragged, recurrent, sparse_entries, sparse_selections

import gradc
from gradc.compiler.signatures import find_signature

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
pytestmark = pytest.mark.slow
F32 = np.float32
QUANTIZED = {"i8": tf.qint8, "u8": tf.quint8, "i16": tf.qint16, "u16": tf.quint16, "i32": tf.qint32}


def grid(**choices):
    return [dict(zip(choices, row, strict=True)) for row in itertools.product(*choices.values())]


def cases(**choices):
    return pytest.mark.parametrize("attrs", grid(**choices), ids=str)


def kernel(sample, operands, **attrs):
    signature = find_signature(sample.op)
    names = [operand.name for operand in signature.operands]
    named = dict(zip(names, signature.group(operands), strict=True))
    return tf.nest.flatten(getattr(tf.raw_ops, sample.op)(**named, **sample.attrs | attrs))


def assert_agrees(sample, differentiated=(), tolerance=2e-5):
    """Compares every result, and the gradients of the results with the `differentiated` numbers."""
    operands = [tf.constant(x) if isinstance(x, np.ndarray) else x for x in sample.operands]
    floats = [x for x in operands if tf.is_tensor(x) and x.dtype.is_floating]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(floats if differentiated else [])
        expected = kernel(sample, operands)
    module, cotangents = sample.module(), []
    if differentiated:
        ys = [expected[index] for index in differentiated]
        cotangents = [normal(*y.shape, seed=9, dtype=y.dtype.as_numpy_dtype) for y in ys]
        seeds = list(map(tf.constant, cotangents))
        expected += tape.gradient(ys, floats, seeds, unconnected_gradients="zero")
        given = dict(zip(differentiated, cotangents, strict=True))
        types = enumerate(module.outputs.values())
        cotangents = [
            given.get(i, np.zeros(y.shape, y.dtype)) for i, y in types if y.dtype.kind == "f"
        ]
        module = gradc.vjp(module, "x*")
    for found, wanted in zip(run(module, *sample.inputs, *cotangents), expected, strict=True):
        assert_close(found, tf.convert_to_tensor(wanted), tolerance)


@cases(
    preprocess_collapse_repeated=[False, True],
    ctc_merge_repeated=[False, True],
    ignore_longer_outputs_than_inputs=[False, True],
)
def test_ctc_loss(attrs):
    # Repeats; padding by blanks; no path unless repeats stay apart; and a row that is too short.
    rows = [[0, 0, 2, 1], [1, 3, 3], [2, 2], [0, 1, 0]]
    frames = np.int32([7, 4, 2, 2 if attrs["ignore_longer_outputs_than_inputs"] else 3])
    places = np.array([[b, i] for b, row in enumerate(rows) for i in range(len(row))])
    labels = np.concatenate(rows, dtype=np.int32)
    assert_agrees(Sample("CTCLoss", 3 * normal(7, 4, 4), places, labels, frames, **attrs), [0])


STATE = [(2, 3), (2, 3), (7, 12), (3,), (3,), (3,), (12,)]
CELL, BLOCK = recurrent.numbers((2, 4), *STATE), recurrent.numbers((5, 2, 4), *STATE)


@cases(use_peephole=[False, True], cell_clip=[-1.0, 0.4])
def test_lstm(attrs):
    cs_and_h = [1, 6] if attrs["cell_clip"] < 0 else []  # TensorFlow's gradient ignores the clip.
    assert_agrees(Sample("LSTMBlockCell", *CELL, forget_bias=0.3, **attrs))
    assert_agrees(Sample("BlockLSTM", np.array(5), *BLOCK, forget_bias=0.3, **attrs), cs_and_h)
    assert_agrees(Sample("BlockLSTMV2", np.array(5), *BLOCK, **attrs))


@cases(use_peephole=[False, True])
def test_lstm_gradient_ops(attrs):
    rows = [x / 3 for x in recurrent.numbers(*[(5, 2, 3)] * 9)]
    assert_agrees(Sample("LSTMBlockCellGrad", *CELL, *(x[0] for x in rows[:8]), **attrs))
    assert_agrees(Sample("BlockLSTMGrad", np.array(3), *BLOCK, *rows, **attrs))
    assert_agrees(Sample("BlockLSTMGradV2", np.array(5), *BLOCK, *rows, **attrs))


def test_gru():
    operands = recurrent.numbers((2, 4), (2, 3), (7, 6), (7, 3), (6,), (3,), *[(2, 3)] * 4)
    assert_agrees(Sample("GRUBlockCell", *operands[:6]))
    assert_agrees(Sample("GRUBlockCellGrad", *operands))


@cases(window_size=[2, 16, 25, 60], stride=[1, 30], magnitude_squared=[False, True])
def test_spectrogram(attrs):
    assert_agrees(Sample("AudioSpectrogram", normal(59, 2, dtype=F32), **attrs))


@cases(
    lower_frequency_limit=[0.0, 130.0],
    upper_frequency_limit=[3700.0, 8000.0],
    filterbank_channel_count=[13, 80],
)
def test_mfcc(attrs):
    power = uniform(0, 9, 2, 3, 129, dtype=F32) * F32([[1], [0], [1e-6]])
    assert_agrees(Sample("Mfcc", power, np.array(16000, np.int32), **attrs), tolerance=1e-4)


RANGES = F32([[-1.3, 0.5, -4, 0], [2.1, 3, -1, 0]])


@cases(T=list(QUANTIZED), mode=["MIN_COMBINED", "MIN_FIRST", "SCALED"], narrow_range=[False, True])
def test_quantize_and_dequantize(attrs):
    x, options = uniform(-4, 4, 4, 50, dtype=F32), {"ensure_minimum_range": 0.2}
    if attrs["mode"] == "SCALED" and attrs["narrow_range"]:
        options["round_mode"] = "HALF_TO_EVEN"
    # An f32 holds only 24 bits of an i32. For u8, oneDNN's kernel rounds in another way.
    slack = 512 if attrs["T"] == "i32" else (attrs["T"], attrs["mode"]) == ("u8", "MIN_FIRST")
    ranges = [(-1, RANGES[0, i, ...], RANGES[1, i, ...]) for i in range(4)]
    for axis, low, high in ranges + [(0, *RANGES)] * (attrs["mode"] != "MIN_FIRST"):
        sample = Sample("QuantizeV2", x, low, high, axis=axis, **attrs, **options)
        levels, *used = kernel(sample, sample.operands, T=QUANTIZED[attrs["T"]])
        found, *found_range = sample.run()
        # TensorFlow's highest i32 wraps around, and so does this difference.
        assert abs(found.astype(np.int32) - levels.numpy().astype(np.int32)).max() <= slack
        assert_close(np.stack(found_range), np.stack(used))
        inverse = {"axis": axis, "mode": attrs["mode"], "narrow_range": attrs["narrow_range"]}
        sample = Sample("Dequantize", levels.numpy().astype(found.dtype), *found_range, **inverse)
        assert_close(sample.run()[0], kernel(sample, [levels, *used])[0])


@cases(k=[1, 9], is_max_k=[False, True], aggregate_to_topk=[False, True], recall_target=[0.7, 0.99])
def test_approximate_top_k(attrs):
    sample = Sample("ApproxTopK", normal(2100, 2, dtype=F32), reduction_dimension=0, **attrs)
    expected = tf.function(lambda x: kernel(sample, [x]), jit_compile=True)(*sample.inputs)
    for found, wanted in zip(sample.run(), expected, strict=True):
        assert_close(found, wanted)


PLACES = np.argwhere(normal(3, 4, 5) > 0.6)
SPARSE = PLACES, normal(len(PLACES)), np.array([3, 4, 5])


@pytest.mark.parametrize("op", ["Mul", "Div"])
@pytest.mark.parametrize("shape", [(), (5,), (3, 1, 5)])
def test_sparse_with_dense(op, shape):
    assert_agrees(Sample(f"SparseDenseCwise{op}", *SPARSE, normal(*shape)), [0] if shape else [])


@pytest.mark.parametrize("axes", [[], [1], [-1, 0], [0, 1, 2]])
@cases(keep_dims=[False, True])
def test_sparse_reductions(axes, attrs):
    assert_agrees(Sample("SparseReduceSum", *SPARSE[:2], [3, 4, 5], axes, **attrs))
    assert_agrees(Sample("SparseReduceMax", *SPARSE[:2], [3, 4, 5], axes, **attrs))


def test_other_sparse_ops():
    shuffled = PLACES[np.argsort(SPARSE[1])]
    assert_agrees(Sample("SparseSoftmax", *SPARSE), [0])
    assert_agrees(Sample("SparseReorder", shuffled, *SPARSE[1:]), [1])
    assert_agrees(Sample("SparseReshape", PLACES, SPARSE[2], np.array([2, -1, 3, 1])))
    for sample in (*sparse_entries.SAMPLES, *sparse_selections.SAMPLES, *ragged.SAMPLES):
        assert_agrees(sample)


OUTER, INNER = np.array([0, 2, 2, 5]), np.array([0, 1, 4, 4, 6, 7])


@pytest.mark.parametrize("shape", [-1, [3, 3, -1, 2], [2, 2, 2, -1], [5, 4, 1, 2]])
@pytest.mark.parametrize("default", [np.array(7.0), normal(2)], ids=["scalar", "element"])
def test_ragged_to_dense(shape, default):
    ids = [np.repeat(np.arange(splits.size - 1), np.diff(splits)) for splits in (OUTER, INNER)]
    for kinds, tensors in (
        (["ROW_SPLITS"] * 2, [OUTER, INNER]),
        (["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"], [3, *ids]),
    ):
        operands = shape, normal(7, 2), default, tensors
        assert_agrees(Sample("RaggedTensorToTensor", *operands, row_partition_types=kinds))


def test_ragged_to_sparse():
    assert_agrees(Sample("RaggedTensorToSparse", [OUTER, INNER], normal(7, 2, 3)), [1])


@pytest.mark.parametrize("indices", [[2, 2, 0], [[1, 2], [0, 0]]])
def test_ragged_gather(indices):
    rank = np.ndim(indices) + 1
    operands = [OUTER, INNER], normal(7, 2), np.array(indices)
    assert_agrees(Sample("RaggedGather", *operands, OUTPUT_RAGGED_RANK=rank))


def test_ragged_range():
    assert_agrees(Sample("RaggedRange", [0.5, 2.0, 1.0], [2.0, 0.9, 1.0], [0.4, -0.5, 1.0]))
    assert_agrees(Sample("RaggedRange", [0, 7, 3], [7, 0, 1], [3, -3, 1], Tsplits=np.int32))
