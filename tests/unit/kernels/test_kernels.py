"""On random sizes, each kernel and its gradients are within 1e-5 of the plain form in f64."""

import numpy as np
import pytest
from accuracy import assert_accurate, kernels_of
from geometries import geometries
from harness import Sample
from harness import normal as wide_normal
from hypothesis import given, settings
from hypothesis import strategies as st

import gradc
from gradc import ops
from gradc.backends.stablehlo.lower import lower
from gradc.compiler.types import TensorType
from gradc.lowering import hlo
from gradc.lowering.targets.native import convolutions
from gradc.passes.pipeline import Options
from gradc.runtime import kernels

pytestmark = pytest.mark.skipif(kernels.instruction_set() == "none", reason="there are no kernels")
seeded = settings(
    max_examples=6,
    derandomize=True,
    deadline=None,
    database=None,
)
CHANNELS = st.sampled_from([1, 3, 8, 17, 64, 70, 130])
SIZES = st.sampled_from([2, 5, 16, 33, 97, 200, 410])


def normal(*shape, seed=0):
    return wide_normal(*shape, seed=seed, dtype=np.float32)


def check(sample, kernel):
    module = sample.module()
    assert any(called.name.startswith(kernel) for called in kernels_of(module))
    assert_accurate(module, *sample.inputs)


def traced(function, *inputs):
    return gradc.trace(function, *(TensorType(x.dtype, x.shape) for x in inputs))


