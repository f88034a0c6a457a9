import numpy as np
from harness import Sample, normal
from window_reference import taps, transpose

IMAGE, VOLUME = normal(2, 4, 3, 2), normal(1, 2, 3, 3, 1, dtype=np.float32)
FLAT = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
DEEP = {"ksize": [1, 2, 1, 2, 1], "strides": [1, 1, 2, 1, 1], "padding": "SAME"}
GIVEN = FLAT["ksize"], FLAT["strides"]


def seen(x, fill=-np.inf):
    if x.ndim == 4:
        return taps(x, [3, 2], [2, 1], [(0, 1), (0, 1)], fill=fill)
    return taps(x, [2, 1, 2], [1, 2, 1], [(0, 1), (0, 0), (0, 1)], fill=fill)


def at_maxima(payload, x):
    return np.take_along_axis(seen(payload, 0), seen(x).argmax(-1, keepdims=True), -1)[..., 0]


def average(x):
    return np.nanmean(seen(x, np.nan), -1)


def max_pools(names, x, *given, **attrs):
    y = seen(x).max(-1)
    dy, ddx = (normal(*array.shape, seed=1, dtype=x.dtype) for array in (y, x))
    dx = transpose(lambda payload: at_maxima(payload, x), x.shape, dy)
    forward, first, second = names.split()
    return [
        Sample(forward, x, *given, expect=y, **attrs),
        Sample(first, x, y, dy, *given, expect=dx, **attrs),
        Sample(second, x, y, ddx, *given, expect=at_maxima(ddx, x), **attrs),
    ]


def average_pools(name, x, **attrs):
    dy = normal(*average(x).shape)
    dx = transpose(average, x.shape, dy)
    return [
        Sample(name, x, expect=average, **attrs),
        Sample(f"{name}Grad", list(x.shape), dy, expect=dx, **attrs),
    ]


def spaced_taps(x, fill):
    spaced = np.full((1, 7, 2), fill, x.dtype)
    spaced[:, ::2] = x
    return taps(spaced, [2], [1], [(1, 0)], [3], fill)


DY, DDX = normal(2, 2, 3, 2), normal(*IMAGE.shape, seed=1)
DX = transpose(lambda payload: at_maxima(payload, IMAGE), IMAGE.shape, DY)
ARGMAX = at_maxima(np.arange(IMAGE.size).reshape(IMAGE.shape), IMAGE)
IN_IMAGE = ARGMAX % IMAGE[0].size
SPACED = {
    "window_dimensions": [1, 2, 1],
    "low": [0, 1, 0],
    "window_dilations": [1, 3, 1],
    "base_dilations": [1, 2, 1],
}

SAMPLES = [
    *max_pools("MaxPool MaxPoolGrad MaxPoolGradGrad", IMAGE, **FLAT),
    *max_pools("MaxPoolV2 MaxPoolGradV2 MaxPoolGradGradV2", IMAGE, *GIVEN, padding="SAME"),
    *max_pools("MaxPool3D MaxPool3DGrad MaxPool3DGradGrad", VOLUME, **DEEP),
    *average_pools("AvgPool", IMAGE, **FLAT),
    *average_pools("AvgPool3D", VOLUME.astype(np.float64), **DEEP),
    Sample(
        "MaxPool",
        IMAGE,
        ksize=[1, 1, 2, 1],
        strides=[1, 1, 2, 1],
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 0, 0, 1, 0, 0, 0],
        expect=lambda x: taps(x, [1, 2], [1, 2], [(0, 0), (1, 0)], fill=-np.inf).max(-1),
    ),
    Sample("MaxPoolWithArgmax", IMAGE, expect=(seen(IMAGE).max(-1), IN_IMAGE), **FLAT),
    Sample(
        "MaxPoolGradWithArgmax", IMAGE, DY, ARGMAX, include_batch_in_index=True, expect=DX, **FLAT
    ),
    Sample("MaxPoolGradGradWithArgmax", IMAGE, DDX, IN_IMAGE, expect=at_maxima(DDX, IMAGE), **FLAT),
    *(
        Sample("stablehlo.reduce_window", normal(1, 4, 2), body=body, expect=expect, **SPACED)
        for body, expect in {
            "add": lambda x: spaced_taps(x, 0).sum(-1),
            "multiply": lambda x: spaced_taps(x, 1).prod(-1),
            "minimum": lambda x: spaced_taps(x, np.inf).min(-1),
        }.items()
    ),
    Sample(
        "stablehlo.select_and_scatter",
        -IMAGE,
        DY,
        select="minimum",
        window_dimensions=FLAT["ksize"],
        window_strides=FLAT["strides"],
        high=[0, 1, 1, 0],
        expect=DX,
    ),
]
