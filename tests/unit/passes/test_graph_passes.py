"""On random programs of the kinds that the graph passes look for, they change no result."""

import numpy as np
import pytest
from harness import assert_close, normal, run_passes
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import gradc
from gradc.runtime.executable import Executable

seeded = settings(max_examples=8, derandomize=True, deadline=None, database=None)


def assert_same_results(module, passes=None, **fixed):
    """Compares -O0 with the named passes, or with all of -O1."""
    inputs = [
        fixed[name] if name in fixed else normal(*type.shape, dtype=type.dtype)
        for name, type in module.inputs.items()
    ]
    changed = module if passes is None else run_passes(module, ["differentiate", *passes])
    actual = Executable(changed, int(passes is None), quick=True)(*inputs)
    for result, expected in zip(actual, Executable(module, 0, quick=True)(*inputs), strict=True):
        assert_close(result, expected)


CONVOLUTIONS = [
    "Conv2D(x, w, {})",
    "Conv2D(x, w[:, :, :2], {})",
    "DepthwiseConv2dNative(x, w[:, :, :, :1], {})",
    "Conv2DBackpropInput([4, 4, 4, 4], w, x, {})",
]
LINKS = [
    "{} * v",
    "Reshape(v, [4, 1, 1]) * {}",
    "{} * v[0]",
    "({} + v)",
    "({} - Reshape(v, [1, 4, 1, 1]))",
    "(v - {})",
    "BiasAdd({}, v, data_format=FORMAT)",
    "FusedBatchNormV3({}, v, -v, Sin(v), v * v, is_training=false, data_format=FORMAT)",
]


@settings(seeded, max_examples=15)
@given(
    st.sampled_from(CONVOLUTIONS),
    st.sampled_from(['"NHWC"', '"NCHW"']),
    st.lists(st.sampled_from(LINKS), min_size=2, max_size=3),
)
def test_fold_multipliers(convolution, layout, links):
    # Every axis has the same size, so that a multiplier fits along a wrong one too.
    lines = ["input x: f32[4, 4, 4, 4]", "input w: f32[3, 3, 4, 4]", "input v: f32[4]"]
    lines.append(
        "y = " + convolution.format('strides=[1,1,1,1], padding="SAME", data_format=FORMAT')
    )
    lines += ["y = " + link.format("y") for link in links]
    text = "\n".join([*lines, "output y"]).replace("FORMAT", layout)
    assert_same_results(gradc.parse(text), ["fold-multipliers"])


@seeded
@given(st.data(), st.booleans(), st.sampled_from(["SAME", "VALID"]), st.integers(1, 4))
def test_space_to_depth(data, is_first, padding, channels):
    strides = [data.draw(st.integers(2, 3)), data.draw(st.integers(1, 3))]
    sizes = [stride + data.draw(st.integers(0, 4)) for stride in strides]
    lengths = [size + data.draw(st.integers(0, 6)) for size in sizes]
    shape = [2, channels, *lengths] if is_first else [2, *lengths, channels]
    module = gradc.parse(f"""
        input x: f64{shape}
        input w: f64{[*sizes, channels, 3]}
        y = Conv2D(x, w, strides={[1, 1, *strides] if is_first else [1, *strides, 1]},
            padding="{padding}", data_format="{"NCHW" if is_first else "NHWC"}")
        dw = grad(Sin(y), w)
        output y, dw
    """)
    assert_same_results(module, ["space-to-depth"])


LOOP = """
input xs: {dtype}[5, 3, 3]
input w: {dtype}[3, 3]
input u: {dtype}[3, 3]
input b: {dtype}[3]
input ids: i32[5, 3]
input count: i32[]
def more(t, h) {{ return t < {count} }}
def step(t, h) {{ return t + 1, Tanh(({terms}) / 4) }}
_, h = While([0, u], cond=more, body=step)
dxs, dw, du, db = grad([h, xs, w, b], [xs, w, u, b])
output h, dxs, dw, du, db
"""
TERMS = [
    "xs[t] @ w + h @ u + b",
    "w @ xs[4 - t] + u @ h + h @ u",
    "Sin(Transpose(xs[t], [1, 0]) * b) @ Exp(w) * h",
    "Gather(w, ids[t]) @ u + h",
    'Einsum([h, w], equation="ij,kj->ki") + h * u',
    "ConcatV2([xs[t][:, :1], xs[t][:, 1:] @ w[1:, 1:]], 1) @ u * Sum(h, [0])",
    "xs[ids[t, 0]] * h + xs[ids[t, 1]] + xs[ids[t, 2]]",
    "xs[ids[t, 0]] * h + Sum(Gather(xs, ids[t]), [0])",
]
IDS = np.array([[0, 0, 1], [2, 1, 2], [4, 7, 4], [1, 1, 1], [-1, 0, 2]], np.int32)


@pytest.mark.parametrize(
    ("terms", "count"),
    [*((terms, "5") for terms in TERMS), (TERMS[2], "count"), (TERMS[6], "count")],
)
def test_loops(terms, count):
    module = gradc.parse(LOOP.format(dtype="f64", terms=terms, count=count))
    assert_same_results(module, ids=IDS, count=np.int32(4))


def test_a_half_precision_loop():
    module = gradc.parse(LOOP.format(dtype="f16", terms=f"{TERMS[0]} + {TERMS[7]}", count=5))
    assert_same_results(module, ids=IDS, count=np.int32(4))


def test_fast_math_changes_only_special_values():
    module = gradc.parse("input x: f32[2]\ny = x * 0 + x / x\noutput y")
    x = np.array([3, np.inf], np.float32)
    np.testing.assert_array_equal(gradc.compile(module)(x)[0], [1, np.nan])
    np.testing.assert_array_equal(gradc.compile(module, fast_math=True)(x)[0], [1, 1])


@settings(seeded, max_examples=12)
@given(st.data(), st.sampled_from(["", "b", "bc"]), st.sampled_from(["k", "kl"]))
def test_arrange_products(data, batch, summed):
    sizes = dict(zip("bclm", [2, 1, 3, 2], strict=True))
    sizes.update(zip("ikj", data.draw(st.permutations([16, 128, 256])), strict=True))
    x, y, z = (
        "".join(data.draw(st.permutations(batch + labels)))
        for labels in ("mi" + summed, summed + "j", "mij")
    )
    module = gradc.parse(f"""
        input x: f64{[sizes[label] for label in x]}
        input y: f64{[sizes[label] for label in y]}
        z = Einsum([x * x, y], equation="{x},{y}->{z}")
        dx, dy = grad(z * z, [x, y])
        output z, dx, dy
    """)
    assert_same_results(module)


def test_erfc_for_a_cpu_keeps_its_digits_in_the_tail():
    x = np.array([*np.linspace(-6, 9, 3001), 0, 30, np.inf, -np.inf, np.nan], np.float32)
    module = gradc.parse(f"input x: f32[{x.size}]\ny = Erfc(x)\noutput y")
    assert "erfc" not in gradc.lower(module, target="cpu").as_text()
    actual, expected = gradc.compile(module)(x)[0], special.erfc(x.astype(np.float64))
    np.testing.assert_allclose(actual[x < 2], expected[x < 2], rtol=8e-7)
    np.testing.assert_allclose(actual, expected, rtol=5e-6, atol=1e-38)
