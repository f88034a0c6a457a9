"""Differentiates Newton's method for a square root, with a loop that Python runs."""

import numpy as np

import gradc

with gradc.GradientTape() as outer:
    a = outer.watch(np.float64(4))
    with gradc.GradientTape() as inner:
        root = inner.watch(a)
        while abs(root * root - a) > 1e-14:
            root = (root + a / root) / 2
    slope = inner.gradient(root, a)
print(f"root {root:.6f}, slope {slope:.6f}, curvature {outer.gradient(slope, a):.6f}")

with gradc.ForwardAccumulator(a, 1.0) as accumulator:
    root = gradc.ops.Sqrt(a)
print(f"slope in forward mode {accumulator.jvp(root):.6f}")
