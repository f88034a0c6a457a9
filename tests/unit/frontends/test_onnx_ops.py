"""ONNX's ops: values against two other implementations, named sizes, gradients and refusals."""

import numpy as np
import pytest
from harness import assert_close, run, run_passes
from onnx.reference import ReferenceEvaluator
from onnx_models import load
from onnx_samples import FUSED, HEADS, IMAGES, REFERENCE, SAMPLES, Node, X, f, i64, u8

import gradc
from gradc.compiler.sizes import substituted


def each(samples):
    return pytest.mark.parametrize("node", samples, ids=str)


def values(node):
    return run(node.module(), *node.feeds.values())


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        assert result.dtype == wanted.dtype
        assert_close(result, wanted, 1e-4)


def gradient(module, *inputs):
    """Of the sum of the only output, for the input `x` or `x0`."""
    return run(gradc.grad(module, wrt=[next(iter(module.inputs))]), *inputs)[-1]


@each([node for node in SAMPLES if node.oracle == REFERENCE and node not in FUSED])
def test_values_are_the_reference_evaluators(node):
    assert_same(values(node), ReferenceEvaluator(node.model()).run(None, node.feeds))


@pytest.mark.slow
@each(SAMPLES)
def test_values_are_onnx_runtimes(node):
    session = pytest.importorskip("onnxruntime").InferenceSession(node.model().SerializeToString())
    assert_same(values(node), session.run(None, node.feeds))


@pytest.mark.slow
@each([node for node in SAMPLES if node.named])
def test_sizes_may_be_named(node):
    module = node.module(with_names=True)
    assert "?" in gradc.lower(module).as_text()
    results = gradc.compile(module)(*node.feeds.values())
    assert_same(map(np.asarray, results), values(node))


_WITH_GRADIENTS_OF_THEIR_OWN = (
    *("AffineGrid", "Attention", "Col2Im", "DeformConv", "DFT", "GridSample", "GRU", "LpPool"),
    *("LpNormalization", "LRN", "MaxRoiPool", "RoiAlign", "SoftmaxCrossEntropyLoss"),
)


@pytest.mark.slow
@each([node for node in SAMPLES if node.op in _WITH_GRADIENTS_OF_THEIR_OWN])
def test_gradients_agree_with_differences(node):
    wrt = [name for name, array in node.feeds.items() if array.dtype.kind == "f"]
    gradc.check_gradients(node.module(), node.feeds, wrt=wrt)


def test_old_softmax_takes_the_last_axes_as_one_row():
    (y,) = values(Node("Softmax", 11, X, axis=1))
    assert_close(y, np.exp(X) / np.exp(X).sum((1, 2), keepdims=True))


def test_the_padding_of_ceil_mode_is_never_averaged():
    attrs = {"kernel_shape": [2], "strides": [2], "ceil_mode": 1, "count_include_pad": 1}
    (y,) = values(Node("AveragePool", 19, np.float32([[[1, 3, 8]]]), **attrs))
    assert y.tolist() == [[[2, 8]]]


def test_reflection_may_be_longer_than_the_axis():
    (y,) = values(Node("Pad", 13, X[0, 0], [7, 5], mode="reflect"))
    assert_close(y, np.pad(X[0, 0], (7, 5), "reflect"))


@pytest.mark.parametrize("coding", [{"bits": 3}, {"radix": 3, "group_size": 5}])
def test_unpack_undoes_pack(coding):
    codes = u8(2, 11) % 3
    packing = Node("Pack", 29, codes, **coding)
    (words,) = values(packing)
    assert_same([words], ReferenceEvaluator(packing.model()).run(None, packing.feeds))
    assert_same(values(Node("Unpack", 29, words, 11, **coding)), [codes])


def test_a_slice_may_start_at_run_time():
    module = load(
        """g (float[2,3,4] x, int64[1] i) => (y) <int64[1] two = {2}> {
            end = Add(i, two)
            y = Slice(x, i, end, two)
        }"""
    )
    assert_close(run(module, X, i64(1))[0], X[..., 1:3])


