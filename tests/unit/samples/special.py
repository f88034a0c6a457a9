import numpy as np
from harness import Sample
from scipy import special

from .arithmetic import both

# Each has a point in every interval that the functions are pieced together from.
POSITIVE = np.array([0.3, 1.0, 1.7, 3.1, 6.2, 11.4])
SIGNED = POSITIVE * [1, 1, -1, 1, -1, 1]
PROBABILITIES = np.array([0.02, 0.4, 0.97])
A, B, X = np.array([0.4, 5.0, 2.5, 14]), np.array([2.0, 0.6, 3, 11]), np.array([0.7, 3, 4.5, 13])


def gamma_slope(a, x, step=1e-5):
    return (special.gammainc(a + step, x) - special.gammainc(a - step, x)) / (2 * step)


SAMPLES = [
    *both("Erf", "chlo.erf", SIGNED, expect=special.erf),
    *both("Erfc", "chlo.erfc", SIGNED, expect=special.erfc),
    *both("Erfinv", "chlo.erf_inv", PROBABILITIES, expect=special.erfinv),
    Sample("Ndtri", PROBABILITIES, expect=special.ndtri),
    Sample("Lgamma", SIGNED, expect=special.gammaln),
    Sample("Digamma", SIGNED, expect=special.digamma),
    Sample(
        "Polygamma",
        [0, 1, 2, 3, 1, 2],
        SIGNED,
        expect=special.polygamma([0, 1, 2, 3, 1, 2], SIGNED),
    ),
    Sample("Zeta", 1 + A, X, expect=special.zeta),
    Sample("Igamma", A, X, expect=special.gammainc),
    Sample("Igammac", A, X, expect=special.gammaincc),
    Sample("IgammaGradA", A, X, expect=gamma_slope),
    Sample("Betainc", A, B, np.array([0.1, 0.6, 0.8, 0.5]), expect=special.betainc),
    Sample("BesselI0", SIGNED, expect=special.i0),
    Sample("BesselI1", SIGNED, expect=special.i1),
    Sample("BesselI0e", SIGNED, expect=special.i0e),
    Sample("BesselI1e", SIGNED, expect=special.i1e),
    Sample("BesselJ0", SIGNED, expect=special.j0),
    Sample("BesselJ1", SIGNED, expect=special.j1),
    Sample("BesselK0", POSITIVE, expect=special.k0),
    Sample("BesselK1", POSITIVE, expect=special.k1),
    Sample("BesselK0e", POSITIVE, expect=special.k0e),
    Sample("BesselK1e", POSITIVE, expect=special.k1e),
    Sample("BesselY0", POSITIVE, expect=special.y0),
    Sample("BesselY1", POSITIVE, expect=special.y1),
    Sample(
        "gradc.bessel_over_power",
        SIGNED,
        kind="J",
        order=2,
        expect=special.jv(2, SIGNED) / SIGNED**2,
    ),
    Sample("Dawsn", SIGNED, expect=special.dawsn),
    Sample("FresnelSin", SIGNED, expect=special.fresnel(SIGNED)[0]),
    Sample("FresnelCos", SIGNED, expect=special.fresnel(SIGNED)[1]),
    Sample("Expint", POSITIVE, expect=special.expi),
    Sample("Spence", POSITIVE, expect=special.spence),
]