@seeded
@given(st.data(), st.sampled_from([2, 2, 3]), CHANNELS, CHANNELS, st.sampled_from([1, 1, 3]))
def test_convolution(data, rank, inputs, outputs, groups):
    shape, sizes, attrs = data.draw(geometries(rank, inputs * groups, True, longest=36 // rank**2))
    sample = Sample(
        f"Conv{rank}D", normal(*shape), normal(*sizes, inputs, outputs * groups), **attrs
    )
    assert_accurate(sample.module(), *sample.inputs)


@seeded
@given(st.data(), st.sampled_from([1, 2, 5, 20]), st.sampled_from([2, 3, 18]), st.integers(2, 12))
def test_small_groups_under_a_large_window(data, inputs, outputs, groups):
    stride, dilation = data.draw(st.sampled_from([(1, 1), (2, 1), (1, 2)]))
    attrs = {"strides": [1, stride, stride, 1], "dilations": [1, dilation, dilation, 1]}
    pads = [0, 0, *data.draw(st.lists(st.integers(0, 6), min_size=4, max_size=4)), 0, 0]
    x, filter = normal(2, 21, 18, inputs * groups), normal(5, 4, inputs, outputs * groups)
    check(
        Sample("Conv2D", x, filter, padding="EXPLICIT", explicit_paddings=pads, **attrs), "direct"
    )


@seeded
@given(st.sampled_from([2, 4]), CHANNELS, CHANNELS, st.data())
def test_winograd(tile, inputs, outputs, data):
    batch, height, width = (
        data.draw(st.integers(low, high)) for low, high in [(1, 5), (3, 30), (3, 30)]
    )
    pads = [0, 0, *(data.draw(st.integers(0, 3)) for _ in range(4)), 0, 0]
    attrs = {"strides": [1] * 4, "padding": "EXPLICIT", "explicit_paddings": pads}
    sample = Sample(
        "Conv2D", normal(batch, height, width, inputs), normal(3, 3, inputs, outputs), **attrs
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(convolutions, "_cost", lambda conv, other: other != tile)
        check(sample, f"winograd{tile}")


@seeded
@given(st.data(), CHANNELS.filter(lambda count: count > 1))
def test_depthwise_convolution(data, channels):
    shape, sizes, attrs = data.draw(geometries(2, channels, is_dilated=True, longest=36))
    filter = normal(*sizes, channels, 1)
    check(Sample("DepthwiseConv2dNative", normal(*shape), filter, **attrs), "depthwise")


@seeded
@given(st.data(), st.sampled_from([2, 2, 3]), CHANNELS, st.sampled_from(["MaxPool", "AvgPool"]))
def test_pooling_with_ties_and_nan(data, rank, channels, op):
    shape, _, attrs = data.draw(geometries(rank, channels, is_dilated=False, longest=80 // rank**2))
    if op == "AvgPool" and attrs.pop("explicit_paddings", None):
        attrs["padding"] = "SAME"
    x = np.round(normal(*shape))
    x[x > 2] = data.draw(st.sampled_from([3, np.nan, -np.inf]))
    sample = Sample(op if rank == 2 else f"{op}3D", x, **attrs)
    assert_accurate(sample.module(), x)


@seeded
@given(SIZES, SIZES, SIZES, st.lists(st.integers(1, 3), max_size=3), st.randoms())
def test_product_in_any_layout(rows, depth, columns, batch, random):
    sizes = dict(zip("mknabc", [rows, depth, columns, *batch], strict=False))
    terms = [
        random.sample([*own, *"abc"[: len(batch)]], 2 + len(batch)) for own in ("mk", "kn", "mn")
    ]
    x, y = (normal(*(sizes[label] for label in terms[index]), seed=index) for index in (0, 1))
    sample = Sample("Einsum", [x, y], equation="{},{}->{}".format(*map("".join, terms)))
    assert_accurate(sample.module(), x, y)


@pytest.mark.parametrize("shape", [(5000, 9, 20), (7, 3000, 40), (20, 30, 3000)])
def test_long_product(shape):
    check(Sample("MatMul", normal(*shape[:2]), normal(*shape[1:])), "product")


def test_a_loop_packs_its_weight_once():
    def recur(x, w):
        return hlo.scan(lambda state, _: [ops.Tanh(state[0] @ w)], 3, [x])[0]

    inputs = normal(13, 70), normal(70, 70) / 8
    module = traced(recur, *inputs)
    assert [kernel.name for kernel in kernels_of(module)].count("pack_right") == 2
    assert_accurate(module, *inputs)


LAYERS = {
    "product": lambda x, w: ops.Reshape(ops.Reshape(x, [-1, 64]) @ w[1, 1], x.shape),
    "direct": lambda x, w: ops.Conv2D(x, w, strides=[1, 2, 2, 1], padding="SAME"),
    "winograd": lambda x, w: ops.Conv2D(x, w, strides=[1] * 4, padding="SAME"),
    "depthwise": lambda x, w: ops.DepthwiseConv2dNative(
        x, w[..., :1], strides=[1] * 4, padding="SAME"
    ),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_kernel_adds_its_bias_and_clips(layer):
    inputs = (
        np.round(normal(2, 16, 16, 64)),
        np.round(normal(3, 3, 64, 64)) / 8,
        np.round(normal(64)) + 0.06,
    )
    module = traced(lambda x, w, b: ops.Relu6(LAYERS[layer](x, w) + b), *inputs)
    forward = kernels_of(module)[0]
    assert forward.name.startswith(layer) and (forward.low, forward.high) == (0, 6)
    assert_accurate(module, *inputs)


@seeded
@given(
    SIZES,
    CHANNELS,
    st.sampled_from([ops.Identity, ops.Relu, ops.Relu6]),
    st.booleans(),
    st.sampled_from([0, 4]),
)
def test_batch_norm(rows, channels, activation, has_residual, mean):
    def block(x, scale, offset, residual):
        y, *statistics = ops.FusedBatchNormV3(x, scale, offset, [], [], is_training=True)
        return [activation(y + residual if has_residual else y), *statistics[:2]]

    shape = (3, rows, 5, channels)
    inputs = (
        normal(*shape) + mean,
        3 * normal(channels),
        normal(channels, seed=1),
        normal(*shape, seed=1),
    )
    assert_accurate(traced(block, *inputs), *inputs)


@seeded
@given(SIZES, SIZES.filter(lambda size: size > 8), st.booleans())
def test_layer_norm(rows, columns, is_centered):
    inputs = normal(rows, columns) + 3, normal(columns), normal(columns, seed=1)
    check(Sample("gradc.layer_norm", *inputs, epsilon=1e-3, is_centered=is_centered), "layer_norm")


@pytest.mark.parametrize(
    ("op", "attrs"),
    [("gelu", {"approximate": False}), ("gelu", {"approximate": True}), ("silu", {})],
)
def test_gated_activation(op, attrs):
    x = np.linspace(-12, 12, 100_003, dtype=np.float32)
    x[:3] = np.nan, np.inf, -np.inf
    check(Sample(f"gradc.{op}", x, **attrs), "gated")


@seeded
@given(SIZES, SIZES.filter(lambda size: size > 8), st.sampled_from([0, np.nan, np.inf, -np.inf]))
def test_softmax_and_cross_entropy(rows, classes, odd):
    logits, labels = 10 * normal(rows, classes), np.arange(rows) % (classes + 2) - 1
    logits[1, 3], labels[-1] = odd, 2**32
    check(Sample("Softmax", logits), "softmax")
    check(Sample("SparseSoftmaxCrossEntropyWithLogits", logits, labels), "cross_entropy")


@st.composite
def attentions(draw):
    batch, heads, depth, value_depth = (
        draw(st.sampled_from(sizes)) for sizes in ([1, 2], [1, 3], [4, 40], [7, 70])
    )
    queries, keys = draw(SIZES), draw(SIZES)
    q, k = normal(batch, queries, heads, depth), normal(batch, keys, heads, depth, seed=1)
    v = normal(batch, keys, heads, value_depth, seed=2)
    kinds = [
        "scale",
        *draw(
            st.lists(
                st.sampled_from(["add", "mask", "causal_scale", "causal_add", "causal_mask"]),
                max_size=3,
            )
        ),
    ]
    fills = {
        "causal_add": [-np.inf, -2.0],
        "mask": [-1e9, -np.inf, 1.0],
        "causal_mask": [-1e9, -np.inf, 1.0],
    }
    numbers = [depth**-0.5, *(draw(st.sampled_from(fills.get(kind, [0.5]))) for kind in kinds[1:])]
    tensors = []
    for seed, kind in enumerate(kinds):
        if kind in ("add", "mask"):
            shape = [draw(st.sampled_from([1, size])) for size in (batch, heads, queries, keys)]
            tensor = normal(*shape, seed=seed)
            tensors.append(
                tensor if kind == "add" else (tensor > -1) & (np.arange(shape[-1]) < 150)
            )
    if draw(st.integers(0, 3)) == 0:
        draw(st.sampled_from([q, k, v]))[0, -1, 0, 0] = draw(st.sampled_from([np.nan, np.inf]))
    attrs = {
        "horizons": [draw(st.sampled_from([0, 0, 40, -1]))] * len(kinds),
        "zeroes_nan": draw(st.booleans()),
    }
    return Sample("gradc.attention", q, k, v, *tensors, kinds=kinds, numbers=numbers, **attrs)


@settings(seeded, max_examples=2 * seeded.max_examples)
@given(attentions())
def test_attention(sample):
    check(sample, "attention")


@pytest.mark.parametrize("height", [1, 9])
def test_a_model_with_channels_first_keeps_them_last_between_its_layers(height):
    layout = {"data_format": "NCHW", "padding": "SAME"}

    def model(x, first, second, scale):
        y = ops.Conv2D(x, first, strides=[1] * 4, **layout)
        y = ops.Relu(ops.FusedBatchNormV3(y, scale, scale, [], [], data_format="NCHW")[0])
        y = ops.MaxPool(y, ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2], **layout)
        y = y * ops.Sigmoid(ops.Mean(y, [2, 3], keep_dims=True))
        y = ops.Pad(ops.ConcatV2([y, y[:, :3]], 1), [[0, 0], [0, 0], [0, 0], [1, 2]])
        return ops.Mean(ops.Conv2D(y, second, strides=[1] * 4, **layout), [2, 3])

    inputs = normal(2, 4, height, 10), normal(3, 3, 4, 8), normal(3, 3, 11, 5), normal(8)
    module = traced(model, *inputs)
    step = gradc.grad(module, ["first", "second", "scale"])
    main = lower(step, Options("cpu", native=True)).legalized.main
    assert [op.name for op in main.ops].count("stablehlo.transpose") == 1
    assert_accurate(module, *inputs)


@pytest.mark.parametrize("shape", [(64, 32, 3, 3), (136, 24, 1, 7), (8, 264, 2, 2, 2)])
def test_a_filter_moves_between_layouts(shape):
    filter, order = normal(*shape), [*range(2, len(shape)), 1, 0]
    check(Sample("Transpose", filter, order), "features_last")
    back = np.argsort(order).tolist()
    check(Sample("Transpose", filter.transpose(order).copy(), back), "features_first")
