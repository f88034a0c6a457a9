"""Each spelling of a layer becomes its fused op and keeps its values. A near miss stays."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from accuracy import assert_accurate, with_cotangents
from harness import assert_close, normal, run, run_passes

import gradc
from gradc import ops
from gradc.compiler.ir import walk
from gradc.compiler.types import TensorType
from gradc.lowering import traits
from gradc.runtime import xla


def arrays(*shapes):
    return [normal(*shape, seed=seed, dtype=np.float32) for seed, shape in enumerate(shapes)]


def traced(function, inputs):
    return gradc.trace(function, *(TensorType(x.dtype, x.shape) for x in inputs))


def fused_ops(module):
    return [op for op in walk(run_passes(module, ["recognize"]).main) if op.name in traits.FUSED]


def fused_op(function, inputs):
    """The one fused op that the function becomes, after a check of its values and gradients."""
    module = traced(function, inputs)
    (op,) = fused_ops(module)
    assert_accurate(module, *inputs)
    return op


def mean(x):
    return ops.Mean(x, [-1], keep_dims=True)


GELUS = {
    "erf": lambda x: 0.5 * x * (1 + ops.Erf(x / math.sqrt(2))),
    "erfc": lambda x: x * ops.Erfc(-x * 0.7071068) / 2,
    "tanh": lambda x: x * (0.5 + 0.5 * ops.Tanh(0.79788456 * (x + 0.044715 * x**3))),
    "tanh, factored": lambda x: 0.5 * x * (1 + ops.Tanh(x * 0.7978846 * (1 + 0.044715 * x * x))),
}


@pytest.mark.parametrize("name", GELUS)
def test_gelu(name):
    op = fused_op(lambda x: GELUS[name](3 * x), arrays((32, 40)))
    assert (op.name, op.attrs["approximate"]) == ("gradc.gelu", name.startswith("tanh"))


def test_silu():
    assert fused_op(lambda x: ops.Sigmoid(x) * x, arrays((32, 40))).name == "gradc.silu"


def folded_norm(x, scale, offset):
    gain = ops.Rsqrt(mean(ops.SquaredDifference(x, mean(x))) + 1e-5) * scale
    return x * gain + (offset - mean(x) * gain)


def norm_by_batch_norm(x, scale, offset):
    ones, zeros = ops.Fill([32], 1.0), ops.Fill([32], 0.0)
    rows = ops.Reshape(x, [1, 32, 40, 1])
    y = ops.FusedBatchNormV3(rows, ones, zeros, [], [], epsilon=1e-5, data_format="NCHW")[0]
    return ops.Reshape(y, x.shape) * scale + offset


def norm_of_centered(x, scale, offset):
    centered = x - mean(x)
    return centered * ops.Rsqrt(mean(centered * centered) + 1e-5) * scale + offset


NORMS = {
    "of centered": norm_of_centered,
    "divided": lambda x, g, b: (x - mean(x)) / ops.Sqrt(mean((x - mean(x)) ** 2) + 1e-5) * g + b,
    "by moments": lambda x, g, b: b + (x - mean(x)) * ops.Rsqrt(mean(x * x) - mean(x) ** 2 + 1e-5),
    "folded": folded_norm,
    "as batch norm": norm_by_batch_norm,
    "rms": lambda x, g, b: x * (mean(ops.Square(x)) + 1e-5) ** -0.5 * (1 + g),
}


@pytest.mark.parametrize("name", NORMS)
def test_norm(name):
    op = fused_op(NORMS[name], arrays((4, 8, 40), (40,), (40,)))
    assert op.attrs == {"epsilon": np.float32(1e-5), "is_centered": name != "rms"}


LOWER = np.tril(np.ones((24, 24), np.float32))
HEADS = [(2, 3, 24, 8)] * 3


def attend(change, after=ops.Identity):
    def attention(q, k, v, *others):
        return after(ops.Softmax(change(ops.BatchMatMulV2(q, k, adj_y=True), *others))) @ v

    return attention


def is_visible():
    positions = ops.Range(0, 24, 1)
    return positions[:, None] >= positions


def grouped_attention(q, k, v):
    scores = ops.Einsum([k, q], equation="bshd,bthgd->bhgts")
    weights = ops.Exp(scores - ops.Max(scores, [-1], keep_dims=True))
    weights /= ops.Sum(weights, [-1], keep_dims=True)
    return ops.Einsum([v, weights], equation="bshd,bhgts->bthgd")


def merged_heads(scores, bias):
    return ops.Reshape(ops.Reshape(scores, [2, 3, 24, 24]) + bias, [6, 24, 24])


ATTENTIONS = [
    (attend(lambda s: ops.SelectV2(is_visible(), s / 3, -1e9)), HEADS, "scale causal_mask"),
    (attend(lambda s: ops.SelectV2(~is_visible(), -np.inf, s) * 2), HEADS, "causal_mask scale"),
    (attend(lambda s: s * LOWER - 1e4 * (1 - LOWER)), HEADS, "causal_scale causal_add"),
    (
        attend(lambda s: s + (1 - ops.MatrixBandPart(ops.Fill([24, 24], 1.0), -1, 2)) * -1e9),
        HEADS,
        "causal_add",
    ),
    (attend(lambda s: s + LOWER.T), HEADS, "add"),
    (
        attend(lambda s, bias, pad: ops.SelectV2(pad > 1, -1e9, bias + s)),
        [*HEADS, (3, 24, 24), (2, 1, 1, 24)],
        "add mask",
    ),
    (attend(merged_heads), [(6, 24, 8)] * 3 + [(2, 1, 24, 24)], "add"),
    (
        attend(ops.Identity, lambda w: ops.SelectV2(ops.IsNan(w), 0.0, w)),
        [(40, 8), (30, 8), (30, 5)],
        "",
    ),
    (grouped_attention, [(2, 24, 3, 2, 8), (2, 20, 3, 8), (2, 20, 3, 5)], ""),
]


@pytest.mark.parametrize(("function", "shapes", "kinds"), ATTENTIONS)
def test_attention(function, shapes, kinds):
    assert fused_op(function, arrays(*shapes)).attrs["kinds"] == tuple(kinds.split())


def test_attention_as_jax_exports_it():
    def attention(q, k, v):
        return jax.nn.softmax(jnp.where(jnp.tri(24, dtype=bool), q @ k.mT, -1e9)) @ v

    inputs = arrays(*HEADS)
    module = gradc.parse(jax.jit(attention).lower(*inputs).as_text())
    assert [op.attrs["kinds"] for op in fused_ops(module)] == [("causal_mask",)]
    assert_accurate(module, *inputs)


def losses(x, w, b, labels):
    logits = ops.MatMul(x, w, transpose_b=True) + b
    return ops.SparseSoftmaxCrossEntropyWithLogits(logits, labels)[0]


@pytest.mark.parametrize("total", [lambda x: ops.Mean(x, [0]), ops.L2Loss])
def test_loss_with_its_product(total):
    inputs = [*arrays((520, 4), (2100, 4), (2100,)), np.arange(520)]
    assert fused_op(lambda *xs: total(losses(*xs)), inputs).name == "gradc.linear_loss"


def test_a_tied_head_reads_its_table_as_it_lies():
    def tied(x, table, labels):
        logits = x @ ops.Transpose(table, [1, 0])
        return ops.SparseSoftmaxCrossEntropyWithLogits(logits, labels)[0]

    fused = fused_op(tied, [*arrays((520, 4), (2100, 4)), np.arange(520)])
    assert fused.attrs["transposed"]
    assert fused.operands[1].op is None


def test_a_loss_is_computed_once_with_its_gradient():
    inputs = [*arrays((520, 4), (2100, 4), (2100,)), np.arange(520)]
    module = gradc.grad(traced(lambda *xs: ops.Mean(losses(*xs), [0]), inputs), "*")
    shared = run_passes(module, ["recognize", "differentiate", "share-losses"])
    assert shared.main.op_names & traits.FUSED == {"gradc.linear_loss_grad"}


NEAR_MISSES = {
    "another cubic": lambda x: x * (0.5 + 0.5 * ops.Tanh(0.79788456 * (x + 0.0447 * x**3))),
    "clipped": lambda x: 0.5 * x * (1 + ops.Erf(ops.Maximum(x, -3.0) / math.sqrt(2))),
    "epsilon outside": lambda x: (x - mean(x)) / (ops.Sqrt(mean((x - mean(x)) ** 2)) + 1e-6),
    "across the rows": lambda x: x * ops.Rsqrt(ops.Mean(x * x, [-1]) + 1e-5),
    "stopped": lambda x: x * ops.Rsqrt(mean(x * ops.StopGradient(x)) + 1e-5),
    "gate is an output": lambda x: [(gate := ops.Erf(x / math.sqrt(2))), 0.5 * x * (1 + gate)],
    "weights are an output": lambda x: [(weights := ops.Softmax(x @ x)), weights @ x],
    "negative scale": lambda x: ops.Softmax(x @ x * -1) @ x,
    "summed over the queries": lambda x: ops.MatMul(ops.Softmax(x @ x), x, transpose_a=True),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_miss(name):
    assert fused_ops(traced(NEAR_MISSES[name], arrays((40, 40)))) == []


GELU_TEXT = "input x: f32[2000]\nhalf = 0.5 * x\ny = half * (1 + Erf(x * 0.70710678))\noutput y"


def test_nothing_is_fused_across_a_value_that_a_gradient_is_taken_for():
    module = gradc.parse(GELU_TEXT)
    assert len(fused_ops(gradc.grad(module, "x"))) == 1
    assert fused_ops(gradc.grad(module, "half")) == []


def test_nothing_is_fused_across_a_registered_gradient(scratch_registries):
    gradc.register_gradient("Erf", lambda op, dy: [None])
    x = np.zeros(2000, np.float32) + 10
    assert fused_ops(gradc.parse(GELU_TEXT)) == []
    assert_close(run(gradc.grad(gradc.parse(GELU_TEXT), "x"), x)[1], np.ones(2000))


@pytest.mark.parametrize("stage", ["graph", "grad"])
def test_a_plug_in_sees_the_parts(scratch_registries, stage):
    seen = set()
    gradc.register_pass("look", lambda function: seen.update(function.op_names) or function, stage)
    gradc.lower(gradc.grad(gradc.parse(GELU_TEXT), "x"), target="cpu")
    assert "Erf" in seen and seen.isdisjoint(traits.FUSED)


def run_for(target, module, inputs):
    """Runs on the CPU the code that is exported for a target. Returns its memory too."""
    text = gradc.lower(module, target=target).as_text()
    assert "custom_call" not in text
    executable = xla.compile_stablehlo(text, jax.devices("cpu")[0], quick=True)
    buffers = jax.device_put(inputs, jax.devices("cpu")[0])
    return executable.execute(buffers), xla.memory_of(executable).temporaries


def causal(fill):
    def attention(q, k, v):
        positions = ops.Range(0, q.shape[-2], 1)
        return attend(lambda s: ops.SelectV2(positions[:, None] >= positions, s, fill))(q, k, v)

    return attention


@pytest.mark.parametrize(("fill", "last_value"), [(-1e9, 1), (-3.0, 1), (-1e9, np.nan)])
def test_blocks_in_stablehlo_skip_only_what_has_no_effect(fill, last_value):
    inputs = arrays(*[(1, 12, 700, 4)] * 3)
    inputs[2][0, 0, -1, 0] = last_value
    module, inputs = with_cotangents(traced(causal(fill), inputs), inputs)
    results, _ = run_for("cpu", module, inputs)
    for actual, expected in zip(results, gradc.compile(module, opt_level=0)(*inputs), strict=True):
        assert_close(actual, expected, 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["cpu", "gpu"])
def test_exported_attention_and_loss_hold_no_large_tensor(target):
    def model(q, k, v, w, b, labels):
        rows = ops.Reshape(causal(-1e9)(q, k, v), [-1, 4])
        return ops.Mean(losses(rows, w, b, labels), [0])

    inputs = [
        *arrays(*[(1, 2, 8200, 4)] * 3, (9000, 4), (9000,)),
        np.arange(16400, dtype=np.int32) % 9000,
    ]
    module = gradc.grad(traced(model, inputs), ["q", "k", "v", "w", "b"])
    results, temporaries = run_for(target, module, inputs)
    plain = gradc.compile(module, opt_level=0)
    assert temporaries < plain.memory().temporaries / 2
    for actual, expected in zip(results, plain(*inputs), strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize("length", [1024, 4096])
def test_causal_attention_takes_memory_linear_in_its_length(length):
    module = traced(causal(-1e9), arrays(*[(1, 8, length, 16)] * 3))
    memory = gradc.compile(gradc.grad(module, ["q", "k", "v"])).memory()
    assert memory.temporaries < 20_000 * length


def test_products_that_share_an_operand_are_merged():
    def projections(x, first, second):
        rows = ops.Reshape(x, [6, 64])
        return [
            rows @ first,
            ops.Einsum([x, second], equation="bsw,whd->bshd"),
            rows @ ops.Tanh(first),
        ]

    inputs = arrays((2, 3, 64), (64, 70), (64, 4, 20))
    module, inputs = with_cotangents(traced(projections, inputs), inputs)
    merged = run_passes(module, ["merge-products", "differentiate", "legalize"])
    assert [op.name for op in merged.main.ops].count("stablehlo.dot_general") == 6
    for actual, expected in zip(run(merged, *inputs), run(module, *inputs), strict=True):
        assert_close(actual, expected, 1e-4)


def normalized_by_moments(x, scale, offset, axes=(0, 2, 3), center=lambda x: x, spread=None):
    deviations = x - ops.Mean(center(x), list(axes), keep_dims=True)
    squares = spread(deviations) if spread else deviations * deviations
    moments = [ops.Mean(terms, list(axes)) for terms in (x, squares)]
    attrs = {"epsilon": 1e-3, "data_format": "NCHW", "is_training": False}
    return ops.FusedBatchNormV3(x, scale, offset, *moments, **attrs)[0]


def trains_batch_norm(module):
    return any(op.attrs.get("is_training") for op in run_passes(module, ["recognize"]).main.ops)


IMAGES = arrays((4, 8, 8, 8), (8,), (8,))


@pytest.mark.parametrize("spread", [None, ops.Square])
def test_a_batch_norm_that_is_given_its_input_s_moments(spread):
    module = traced(lambda *inputs: normalized_by_moments(*inputs, spread=spread), IMAGES)
    assert trains_batch_norm(module)
    assert_accurate(module, *IMAGES)


@pytest.mark.parametrize(
    "change",
    [
        {"axes": (0, 1, 2)},
        {"center": ops.Relu},
        {"center": ops.StopGradient},
        {"spread": lambda deviations: deviations * abs(deviations)},
    ],
)
def test_a_batch_norm_with_other_statistics_stays(change):
    module = traced(lambda *inputs: normalized_by_moments(*inputs, **change), IMAGES)
    assert not trains_batch_norm(module)
