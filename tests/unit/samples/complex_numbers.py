import numpy as np
from harness import Sample, normal

Z, X, Y = normal(3, dtype=np.complex128), normal(2, 3), normal(3, seed=1)
REAL = X.dtype

SAMPLES = [
    Sample("Complex", X, Y, Tout=Z.dtype, expect=X + 1j * Y),
    Sample("stablehlo.complex", X, Y, expect=X + 1j * Y),
    Sample("Real", Z, Tout=REAL, expect=Z.real),
    Sample("stablehlo.real", Z, expect=Z.real),
    Sample("Imag", Z, Tout=REAL, expect=Z.imag),
    Sample("stablehlo.imag", Z, expect=Z.imag),
    Sample("ComplexAbs", Z, Tout=REAL, expect=np.abs),
    Sample("Angle", Z, Tout=REAL, expect=np.angle),
    Sample("Conj", Z, expect=np.conj),
]
