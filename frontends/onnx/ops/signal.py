"""Fourier transforms and mel filters. A signal's last axis holds its real and imaginary parts."""

from __future__ import annotations

import numpy as np

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.limits import LARGEST_COMPUTED, past_limit
from ....compiler.sizes import surely_less
from ....lowering import hlo, ops
from ....lowering.folding import static_int
from ....lowering.shapes import ANY_RANK, axis_in, require_rank, require_shape
from ....lowering.shortcuts import cast
from ..converters import converts
from ..tensors import dtype_of
from .common import moved, require_choice, static_number, widened
from .layout import padded


def _transformed(signal: Value, length: int, is_inverse: bool, is_onesided: bool) -> Value:
    """Transforms along the axis before the parts, which is cut or padded to suit `length`."""
    require_choice("size of the last axis", signal.shape[-1], (1, 2))
    if surely_less(length, 1):
        raise Error(f"needs a positive length to transform, not {length}")
    real, *imaginary = moved(widened(signal), -1, 0)
    lengths, complex_dtype = hlo.sizes([length]), dtypes.complex_of(real.dtype)
    z = ops.Complex(real, imaginary[0] if imaginary else ops.ZerosLike(real), Tout=complex_dtype)
    if is_onesided and is_inverse:
        return cast(ops.IRFFT(z, lengths, Treal=real.dtype)[..., None], signal.dtype)
    if is_onesided and not imaginary:
        z = ops.RFFT(real, lengths, Tcomplex=complex_dtype)
    else:
        z = (ops.IFFT if is_inverse else ops.FFT)(padded(z, [0], [length - z.shape[-1]]))
        z = hlo.slice_axis(z, -1, 0, length // 2 + 1) if is_onesided else z
    parts = [ops.Real(z, Tout=real.dtype), ops.Imag(z, Tout=real.dtype)]
    return cast(ops.Pack(parts, axis=-1), signal.dtype)


@converts("DFT")
def fourier_transform(
    x: Value, length: Value | None, axis: Value | None, *, inverse: bool, onesided: bool
) -> Value:
    require_rank(x, "input", 2, ANY_RANK)
    along = axis_in(-2 if axis is None else static_int(axis), x.rank)
    if along == x.rank - 1:
        raise Error("cannot transform the last axis, which holds the real and imaginary parts")
    implied = 2 * (x.shape[along] - 1) if inverse and onesided else x.shape[along]
    size = implied if length is None else static_int(length)
    return moved(_transformed(moved(x, along, -2), size, inverse, onesided), -2, along)


@converts("STFT", frozen=["window"])
def short_time_transform(
    signal: Value, step: Value, window: Value | None, frame_length: Value | None, *, onesided: bool
) -> Value:
    require_rank(signal, "signal", 2, 3)
    signal = signal if signal.rank == 3 else signal[..., None]
    total, hop = signal.shape[1], static_int(step)
    implied = total if window is None else window.size
    length = implied if frame_length is None else static_int(frame_length)
    if hop < 1 or surely_less(total, length) or surely_less(length, 1):
        raise Error(f"cannot take frames of {length} in steps of {hop} from {total} samples")
    shape = ((total - length) // hop + 1, length)
    places = hlo.iota(dtypes.I64, shape, 0) * hop + hlo.iota(dtypes.I64, shape, 1)
    frames = ops.GatherV2(signal, places, 1)
    if window is not None:
        require_shape(window, "window", [length])
        frames = frames * window[:, None]
    return _transformed(frames, length, False, onesided)


@converts("MelWeightMatrix", constants=["lowest", "highest"])
def mel_filters(
    mel_bins: Value,
    dft_length: Value,
    sample_rate: Value,
    lowest: Value,
    highest: Value,
    *,
    output_datatype: int,
) -> Value:
    """Gives a triangular filter in each column, on a frequency bin in each row."""
    count, length, rate = map(static_int, (mel_bins, dft_length, sample_rate))
    hertz = np.array([static_number(lowest), static_number(highest)])
    if min(count, length, rate) < 1 or not 0 <= hertz[0] <= hertz[1] < np.inf:
        raise Error("needs positive sizes, and frequencies that ascend from 0 or more")
    if (size := count * (length // 2 + 1)) > LARGEST_COMPUTED:
        raise Error(past_limit(f"would compute {size:,} weights", LARGEST_COMPUTED))
    first, last = np.log1p(hertz / 700)  # In mels, over 1127.
    pitches = np.linspace(first, last, count + 2, endpoint=False)
    edges = (length + 1) * 700 * np.expm1(pitches) // rate
    bins, left, center, right = (
        np.arange(length // 2 + 1)[:, None],
        edges[:-2],
        edges[1:-1],
        edges[2:],
    )
    widths = np.maximum(np.where(bins < center, center - left, right - center), 1)
    weights = np.maximum(1 - abs(bins - center) / widths, 0)
    return hlo.constant(weights.astype(dtype_of(output_datatype)))
