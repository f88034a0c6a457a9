"""Compares a program's first and second derivatives, in every mode, with central differences."""

import numpy as np
from harness import normal

import gradc
from gradc.compiler import dtypes
from gradc.runtime.executable import Executable

# Weights of the steps -4 to 4, for an error of the eighth order.
STEPS = np.arange(-4, 5)
SLOPE = np.array([1 / 280, -4 / 105, 1 / 5, -4 / 5, 0, 4 / 5, -1 / 5, 4 / 105, -1 / 280])
CURVATURE = np.array(
    [-1 / 560, 8 / 315, -1 / 5, 8 / 5, -205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]
)
DERIVATIVES = """
reverse = grad(loss, x)
forward = jvp(loss, x, tangents=dx)
slope = inner(reverse, dx)
output slope, forward
"""
SECOND_DERIVATIVES = """
reverse_reverse = inner(grad(slope, x), dx)
forward_reverse = jvp(slope, x, tangents=dx)
reverse_forward = inner(grad(forward, x), dx)
forward_forward = jvp(forward, x, tangents=dx)
output reverse_reverse, forward_reverse, reverse_forward, forward_forward
"""


def type_of(x, dtype=None):
    return f"{dtypes.name_of(np.dtype(dtype or x.dtype))}{list(x.shape)}"


class Differences:
    """`body` computes `y` from `x`. The loss weighs y's elements, and adds their squares."""

    def __init__(self, body, like, order=2):
        wide = np.result_type(like.dtype, np.float64)
        self.dx = normal(*like.shape, seed=1, dtype=like.dtype)
        self.loss = self._compiled(body, like, wide, "output loss")
        outputs = DERIVATIVES + (SECOND_DERIVATIVES if order == 2 else "")
        self.derivatives = self._compiled(body, like, like.dtype, outputs)

    @staticmethod
    def _compiled(body, like, dtype, outputs):
        given = type_of(like, dtype)
        program = f"""
            input x: {given}
            input dx: {given}
            def inner(a, b) {{
                product = Cast(a, DstT=c128) * Conj(Cast(b, DstT=c128))
                return Sum(Reshape(Real(product, Tout=f64), [-1]), [0])
            }}
            {body}
            flat = Reshape(Cast(y, DstT=c128), [-1])
            turns = Cast(Range(1, Size(flat) + 1, 1), DstT=f64)
            weights = Complex(Cos(turns * turns), Sin(turns), Tout=c128)
            loss = inner(flat, weights) + 0.1 * inner(flat, flat)
            {outputs}
        """
        return Executable(gradc.parse(program), opt_level=1, quick=True)

    def errors(self, x, step=0.004):
        """Returns the relative errors of the first derivatives, and of the second."""
        dx = self.dx.astype(np.result_type(x.dtype, np.float64))
        losses = np.array([self.loss(x + step * k * dx, dx)[0] for k in STEPS])
        found = np.array(self.derivatives(x, self.dx))
        expected = SLOPE @ losses / step, CURVATURE @ losses / step**2
        return [
            np.max(np.abs(results - wanted), initial=0) / max(abs(wanted), 1)
            for results, wanted in zip((found[:2], found[2:]), expected, strict=True)
        ]

    def check(self, x, tolerances=(1e-10, 1e-7)):
        first, second = self.errors(x)
        assert first <= tolerances[0] and second <= tolerances[1], (x, first, second)
