import numpy as np
from harness import Sample, normal

X, DY = (normal(1, 1, 1, 4, seed=seed, dtype=np.float32) for seed in range(2))
ATTRS = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}
NEIGHBORS = np.abs(np.arange(4) - np.arange(4)[:, None]) <= 1


def normalized(x):
    return x / (2 + 0.5 * x**2 @ NEIGHBORS) ** 0.75


def gradient():
    """By a small imaginary step along each channel."""
    slopes = [(DY * normalized(X + 1e-20j * unit).imag).sum() * 1e20 for unit in np.eye(4)]
    return np.reshape(slopes, X.shape)


SAMPLES = [
    Sample("LRN", X, **ATTRS, expect=normalized),
    Sample("LRNGrad", DY, X, normalized(X).astype(np.float32), **ATTRS, expect=gradient()),
]
