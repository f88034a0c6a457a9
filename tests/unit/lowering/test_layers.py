"""The layers as users write them, and reductions whose axes are left out."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc import ops
from gradc.backends.graphdef.export import to_graph_def
from gradc.frontends.text.printer import print_module
from gradc.passes.pipeline import Stage, run_pipeline

BLOCK = """
input x: f32[batch, 4, 2, 3]
param scale: f32[3] = 1
h = RmsNorm(LayerNorm(x, scale, scale), scale)
loss = Mean(Gelu(Attention(h, h, h, causal=true)))
dx = grad(loss, x)
output loss, dx
"""
X = normal(2, 4, 2, 3, dtype=np.float32)


def test_layers_take_the_fused_gradients_and_print_as_they_were_written():
    module = gradc.parse(BLOCK)
    backprop = print_module(run_pipeline(module, until=Stage.GRAD))
    assert all(f"gradc.{name}_grad(" in backprop for name in ("gelu", "layer_norm", "attention"))
    text = print_module(module)
    assert print_module(gradc.parse(text)) == text


def test_a_graph_def_spells_the_layers_out():
    module = gradc.parse(BLOCK, {"x": X})
    data = to_graph_def(module)
    assert not any(name in data for name in (b"Gelu", b"Norm", b"Attention"))
    assert_close(run(gradc.load(data, outputs=["dx"]), X)[0], run(module, X)[1])


def test_dropout_draws_anew_and_its_gradient_has_the_same_mask():
    def twice(x):
        y = ops.Dropout(x, rate=0.25)
        return y, ops.grad(y, x), ops.Dropout(x, rate=0.25)

    y, dx, other = run(gradc.trace(twice, "f32[200]"), np.ones(200, np.float32))
    assert_close(np.unique(y), [0, 4 / 3])
    assert_close(dx, y)
    assert (y != other).any()


def test_a_query_that_sees_no_key_stays_finite():
    assert np.isfinite(ops.Attention(X, X, X, np.zeros(4, bool)).numpy()).all()


def test_reductions_default_to_all_axes():
    text = "input x: f32[2, 4, 2, 3]\na = Max(x, keep_dims=true)\nb = All(x > 0)\noutput a, b"
    assert [result.tolist() for result in run(text, X)] == [[[[[X.max()]]]], False]
    assert_close(ops.Sum(X).numpy(), X.sum())
    assert float(ops.Mean(2.0)) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("Mean()", "Mean takes 2 operands"),
        ("Dropout(x, rate=1)", r"a rate in \[0, 1\)"),
        ("LayerNorm(x, x[0, 0, 0], x)", "LayerNorm needs operand 'offset'"),
        ("Attention(x, x, x, Cast(x[0, :, 0, 0], DstT=i32))", "a mask of bool or f32"),
        ("Attention(x[:, :, :1], x, x)", "cannot share the 2 heads"),
        ("Attention(x[0], x, x)", "'q'"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.parse(f"input x: f32[2, 4, 2, 3]\ny = {call}\noutput y")


def test_dropout_checks_its_attributes_in_python():
    with pytest.raises(gradc.Error, match="Dropout has no attribute 'p'"):
        ops.Dropout(X, p=0.1)
