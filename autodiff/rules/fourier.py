"""Derivatives of Fourier transforms. A transform's adjoint is its inverse, up to a scale."""

from __future__ import annotations

import math

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo
from ...lowering.primitives.fourier import fft
from ..derivatives import Cotangents, reverse_rule


@reverse_rule("stablehlo.fft")
def fft_grad(op: Op, dy: Value) -> Cotangents:
    kind, lengths = op.attrs["fft_type"], op.attrs["fft_length"]
    count = hlo.sizes(math.prod(lengths), dtypes.complex_of(dy.dtype))
    if kind == "FFT":
        return [fft(dy, "IFFT", lengths) * count]
    if kind == "IFFT":
        return [fft(dy, "FFT", lengths) / count]
    if kind == "RFFT":
        whole = hlo.pad_axis(dy, -1, 0, lengths[-1] - dy.shape[-1])
        return [hlo.real(fft(whole, "IFFT", lengths) * count)]
    # Each bin but the first and the middle one also stands for its mirror image.
    half = fft(dy, "RFFT", lengths) / count
    bins = hlo.iota(dtypes.I32, half.shape[-1:])
    is_mirrored = (bins > 0) & (2 * bins < hlo.sizes(lengths[-1]))
    return [half * hlo.cast(hlo.select(is_mirrored, 2, 1), half.dtype)]
