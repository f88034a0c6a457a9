"""Fourier transforms of complex and of real signals, over any number of axes."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import Error, counted
from ...compiler.ir import Value
from ...compiler.types import Ints
from .. import hlo
from ..folding import static_ints
from ..primitives.fourier import MOST_AXES, fft, half_spectrum
from ..registry import legalizes
from ..shapes import ANY_RANK, axis_in, checked_shape, inverse_permutation, other_axes, require_rank
from ..traits import EXPANDS


def _transform(x: Value, kind: str, lengths: Ints) -> Value:
    """Crops or pads the last axes to fit `lengths`, and transforms them."""
    batch = x.shape[: x.rank - len(lengths)]
    taken = (*batch, *(half_spectrum(lengths) if kind == "IRFFT" else lengths))
    x = hlo.pad(x, [0] * x.rank, [new - old for new, old in zip(taken, x.shape, strict=True)])
    if x.size == 0:
        dtype = dtypes.real_part(x.dtype) if kind == "IRFFT" else dtypes.complex_of(x.dtype)
        return hlo.full(
            (*batch, *(half_spectrum(lengths) if kind == "RFFT" else lengths)), 0, dtype
        )
    if len(lengths) <= MOST_AXES:
        return fft(x, kind, lengths)
    # The first axis is transformed by itself, while the data are complex.
    if kind == "IRFFT":
        return _transform(_along(x, "IFFT", lengths[:1], [len(batch)]), kind, lengths[1:])
    rest = _transform(x, kind, lengths[1:])
    return _along(rest, "FFT" if kind == "RFFT" else kind, lengths[:1], [len(batch)])


def _along(x: Value, kind: str, lengths: Ints, axes: Ints) -> Value:
    order = [*other_axes(axes, x.rank), *axes]
    transformed = _transform(hlo.transpose(x, order), kind, lengths)
    return hlo.transpose(transformed, inverse_permutation(order))


def _lengths(fft_length: Value, count: int) -> Ints:
    lengths = checked_shape(static_ints(fft_length))
    if len(lengths) != count:
        raise Error(f"needs {counted(count, 'length')} in 'fft_length', not {list(lengths)}")
    return lengths


@legalizes("FFT", "BatchFFT", kind="FFT", count=1, derivative=EXPANDS)
@legalizes("FFT2D", "BatchFFT2D", kind="FFT", count=2, derivative=EXPANDS)
@legalizes("FFT3D", "BatchFFT3D", kind="FFT", count=3, derivative=EXPANDS)
@legalizes("IFFT", "BatchIFFT", kind="IFFT", count=1, derivative=EXPANDS)
@legalizes("IFFT2D", "BatchIFFT2D", kind="IFFT", count=2, derivative=EXPANDS)
@legalizes("IFFT3D", "BatchIFFT3D", kind="IFFT", count=3, derivative=EXPANDS)
def complex_transform(x: Value, *, kind: str, count: int) -> Value:
    require_rank(x, "input", count, ANY_RANK)
    return _transform(x, kind, x.shape[-count:])


@legalizes("RFFT", kind="RFFT", count=1, derivative=EXPANDS)
@legalizes("RFFT2D", kind="RFFT", count=2, derivative=EXPANDS)
@legalizes("RFFT3D", kind="RFFT", count=3, derivative=EXPANDS)
@legalizes("IRFFT", kind="IRFFT", count=1, derivative=EXPANDS)
@legalizes("IRFFT2D", kind="IRFFT", count=2, derivative=EXPANDS)
@legalizes("IRFFT3D", kind="IRFFT", count=3, derivative=EXPANDS)
def real_transform(x: Value, fft_length: Value, *, kind: str, count: int) -> Value:
    """Transforms to or from a real signal, in the operand's precision as TensorFlow does."""
    require_rank(x, "input", count, ANY_RANK)
    return _transform(x, kind, _lengths(fft_length, count))


@legalizes("FFTND", kind="FFT", derivative=EXPANDS)
@legalizes("IFFTND", kind="IFFT", derivative=EXPANDS)
@legalizes("RFFTND", kind="RFFT", derivative=EXPANDS)
@legalizes("IRFFTND", kind="IRFFT", derivative=EXPANDS)
def transform_along_axes(x: Value, fft_length: Value, axes: Value, *, kind: str) -> Value:
    chosen = [axis_in(axis, x.rank) for axis in static_ints(axes)]
    if not chosen or len(set(chosen)) != len(chosen):
        raise Error(f"needs one or more distinct axes, not {chosen}")
    return _along(x, kind, _lengths(fft_length, len(chosen)), chosen)
