import numpy as np
from harness import Sample, normal
from window_reference import taps, transpose

IMAGE, FILTER, DY = normal(1, 4, 3, 2), normal(2, 2, 2), normal(1, 4, 2, 2)
GEOMETRY = {"strides": [1, 1, 2, 1], "rates": [1, 2, 1, 1], "padding": "SAME"}


def seen(x, fill=0):
    return taps(x, [2, 2], [1, 2], [(1, 1), (0, 1)], [2, 1], fill)


def joined(views):
    return views.swapaxes(-1, -2).reshape(*views.shape[:-2], -1)


def at_winners(x, filter):
    winners = (seen(IMAGE, -np.inf) + FILTER.reshape(4, 2).T).argmax(-1, keepdims=True)
    return np.take_along_axis(seen(x) + filter.reshape(4, 2).T, winners, -1)[..., 0]


SAMPLES = [
    Sample(
        "ExtractImagePatches", IMAGE, ksizes=[1, 2, 2, 1], expect=joined(seen(IMAGE)), **GEOMETRY
    ),
    Sample(
        "ExtractVolumePatches",
        normal(1, 3, 2, 4, 2),
        ksizes=[1, 2, 1, 2, 1],
        strides=[1, 1, 1, 2, 1],
        padding="VALID",
        expect=lambda x: joined(taps(x, [2, 1, 2], [1, 1, 2])),
    ),
    Sample("Dilation2D", IMAGE, FILTER, expect=at_winners, **GEOMETRY),
    Sample(
        "Dilation2DBackpropInput",
        *(IMAGE, FILTER, DY),
        expect=transpose(lambda x: at_winners(x, 0 * FILTER), IMAGE.shape, DY),
        **GEOMETRY,
    ),
    Sample(
        "Dilation2DBackpropFilter",
        *(IMAGE, FILTER, DY),
        expect=transpose(lambda filter: at_winners(0 * IMAGE, filter), FILTER.shape, DY),
        **GEOMETRY,
    ),
]
