"""The discrete Fourier transform."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Op, Value
from ...compiler.types import Ints, Shape, TensorType
from ..registry import MlirForm
from ..traits import LINEAR
from .definition import mlir_attributes, primitive

MOST_AXES = 3


def half_spectrum(lengths: Ints) -> Shape:
    """The shape of a real signal's transform, without the bins that mirror others."""
    return (*lengths[:-1], lengths[-1] // 2 + 1 if lengths[-1] else 0)


def _fft_to_mlir(op: Op) -> MlirForm:
    fft_type = f"#stablehlo<fft_type {op.attrs['fft_type']}>"
    return MlirForm(mlir_attributes(fft_type=fft_type, fft_length=op.attrs["fft_length"]))


@primitive("stablehlo.fft", to_mlir=_fft_to_mlir, traits=[LINEAR])
def fft(x: Value, fft_type: str, fft_length: Ints) -> TensorType:
    """Transforms the last axes. `fft_length` is their shape on the side of the signal."""
    if not 1 <= len(fft_length) <= min(MOST_AXES, x.rank) or any(n < 1 for n in fft_length):
        raise Error(f"cannot transform {x.type} with the lengths {list(fft_length)}")
    batch, dtype = x.shape[: -len(fft_length)], dtypes.complex_of(x.dtype)
    whole = TensorType(dtype, (*batch, *fft_length))
    real = TensorType(dtypes.real_part(dtype), whole.shape)
    half = TensorType(dtype, batch + half_spectrum(fft_length))
    types = {
        "FFT": (whole, whole),
        "IFFT": (whole, whole),
        "RFFT": (real, half),
        "IRFFT": (half, real),
    }
    if fft_type not in types:
        raise Error(f"needs an fft_type among {', '.join(types)}, not {fft_type!r}")
    operand, result = types[fft_type]
    if x.type != operand:
        raise Error(f"needs an operand of type {operand}, not {x.type}")
    return result
