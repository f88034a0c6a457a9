import numpy as np
from harness import Sample, normal

REAL, COMPLEX = normal(2, 3, 4), normal(2, 3, 4, dtype=complex)
SINGLE = COMPLEX.astype(np.complex64)
WIDE = {"Treal": np.dtype("f8"), "Tcomplex": np.dtype("c16")}


def family(suffix, lengths):
    """The ops over the last axes. The real ones crop some axes and pad others."""
    axes = tuple(range(-len(lengths), 0))
    rfft, irfft = np.fft.rfftn(REAL, lengths, axes), np.fft.irfftn(COMPLEX, lengths, axes)
    return [
        Sample(f"FFT{suffix}", COMPLEX, expect=np.fft.fftn(COMPLEX, axes=axes)),
        Sample(f"IFFT{suffix}", COMPLEX, expect=np.fft.ifftn(COMPLEX, axes=axes)),
        Sample(f"BatchFFT{suffix}", SINGLE, expect=np.fft.fftn(SINGLE, axes=axes)),
        Sample(f"BatchIFFT{suffix}", SINGLE, expect=np.fft.ifftn(SINGLE, axes=axes)),
        Sample(f"RFFT{suffix}", REAL, lengths, expect=rfft, **WIDE),
        Sample(f"IRFFT{suffix}", COMPLEX, lengths, expect=irfft, **WIDE),
    ]


def along_axes(op, transform, x, **attrs):
    lengths, axes = [3, 2, 1, 4], [1, 3, 2, 0]
    return Sample(op, x[None], lengths, axes, expect=transform(x[None], lengths, axes), **attrs)


SAMPLES = [
    *family("", [6]),
    *family("2D", [4, 3]),
    *family("3D", [2, 2, 5]),
    along_axes("FFTND", np.fft.fftn, COMPLEX),
    along_axes("IFFTND", np.fft.ifftn, COMPLEX),
    along_axes("RFFTND", np.fft.rfftn, REAL, **WIDE),
    along_axes("IRFFTND", np.fft.irfftn, COMPLEX, **WIDE),
    Sample("stablehlo.fft", REAL, fft_type="RFFT", fft_length=[4], expect=np.fft.rfft),
]
