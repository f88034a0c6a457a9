"""Every sample gives the expected values, and its derivatives match finite differences."""

import numpy as np
import pytest
from harness import assert_close, normal
from samples import all_samples

import gradc
from gradc.passes.derivatives import DERIVATIVES, Kind, load_rules

load_rules()
SAMPLES = all_samples()


def cases(samples):
    return pytest.mark.parametrize("sample", samples, ids=lambda sample: sample.op)


@cases([sample for sample in SAMPLES if sample.expect is not None])
def test_values(sample):
    for actual, expected in zip(sample.run(), sample.expected(), strict=False):
        assert_close(actual, expected)


def inner(left, right):
    return sum(np.vdot(a, np.asarray(b)).real for a, b in zip(left, right, strict=True))


@cases([each for each in SAMPLES if DERIVATIVES[each.op].kind in (Kind.RULE, Kind.EXPANDS)])
def test_derivatives(sample):
    module, inputs = sample.module(), sample.inputs
    for order in range(2):
        names = [name for name, type in module.inputs.items() if type.dtype.kind in "fc"]
        if not names or not any(type.dtype.kind in "fc" for type in module.outputs.values()):
            return
        is_wide = all(module.inputs[name].dtype.char in "dD" for name in names)
        is_wide &= all(type.dtype.char not in "efF" for type in module.outputs.values())
        step, tolerance = (1e-6, 1e-5) if is_wide else (3e-3, 3e-2)
        given = dict(zip(module.inputs, inputs, strict=True))
        vs = [normal(*given[n].shape, seed=n, dtype=given[n].dtype) for n in names]
        inexact = [i for i, type in enumerate(module.outputs.values()) if type.dtype.kind in "fc"]
        types = [list(module.outputs.values())[index] for index in inexact]
        us = [normal(*t.shape, seed=i + order, dtype=t.dtype) for i, t in enumerate(types)]
        pushed = gradc.compile(gradc.jvp(module, names))
        ends = []
        for h in (step, -step):
            moved = given | {
                n: np.asarray(given[n] + h * v) for n, v in zip(names, vs, strict=True)
            }
            results = pushed(*moved.values(), *vs)
            ends.append(inner(us, [results[index] for index in inexact]))
        difference = pytest.approx((ends[0] - ends[1]) / (2 * step), tolerance, tolerance)
        count = len(module.outputs)
        assert inner(us, pushed(*inputs, *vs)[count:]) == difference
        module, inputs = gradc.vjp(module, names), [*inputs, *us]
        assert inner(vs, gradc.compile(module)(*inputs)[count:]) == difference
