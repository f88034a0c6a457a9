"""Every sample gives the expected values, and has the derivative that its op declares."""

import pytest
from harness import assert_close
from samples import all_samples

import gradc
from gradc.autodiff.derivatives import (
    UNDECLARED,
    Kind,
    convention_of,
    derivative_of,
)
from gradc.compiler import dtypes
from gradc.compiler.registry import import_submodules
from gradc.lowering import traits
from gradc.lowering.folding import known
from gradc.passes.differentiate import differentiate

import_submodules("gradc.lowering.legalizations")  # They declare which derivatives expand.
SAMPLES = all_samples()


def cases(samples):
    params = [
        pytest.param(sample, marks=[pytest.mark.slow] * (sample.op in traits.HOLDS_SCAN))
        for sample in samples
    ]
    return pytest.mark.parametrize("sample", params, ids=lambda sample: sample.op)


def has_float(tensors):
    return any(dtypes.is_inexact(tensor.dtype) for tensor in tensors)


def declared(*kinds):
    """The samples of these kinds of op that have a floating input."""
    samples = [
        sample
        for sample in SAMPLES
        if derivative_of(sample.op) is not UNDECLARED and has_float(sample.inputs)
    ]
    return cases([sample for sample in samples if derivative_of(sample.op).kind in kinds])


def backprop(sample):
    """The function that gives the sample's results and gradients, if a result is floating."""
    module = sample.module()
    if not has_float(module.outputs.values()):
        return None
    return differentiate(gradc.vjp(module, "x*").main)


def check(sample, order):
    """A kink would leave elements unchecked, so a sample must stay away from them."""
    module = sample.module()
    if has_float(module.outputs.values()):
        report = gradc.check_gradients(module, sample.inputs, order=order)
        assert report.modes == ("reverse", "forward")
        assert [
            finding.message for finding in report.findings if not convention_of(finding.op)
        ] == []


@cases([sample for sample in SAMPLES if sample.expect is not None])
def test_values(sample):
    results, expected = sample.run(), sample.expected()
    for actual, wanted in zip(results[: len(expected)], expected, strict=True):
        assert_close(actual, wanted)


@declared(Kind.RULE, Kind.EXPANDS)
def test_derivatives(sample):
    check(sample, order=1)


@pytest.mark.slow
@declared(Kind.RULE, Kind.EXPANDS)
def test_second_derivatives(sample):
    check(sample, order=2)


@declared(Kind.ZERO)
def test_zero_derivatives(sample):
    if function := backprop(sample):
        gradients = function.results[len(sample.module().outputs) :]
        assert all(not known(gradient).any() for gradient in gradients)
        check(sample, order=1)


@declared(Kind.REFUSES)
def test_refusals(sample):
    with pytest.raises(
        gradc.UnsupportedError, match=f"cannot differentiate {sample.op}: "
    ) as raised:
        backprop(sample)
    assert derivative_of(sample.op).reason in raised.value.message
