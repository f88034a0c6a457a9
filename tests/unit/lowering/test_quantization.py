"""The straight-through gradients, which finite differences cannot confirm, and ties."""

import numpy as np
import pytest
from harness import Sample, assert_close, run
from samples.quantization import ARGS, DY, HIGH, HIGHS, INSIDE, LOW, LOWS, X

import gradc

ZERO = np.array(0, np.float32)


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (Sample("FakeQuantWithMinMaxArgs", X, **ARGS), [INSIDE]),
        (Sample("FakeQuantWithMinMaxVars", X, LOW, HIGH, num_bits=2), [INSIDE, 1, 4]),
        (Sample("FakeQuantWithMinMaxVars", X, ZERO, ZERO), [DY, 0, 0]),
        (
            Sample("FakeQuantWithMinMaxVarsPerChannel", X, LOWS, HIGHS, num_bits=2),
            [[[0, 0], [3, 4]], [1, 2], [0, 0]],
        ),
        (Sample("QuantizeAndDequantize", X), [DY]),
        (Sample("QuantizeAndDequantizeV2", X, LOW, HIGH, range_given=True), [DY, 0, 0]),
        (Sample("QuantizeAndDequantizeV3", X, LOW, HIGH, 4), [DY, 0, 0]),
        (Sample("QuantizeAndDequantizeV4", X, LOW, HIGH, range_given=True), [INSIDE, 0, 0]),
    ],
    ids=lambda case: getattr(case, "op", ""),
)
def test_straight_through_gradients(sample, expected):
    _, *gradients = run(gradc.vjp(sample.module(), "x*"), *sample.inputs, DY)
    for gradient, wanted in zip(gradients, expected, strict=True):
        assert_close(gradient, wanted)


def test_a_symmetric_range_is_nudged_as_step_by_step_f32_arithmetic_says():
    """Zero then lies halfway between two levels, so the last bit of a quotient decides."""
    high = np.linspace(0.1, 10, 200, dtype=np.float32)
    step = 2 * high / np.float32(255)
    lowest = -np.floor(high / step + 0.5) * step
    sample = Sample("FakeQuantWithMinMaxVarsPerChannel", -2 * high, -high, high)
    assert_close(gradc.compile(sample.module())(*sample.inputs)[0], lowest)


@pytest.mark.parametrize(
    ("mode", "expected"), [("HALF_TO_EVEN", [-2, 0, 2]), ("HALF_UP", [-1, 1, 2])]
)
def test_ties(mode, expected):
    operands = np.array([-1.5, 0.5, 1.5]), -128, 127
    sample = Sample("QuantizeAndDequantizeV2", *operands, range_given=True, round_mode=mode)
    assert_close(sample.run()[0], expected)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [({"min": 1, "max": 1}, "min to be less than max"), ({"num_bits": 17}, "from 2 to 16")],
)
def test_errors(attrs, message):
    with pytest.raises(gradc.Error, match=message):
        Sample("FakeQuantWithMinMaxArgs", X, **attrs).module()
