"""Constant folding and XLA agree on the primitives that move, reduce and index elements."""

import numpy as np
import pytest
from harness import Sample, assert_close, normal
from samples.primitives import SAMPLES

from gradc.lowering.folding import evaluate_ops
from gradc.lowering.registry import PRIMITIVES

INTS = np.arange(-6, 6, dtype=np.int8).reshape(3, 4) * 20
WILD = np.array([[-1, 0], [2, 9], [1, 1], [1, 1]])
FAR, BEFORE = np.array(9), np.array(-9)
UNUSUAL = [
    Sample("stablehlo.gather", INTS, WILD),
    Sample("stablehlo.gather", INTS, WILD[:3, :1], batch_dims=1),
    *(
        Sample("stablehlo.scatter", INTS, WILD, INTS[0], body=body)
        for body in ("add", "multiply", "minimum", "and", "or")
    ),
    Sample("stablehlo.scatter", INTS > 0, WILD, INTS[2] > 0, body="add"),
    Sample("stablehlo.dynamic_slice", INTS, FAR, BEFORE, slice_sizes=[2, 2]),
    Sample("stablehlo.dynamic_update_slice", INTS, -INTS[:2, :1], BEFORE, FAR),
    Sample("stablehlo.pad", INTS, np.array(7, np.int8), low=[-2, 1], high=[1, -3], interior=[1, 2]),
    Sample("stablehlo.pad", normal(0), np.array(7.0), low=[1], high=[1], interior=[2]),
    Sample("stablehlo.reduce", INTS, dimensions=[0, 1], body="add"),
    Sample("stablehlo.reduce", normal(2, 0), dimensions=[1], body="maximum"),
    Sample("stablehlo.bitcast_convert", INTS, dtype=np.dtype("int32")),
    Sample("stablehlo.iota", dtype=np.dtype("float16"), shape=[2, 3], iota_dimension=1),
    Sample("stablehlo.sort", INTS % 3 == 0, INTS, dimension=1),
    Sample("stablehlo.sort", INTS.view(np.uint8), dimension=0, descending=True),
]
FOLDABLE = [
    sample for sample in SAMPLES if sample.op in PRIMITIVES and PRIMITIVES[sample.op].evaluate
]


@pytest.mark.parametrize("sample", FOLDABLE + UNUSUAL, ids=lambda sample: sample.op)
def test_folding_matches_xla(sample):
    main = sample.module().main
    folded = evaluate_ops(main.ops, dict(zip(main.params, sample.inputs, strict=True)))
    for result, computed in zip(main.results, sample.run(), strict=True):
        assert folded[result].dtype == computed.dtype
        assert_close(folded[result], computed)
