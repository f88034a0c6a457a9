import numpy as np
from harness import Sample, normal
from window_reference import convolve, transpose


def family(names, x, filter, reference, **attrs):
    """The op, and then its gradient ops that take sizes and those that take examples."""
    y = reference(x, filter)
    dy = normal(*y.shape, seed="dy")
    dx = transpose(lambda x: reference(x, filter), x.shape, dy)
    dw = transpose(lambda filter: reference(x, filter), filter.shape, dy)
    uses = [
        ((x, filter), y),
        ((list(x.shape), filter, dy), dx),
        ((x, list(filter.shape), dy), dw),
        ((x, filter, dy), dx),
        ((x, filter, dy), dw),
    ]
    pairs = zip(names.split(), uses, strict=False)
    return [Sample(name, *given, expect=result, **attrs) for name, (given, result) in pairs]


def depthwise_channels_first(x, filter):
    y = convolve(np.moveaxis(x, 1, -1), filter.reshape(2, 3, 1, 4), [1, 1], [(0, 1), (1, 1)])
    return np.moveaxis(y, -1, 1)


def batch_grouped(x, kernel):
    spaced = np.zeros((4, 5, 2), x.dtype)
    spaced[:, ::2] = x
    halves = zip(np.split(spaced[:, 1:], 2), np.split(kernel, 2, -1), strict=True)
    return np.concatenate([convolve(*half, [2], [(0, 2)]) for half in halves], -1)


def mirrored(x, filter):
    return convolve(np.pad(x, MARGINS, "reflect"), filter, [1, 1])


MARGINS = [[0, 0], [1, 0], [1, 1], [0, 0]]
MIRROR = {"mode": "REFLECT", "strides": [1, 1, 1, 1], "padding": "VALID"}

SAMPLES = [
    Sample(
        "FusedPadConv2D", normal(1, 2, 3, 2), MARGINS, normal(2, 2, 2, 1), expect=mirrored, **MIRROR
    ),
    Sample(
        "FusedResizeAndPadConv2D",
        normal(1, 2, 2, 2, dtype=np.float32),
        [2, 3],
        MARGINS,
        normal(2, 2, 2, 1, dtype=np.float32),
        resize_align_corners=True,
        expect=lambda x, filter: mirrored(np.insert(x, 1, x.mean(2), 2), filter),
        **MIRROR,
    ),
    *family(
        "Conv2D Conv2DBackpropInput Conv2DBackpropFilter"
        " Conv2DBackpropInputV2 Conv2DBackpropFilterV2",
        normal(2, 4, 5, 4),
        normal(3, 2, 2, 6),
        lambda x, filter: convolve(x, filter, [2, 1], [(2, 0), (0, 1)], [1, 2]),
        strides=[1, 2, 1, 1],
        dilations=[1, 1, 2, 1],
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 2, 0, 0, 1, 0, 0],
    ),
    *family(
        "Conv3D Conv3DBackpropInputV2 Conv3DBackpropFilterV2"
        " Conv3DBackpropInput Conv3DBackpropFilter",
        normal(1, 3, 2, 5, 2),
        normal(2, 1, 2, 2, 3),
        lambda x, filter: convolve(x, filter, [1, 1, 2]),
        strides=[1, 1, 1, 2, 1],
        padding="VALID",
    ),
    *family(
        "DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput"
        " DepthwiseConv2dNativeBackpropFilter",
        normal(1, 2, 3, 4),
        normal(2, 3, 2, 2),
        depthwise_channels_first,
        strides=[1, 1, 1, 1],
        padding="SAME",
        data_format="NCHW",
    ),
    Sample(
        "Conv",
        normal(2, 3, 5, 2),
        normal(2, 2, 3),
        strides=[1, 2, 1],
        padding="SAME",
        batch_dims=2,
        expect=lambda x, filter: np.stack([convolve(image, filter, [2], [(0, 1)]) for image in x]),
    ),
    Sample(
        "stablehlo.convolution",
        normal(4, 3, 2, dtype=np.complex128),
        normal(2, 2, 6, dtype=np.complex128),
        input_axes=[0, 2, 1],
        kernel_axes=[2, 1, 0],
        output_axes=[1, 0, 2],
        window_strides=[2],
        low=[-1],
        high=[2],
        lhs_dilation=[2],
        batch_group_count=2,
        expect=lambda x, kernel: batch_grouped(x, kernel).transpose(2, 0, 1),
    ),
]