@pytest.mark.parametrize(
    ("arithmetic", "length"),
    [
        ("m = Mul(n, factor)", lambda n: int(n * 1.5)),
        ("q = Div(n, three) m = Ceil(q)", lambda n: -(-n // 3)),
        ("p = Mul(n, factor) q = Add(p, three) m = Floor(q)", lambda n: int(n * 1.5) + 3),
    ],
)
def test_a_named_size_folds_through_floats(arithmetic, length):
    module = load(
        f"""g (float[size] x) => (y) {{
            factor = Constant<value_float=1.5>()
            three = Constant<value_float=3.0>()
            shape = Shape(x)
            n = Cast<to=1>(shape)
            {arithmetic}
            whole = Cast<to=7>(m)
            y = ConstantOfShape(whole)
        }}"""
    )
    (size,) = module.main.results[0].shape
    assert [substituted(size, {"size": n}) for n in range(1, 9)] == list(map(length, range(1, 9)))


def test_expand_takes_a_size_that_could_be_minus_one():
    module = load(
        """g (float[n] x) => (y) <int64[1] two = {2}, int64[1] one = {1}, int64[1] minus = {-1}> {
            shape = Shape(x)
            fewer = Sub(shape, two)
            is_kept = Equal(fewer, minus)
            target = Where(is_kept, one, fewer)
            total = ReduceSum(x)
            y = Expand(total, target)
        }"""
    )
    assert str(module.main.results[0].type) == "f32[n-2]"


def test_a_query_that_sees_no_key_has_zeros_and_a_finite_gradient():
    mask = np.arange(3)[:, None] > np.arange(5)
    node = Node("Attention", 23, *HEADS, mask)
    assert not values(node)[0][:, :, 0].any()
    dq = gradient(node.module(), *node.feeds.values())
    assert np.isfinite(dq).all()
    assert not dq[:, :, 0].any()
    assert dq[:, :, 2].all()


@pytest.mark.parametrize("masking", [{"is_causal": 1}, {}])
def test_attention_is_fused(masking):
    mask = [] if masking else [f(32, 32) > 0]
    node = Node(
        "Attention", 23, *[f(2, 32, 16)] * 3, *mask, q_num_heads=2, kv_num_heads=2, **masking
    )
    module = run_passes(node.module(), ["recognize"])
    (fused,) = [op for op in module.main.ops if op.name == "gradc.attention"]
    assert fused.attrs["kinds"] == ("scale", "causal_add" if masking else "add")


def test_a_grid_point_on_a_pixel_has_a_gradient():
    image, grid = np.float32([[[[1, 2, 7]]]]), np.zeros((1, 1, 1, 2), np.float32)
    module = Node("GridSample", 20, image, grid, align_corners=1).module()
    assert run(gradc.grad(module, wrt=["x1"]), image, grid)[-1].ravel().tolist() == [5, 0]


def test_the_gradient_passes_straight_through_quantization_unless_it_saturates():
    module = load(
        """g (float[4] x) => (y) <float scale = {0.5}, int8 zero = {100}> {
            levels = QuantizeLinear(x, scale, zero)
            y = DequantizeLinear(levels, scale, zero)
        }"""
    )
    x = np.float32([-200, -0.3, 1.25, 14])
    assert run(module, x)[0].tolist() == [-114, -0.5, 1, 13.5]
    assert gradient(module, x).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("product", "shape"), [("MatMulInteger", (3, 1)), ("ConvInteger", (1, 1, 3))]
)
def test_the_gradient_passes_straight_through_a_product_of_integers(product, shape):
    module = load(
        f"""g (float[1,1,3] x) => (y) {{
            levels, scale, zero = DynamicQuantizeLinear(x)
            sums = {product}(levels, w, zero)
            steps = Cast<to=1>(sums)
            y = Mul(steps, scale)
        }}""",
        w=np.int8([3, -2, 5]).reshape(shape),
    )
    assert_close(gradient(module, np.float32([[[-1, 0.3, 4.1]]])), [[[3, -2, 5]]])


def test_a_learned_bias_of_attention_is_trainable():
    module = load(
        """g (float[1,1,2,4] x) => (y) {
            bias = Gather(table, distances)
            y = Attention(x, x, x, bias)
        }""",
        opset=23,
        table=f(3),
        distances=i64([1, 2], [0, 1]),
    )
    assert run(gradc.grad(module, wrt="trainable"), f(1, 1, 2, 4))[-1].shape == (3,)


def test_dropout_follows_its_mode_and_its_gradient_follows_its_draw():
    x = np.ones(4000, np.float32)
    module = Node("Dropout", 13, x, 0.25, np.array(True)).module()
    assert_close(run(module, x, False)[0], x)
    y, dx = run(gradc.grad(module, wrt=["x0"]), x, True)
    assert set(y.tolist()) == {0, np.float32(4 / 3)}
    assert abs(np.mean(y == 0) - 0.25) < 0.03
    assert_close(dx, y)


@pytest.mark.parametrize(
    ("node", "mean", "deviation"),
    [
        (Node("RandomUniform", 13, shape=[5000], low=1.0, high=4.0), 2.5, 0.75**0.5),
        (Node("RandomNormalLike", 13, f(5000), mean=-2.0, scale=0.5), -2, 0.5),
        (Node("Bernoulli", 15, np.full(5000, 0.2, np.float32), dtype=6), 0.2, 0.4),
        (Node("Multinomial", 13, np.log(np.float32([[1, 4]])), sample_size=5000), 0.8, 0.4),
    ],
    ids=str,
)
def test_draws_have_their_moments(node, mean, deviation):
    (drawn,) = values(node)
    assert_close([drawn.mean(), drawn.std()], [mean, deviation], 0.03)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (Node("Reshape", 13, X, [5, -1]), r"Reshape-13 cannot reshape f32\[2,3,4\] to \[5, -1\]"),
        (Node("Conv", 11, IMAGES, f(2, 3, 1, 1)), r"cannot convolve .* in 1 groups"),
        (Node("Conv", 11, IMAGES, f(2, 4, 9, 1)), "cannot fit a window of 9 in an axis of 7"),
        (Node("MaxPool", 12, IMAGES, kernel_shape=[2]), "needs a kernel with 2 spatial axes"),
        (Node("Pad", 13, X, [0] * 6, mode="zero"), "needs 'mode' to be one of constant, reflect"),
        (Node("Gather", 13, X, [-3]), "out of range for size 2"),
        (Node("Unsqueeze", 13, X, [1, -4]), "needs distinct axes"),
        (Node("Resize", 13, X, None, [1, 0.0, 1]), "needs scales that are positive"),
        (
            Node("Resize", 13, X, None, f(3)),
            "'scales' to be a constant, but it depends on run-time",
        ),
        (Node("GlobalLpPool", 13, X, p=0), "needs a positive p, not 0"),
        (Node("Cast", 21, X, to=8), "needs the dtype string"),
        (
            Node("LSTM", 14, X, f(1, 8, 4), f(1, 8, 3), hidden_size=2),
            r"'R' to have shape \[1,8,2\]",
        ),
        (Node("Attention", 23, X, X, X), "needs a number of heads"),
        (Node("com.microsoft.Attention", 17, X, f(4, 12), num_heads=2, do_rotary=1), "do_rotary"),
    ],
    ids=str,
)
def test_bad_nodes_are_refused(node, message):
    with pytest.raises(gradc.Error, match=message):
        node.module()
