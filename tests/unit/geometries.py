"""Draws where a window goes, for the property tests of convolutions and pooling."""

import numpy as np
from hypothesis import strategies as st


@st.composite
def geometries(draw, rank, channels, is_dilated, longest=7):
    """An input's shape, a window's spatial sizes, and the attributes that place the window."""
    is_first = draw(st.booleans())

    def laid_out(spatial, batch, channel):
        return [batch, channel, *spatial] if is_first else [batch, *spatial, channel]

    def each_axis(most):
        return [draw(st.integers(1, most)) for _ in range(rank)]

    sizes, dilations = each_axis(4 if rank == 2 else 2), each_axis(2 if is_dilated else 1)
    padding = draw(
        st.sampled_from(["SAME", "VALID", "EXPLICIT"] if rank == 2 else ["SAME", "VALID"])
    )
    lengths = each_axis(longest)
    if padding != "SAME":
        spans = zip(lengths, sizes, dilations, strict=True)
        lengths = [length + (size - 1) * step for length, size, step in spans]
    attrs = {
        "strides": laid_out(each_axis(3), 1, 1),
        "padding": padding,
        "data_format": "".join(laid_out("DHW"[-rank:], "N", "C")),
    }
    if padding == "EXPLICIT":
        pairs = [[draw(st.integers(0, size - 1)) for _ in range(2)] for size in sizes]
        attrs["explicit_paddings"] = np.ravel(laid_out(pairs, [0, 0], [0, 0])).tolist()
    attrs["dilations" if is_dilated else "ksize"] = laid_out(
        dilations if is_dilated else sizes, 1, 1
    )
    return laid_out(lengths, draw(st.integers(1, 2)), channels), sizes, attrs
