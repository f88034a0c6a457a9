"""The front end of speech models: a spectrogram, and its mel-frequency cepstral coefficients."""

from __future__ import annotations

import math

from ...compiler.dtypes import F32, F64, I32
from ...compiler.errors import Error
from ...compiler.ir import Operand, Value
from ...compiler.sizes import surely_less
from .. import hlo, ops
from ..builder import as_value
from ..folding import known
from ..indices import as_points
from ..registry import legalizes
from ..shapes import require_rank
from ..traits import EXPANDS

_LEAST_ENERGY = 1e-12  # Keeps the logarithm of silence finite.


@legalizes("AudioSpectrogram", derivative=EXPANDS)
def spectrogram(audio: Value, *, window_size: int, stride: int, magnitude_squared: bool) -> Value:
    """From [samples, channels] to [channels, frames, bins], through a periodic Hann window."""
    require_rank(audio, "input", 2)
    if window_size < 2 or stride < 1:
        raise Error(f"needs a window of 2 or more and a positive stride, not {window_size, stride}")
    samples, channels = audio.shape
    fft_length = 1 << (window_size - 1).bit_length()
    if surely_less(samples, window_size):
        return hlo.full((channels, 0, fft_length // 2 + 1), 0, F32)
    shape = ((samples - window_size) // stride + 1, window_size)
    positions = hlo.iota(I32, shape, 0) * stride + hlo.iota(I32, shape, 1)
    frames = hlo.move_axis(hlo.gather(audio, as_points(positions)), 2, 0)
    # The square of a sine keeps its digits at the window's ends, where 1 - cos would not.
    window = ops.Square(hlo.sin(hlo.iota(F32, [window_size]) * (math.pi / window_size)))
    spectrum = ops.RFFT(frames * window, [fft_length])
    if magnitude_squared:
        return ops.Square(hlo.real(spectrum)) + ops.Square(hlo.imag(spectrum))
    return ops.ComplexAbs(spectrum)


def _mel(hertz: Operand) -> Value:
    """The mel scale, but for a factor that the filters do not depend on."""
    return ops.Log1p(as_value(hertz, F64) / 700)


def _mel_filters(bins: int, rate: Value, count: int, lowest: float, highest: float) -> Value:
    """Triangles that are evenly spaced in mel, as [bins, count]. The constant bin is in none."""
    width = hlo.cast(rate, F64) / hlo.cast(hlo.sizes(2 * (bins - 1)), F64)
    number = hlo.iota(F64, (bins, count))
    is_used = (number >= hlo.floor(lowest / width + 1.5)) & (number <= highest / width)
    position = (_mel(number * width) - _mel(lowest)) / (_mel(highest) - _mel(lowest)) * (count + 1)
    height = 1 - abs(position - (hlo.iota(F64, (bins, count), 1) + 1))
    return hlo.cast(hlo.select(is_used, hlo.maximum(height, 0), 0), F32)


def _cosine_transform(channels: int, count: int) -> Value:
    channel, frequency = (hlo.iota(F64, (channels, count), axis) for axis in (0, 1))
    waves = hlo.cos(frequency * (channel + 0.5) * (math.pi / channels))
    return hlo.cast(waves * math.sqrt(2 / channels), F32)


@legalizes("Mfcc", derivative=EXPANDS)
def mfcc(
    power: Value,
    sample_rate: Value,
    *,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int,
) -> Value:
    require_rank(power, "spectrogram", 3)
    require_rank(sample_rate, "sample_rate", 0)
    bins, channels = power.shape[2], filterbank_channel_count
    lowest, highest = lower_frequency_limit, upper_frequency_limit
    if surely_less(bins, 2):
        raise Error(f"needs a spectrogram of 2 bins or more, not {power.type}")
    if not 0 <= lowest < highest:
        raise Error(f"needs frequency limits that rise from 0 or more, not {lowest, highest}")
    if not 1 <= dct_coefficient_count <= channels:
        raise Error(f"cannot make {dct_coefficient_count} coefficients of {channels} channels")
    rate = known(sample_rate)
    if rate is not None and 2 * highest * (bins - 1) >= int(rate) * bins:
        raise Error(f"cannot reach {highest:g} Hz at a sample rate of {rate}")
    filters = _mel_filters(bins, sample_rate, channels, lowest, highest)
    # A bin that no filter reads may be 0, where the root's slope is infinite.
    magnitudes = ops.Sqrt(hlo.select(hlo.reduce_any(filters > 0, [1]), power, 1))
    energies = ops.Maximum(hlo.dot_general(magnitudes, filters, [2], [0]), _LEAST_ENERGY)
    transform = _cosine_transform(channels, dct_coefficient_count)
    return hlo.dot_general(ops.Log(energies), transform, [2], [0])
