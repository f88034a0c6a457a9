"""What differs between platforms: the precision of products, the rewrites and XLA's options."""

import re

import jax
import numpy as np
import pytest
from harness import assert_close, normal

import gradc
from gradc.passes.pipeline import Options, pipeline
from gradc.runtime import xla

PRODUCTS = """
input x: f32[{batch}, 8, 8, 4]
param filter: f32[3, 3, 4, 4]
param w: f32[4, 4]
def unfinished(iteration, h) {{ return iteration < 50 }}
def advance(iteration, h) {{ return iteration + 1, Tanh(h @ w) }}
features = Conv2D(x, filter, strides=[1, 2, 2, 1], padding="SAME")
pooled = MaxPool(features, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
_, y = While([0, pooled], cond=unfinished, body=advance)
output y
"""


def gradient(batch=2):
    return gradc.grad(gradc.parse(PRODUCTS.format(batch=batch)), ["filter", "w"])


def products(text):
    return re.findall(r"stablehlo\.(?:dot_general|convolution|dynamic_conv).*", text)


@pytest.mark.parametrize(("target", "batch"), [(None, 2), (None, "b"), ("gpu", 2), ("tpu", 2)])
def test_every_f32_product_is_computed_in_f32(target, batch):
    text = gradc.lower(gradient(batch), target=target).as_text()
    assert "stablehlo.while" in text
    assert len(products(text)) >= 5
    assert all(line.count("HIGHEST") == 2 for line in products(text))


@pytest.mark.parametrize(("precision", "word"), [("tf32", "HIGH"), ("bf16", "DEFAULT")])
def test_less_precision_can_be_allowed(shell, precision, word):
    text = shell(f"gradc - --target tpu --precision {precision}", PRODUCTS.format(batch=2)).out
    assert set(re.findall(r"HIGH\w*|DEFAULT", text)) == {word}


def test_an_unknown_precision_is_refused():
    with pytest.raises(gradc.Error, match="one of f32, tf32, bf16, not 'f8'"):
        gradc.lower(gradient(), precision="f8")


def test_the_code_for_a_cpu_does_not_depend_on_the_precision():
    exact, rough = (
        gradc.lower(gradient(), target="cpu", precision=precision).as_text()
        for precision in ("f32", "bf16")
    )
    assert exact == rough
    assert "precision" not in exact


def test_a_product_keeps_the_bits_that_tf32_would_drop():
    x = normal(128, 128, dtype=np.float32)
    module = gradc.parse("input x: f32[128, 128]\ny = x @ x\noutput y")
    assert_close(gradc.compile(module)(x)[0], x.astype(np.float64) @ x, 1e-4)


@pytest.mark.parametrize("target", [None, "gpu", "tpu"])
def test_the_rewrites_for_a_cpu_reach_no_other_target(target):
    for_cpu = {step.name for step in {*pipeline(Options("cpu"))} - {*pipeline(Options(target))}}
    assert "tune-cpu" in for_cpu
    tuned, text = (
        gradc.lower(gradient(), target=platform).as_text() for platform in ("cpu", target)
    )
    for standard in ("convolution", "reduce_window", "select_and_scatter"):
        assert f"stablehlo.{standard}" in text
    assert "select_and_scatter" not in tuned
    assert "optimization_barrier" not in text


@pytest.mark.parametrize("quick", [False, True])
def test_the_options_for_a_cpu_reach_no_other_platform(quick):
    assert any(name.startswith("xla_cpu") for name in xla.with_options(dict, "cpu", quick))
    assert xla.with_options(dict, "gpu", quick) == xla.with_options(dict, "tpu", quick) == {}


def test_a_module_runs_on_the_device_that_is_given():
    module, last = gradc.parse("input x: f32[]\ny = x + x\noutput y"), jax.devices("cpu")[-1]
    (y,) = gradc.compile(module, device=last)(2.0)
    assert (float(y), y.devices()) == (4, {last})
    with pytest.raises(gradc.Error, match="unknown device 'npu'"):
        gradc.compile(module, device="npu")


@pytest.mark.parametrize(("platform", "extra"), [("gpu", "cuda"), ("tpu", "tpu")])
@pytest.mark.parametrize(
    "command", ["run model.txt --device", "model.txt --emit=optimized-hlo --target"]
)
def test_a_missing_platform_gets_the_install_command(shell, command, platform, extra):
    if jax.default_backend() == platform:
        pytest.skip(f"this machine has a {platform}")
    outcome = shell(f"gradc {command} {platform}")
    assert outcome.code == 1
    assert f'pip install ".[{extra}]"' in outcome.err
