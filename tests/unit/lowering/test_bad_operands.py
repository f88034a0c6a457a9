"""Whatever an op is given, it is built, differentiated and lowered, or refused with a reason."""

import numpy as np
import pytest
from harness import Sample, normal
from samples import all_samples
from variations import variations

import gradc
from gradc.compiler import dtypes
from gradc.compiler.ir import call
from gradc.lowering.builder import Builder, trace

X = normal(2, 3)


def lower_with_gradient(sample):
    module = sample.module()
    sides = sample.inputs, module.outputs.values()
    if all(any(dtypes.is_inexact(tensor.dtype) for tensor in side) for side in sides):
        module = gradc.vjp(module, "x*")
    gradc.lower(module, target="cpu")


@pytest.mark.slow
@pytest.mark.parametrize("sample", all_samples(), ids=lambda sample: sample.op)
def test_no_variation_of_a_sample_crashes(sample):
    for variation in variations(sample):
        try:
            lower_with_gradient(variation)
        except gradc.Error as error:
            assert "internal error" not in error.message


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("Pack", []), "needs at least one tensor"),
        (Sample("gradc.svd", X, X), "takes the operands a, but was given 2"),
        (Sample("gradc.svd", X), r"needs square or tall matrices, not f64\[2,3\]"),
        (Sample("gradc.qr", X, width="2", always_reflects=False), "kind int for attribute 'width'"),
        (
            Sample("stablehlo.pad", X, X[0, 0, ...], low=[0], high=[0], interior=[0]),
            "'low' for each",
        ),
        (Sample("stablehlo.bitcast_convert", X, dtype=np.dtype(bool)), "cannot read the bits"),
        (Sample("stablehlo.case", np.array(0, np.int32), branches=[]), "at least one branch"),
    ],
)
def test_a_refusal_gives_the_cause(sample, message):
    with pytest.raises(gradc.Error, match=f"{sample.op} .*{message}"):
        sample.module()


def test_a_constant_must_fill_its_shape():
    with pytest.raises(gradc.Error, match=r"cannot give 3 numbers the shape \[2,2\]"):
        gradc.parse("y = Const([1, 2, 3], shape=[2, 2])\noutput y")


def test_a_loop_must_have_the_operands_that_its_attributes_count():
    with Builder() as builder:
        x = builder.constant(1.0)
        body = trace(lambda x: [x], [x.type]).function
        cond = trace(lambda x: [x > 0], [x.type]).function
        with pytest.raises(gradc.Error, match="1 carried and 1 scanned of 1 operands"):
            call("gradc.scan", x, body=body, length=2, carried=1, scanned=1)
        with pytest.raises(gradc.Error, match=r"needs indices from 0 to 0, not \[3\]"):
            call("gradc.loop_vjp", x, x, cond=cond, body=body, seeded=[0], wanted=[3])
