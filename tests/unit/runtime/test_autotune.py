"""-O2, which times the forms of each layer."""

import numpy as np
import pytest
from harness import normal

import gradc
from gradc import ops
from gradc.backends.stablehlo.lower import lower
from gradc.lowering.targets.choices import judged_by
from gradc.passes.pipeline import Options
from gradc.runtime import autotune

ARRAYS = [normal(2, 9, 9, 20, dtype=np.float32), normal(3, 3, 20, 20, dtype=np.float32) / 10]


def two_equal_layers():
    def layers(x, filter):
        for _ in range(2):
            x = ops.Conv2D(x, filter, strides=[1, 1, 1, 1], padding="SAME")
        return x

    return gradc.trace(layers, "f32[2,9,9,20]", "f32[3,3,20,20]")


def test_a_layer_is_timed_once_and_its_choice_is_kept(tmp_path, monkeypatch, device):
    if device.platform != "cpu":
        pytest.skip("only a CPU has several forms")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("GRADC_CACHE_MB", "8")
    timed, fastest = [], autotune.Timer._fastest
    monkeypatch.setattr(autotune.Timer, "_fastest", lambda *a: timed.append(a) or fastest(*a))
    module = two_equal_layers()
    (expected,) = gradc.compile(module, opt_level=0)(*ARRAYS)
    for _ in range(2):
        (actual,) = gradc.compile(module, opt_level=2)(*ARRAYS)
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert [form.params[0].shape for _, form, _ in timed].count((2, 9, 9, 20)) == 1


def test_the_judge_decides_the_form():
    def lowered(choice):
        with judged_by(lambda forms: choice):
            return lower(two_equal_layers(), Options("cpu")).as_text()

    assert lowered(0) == gradc.lower(two_equal_layers(), target="cpu").as_text()
    assert "stablehlo.convolution" in lowered(0)
    assert "stablehlo.convolution" not in lowered(-1)
