"""Sliding windows in NumPy, over the spatial axes of arrays that have their channels last."""

import numpy as np


def windows(x, sizes, strides, paddings=None, dilations=None, fill=0):
    """An array of [batch, *stops, channels, *taps]."""
    dilations = dilations or [1] * len(sizes)
    x = np.pad(x, [(0, 0), *(paddings or [(0, 0)] * len(sizes)), (0, 0)], constant_values=fill)
    spans = [(size - 1) * step + 1 for size, step in zip(sizes, dilations, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(x, spans, tuple(range(1, x.ndim - 1)))
    return views[tuple(slice(None, None, step) for step in (1, *strides, 1, *dilations))]


def taps(*args, **kwargs):
    """An array of [batch, *stops, channels, taps]."""
    views = windows(*args, **kwargs)
    return views.reshape(*views.shape[: args[0].ndim], -1)


def convolve(x, filter, strides, paddings=None, dilations=None):
    *sizes, inputs, outputs = filter.shape
    groups = x.shape[-1] // inputs
    seen = taps(x, sizes, strides, paddings, dilations)
    seen = seen.reshape(*seen.shape[:-2], groups, inputs, -1)
    y = np.einsum("...git,tigo->...go", seen, filter.reshape(-1, inputs, groups, outputs // groups))
    return y.reshape(*y.shape[:-2], outputs)


def transpose(linear, shape, dy):
    """The transpose of a linear function of arrays of this shape, at `dy`."""
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.reshape([np.vdot(linear(unit), dy) for unit in units], shape)
