"""Helpers that the unit tests share: sample ops, seeded data, and ways to run them."""

import zlib
from functools import partial
from typing import NamedTuple

import numpy as np

import gradc
from gradc.compiler.ir import call
from gradc.compiler.module import Module, Parameter
from gradc.compiler.signatures import find_signature
from gradc.compiler.types import TensorType
from gradc.lowering.bounded.policy import Bounding
from gradc.lowering.builder import Builder
from gradc.passes import pipeline
from gradc.runtime.executable import Executable
from gradc.runtime.trimming import with_true_sizes


def _generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def normal(*shape, seed=0, dtype=np.float64):
    """The same numbers for the same arguments. Two operands of one shape need two seeds."""
    real, imaginary = _generator(shape, seed).standard_normal((2, *shape))
    is_complex = np.dtype(dtype).kind == "c"
    return np.asarray(real + 1j * imaginary if is_complex else real).astype(dtype)


def uniform(low, high, *shape, seed=0, dtype=np.float64):
    return np.asarray(_generator(shape, seed).uniform(low, high, shape)).astype(dtype)


class Constant(NamedTuple):
    """A constant operand. Unlike a list, it has a dtype, and a shape even if it is empty."""

    array: np.ndarray


class Sample:
    """One use of an op. NumPy arrays become inputs, and Python numbers and lists constants.

    `expect` gives the first results: an array, a tuple of them, or a function of the inputs.
    """

    def __init__(self, op, *operands, expect=None, **attrs):
        self.op, self.operands, self.attrs, self.expect = op, operands, attrs, expect
        if signature := find_signature(op):
            pairs = zip(signature.operands_given(len(operands)), operands, strict=True)
            self.operands = [
                x for argument, given in pairs for x in (given if argument.count else [given])
            ]
        self.inputs = [operand for operand in self.operands if isinstance(operand, np.ndarray)]

    def module(self):
        """Inputs are named x0, x1, ..., and outputs y0, y1, ..."""
        with Builder(bounding=Bounding()) as builder:
            operands = [_built(operand, builder) for operand in self.operands]
            main = builder.finish(call(self.op, *operands, **self.attrs))
        parameters = tuple(Parameter(f"x{index}") for index in range(len(main.params)))
        return Module(main, parameters, tuple(f"y{index}" for index in range(len(main.results))))

    def run(self):
        return run(self.module(), *self.inputs)

    def expected(self):
        results = self.expect(*self.inputs) if callable(self.expect) else self.expect
        return results if isinstance(results, tuple) else (results,)


def _built(operand, builder):
    if isinstance(operand, Constant):
        return builder.constant(operand.array, operand.array.dtype)
    if isinstance(operand, np.ndarray):
        return builder.parameter(TensorType(operand.dtype, operand.shape))
    return operand


def run(module, *inputs, **named):
    """The results of a module, or of a program's text, as NumPy arrays."""
    module = gradc.parse(module) if isinstance(module, str) else module
    executable = with_true_sizes(module, partial(Executable, opt_level=1, quick=True))
    return [np.asarray(result) for result in executable(*inputs, **named)]


def assert_close(actual, expected, tolerance=None):
    """Shapes must match. The tolerance follows the dtype unless it is given."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    if actual.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    if tolerance is None:
        tolerance = {2: 2e-2, 4: 1e-5, 8: 1e-9}[actual.real.dtype.itemsize]
    wide = np.complex128 if actual.dtype.kind == "c" else np.float64
    np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), tolerance, tolerance)


def run_passes(module, names):
    return pipeline.run_passes(module, [pipeline.PASSES[name] for name in names])
