"""Compares a layer and its gradients, as `compile` runs them in f32, with the plain form in f64."""

from dataclasses import replace

import numpy as np
from harness import normal

import gradc
from gradc.backends.stablehlo.lower import lower
from gradc.compiler.ir import walk
from gradc.passes.pipeline import Options, run_pipeline
from gradc.runtime.checking.widen import widen
from gradc.runtime.executable import Executable


def with_cotangents(module, inputs):
    floats = [name for name, type in module.inputs.items() if type.dtype.kind == "f"]
    outputs = module.outputs.values()
    cotangents = [normal(*type.shape, seed=9, dtype=type.dtype) for type in outputs]
    return gradc.vjp(module, floats), [*inputs, *cotangents]


def in_f64(module, inputs):
    plain = run_pipeline(module, Options("cpu", opt_level=0))
    wide = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs]
    return Executable(replace(plain, main=widen(plain.main)), 0, quick=True)(*wide)


def assert_accurate(module, *inputs, tolerance=1e-5):
    """Each result is within the tolerance of its largest element, and as often not finite."""
    module, inputs = with_cotangents(module, inputs)
    results = Executable(module, 1, quick=True)(*inputs)
    for actual, expected in zip(results, in_f64(module, inputs), strict=True):
        actual, expected = np.asarray(actual), np.asarray(expected)
        is_finite = np.isfinite(expected)
        assert not np.isfinite(actual[~is_finite]).any()
        if all(np.isfinite(x).all() for x in inputs):
            assert np.isfinite(actual[is_finite]).all()
        compared = is_finite & np.isfinite(actual)
        largest = np.abs(expected[compared]).max(initial=1)
        np.testing.assert_allclose(actual[compared], expected[compared], 0, tolerance * largest)


def kernels_of(module):
    """The kernels that the module's gradient calls."""
    module, _ = with_cotangents(module, [])
    ops = walk(lower(module, Options("cpu", native=True)).legalized.main)
    return [op.attrs["kernel"] for op in ops if op.name == "gradc.kernel"]
