"""Special functions over their whole domains, at their limits, and where formulas are 0 / 0."""

import numpy as np
import pytest
from harness import Sample, assert_close, run
from scipy import special
from test_elementwise import derivatives

import gradc

INF, NAN = np.inf, np.nan
POSITIVE = np.concatenate([np.geomspace(1e-30, 1e30, 60), np.geomspace(0.011, 610, 200)])
SIGNED = np.concatenate([POSITIVE, -POSITIVE])
MODERATE = SIGNED[abs(SIGNED) < 80]
A, X = np.meshgrid(np.geomspace(1e-6, 1e3, 25), np.geomspace(1e-6, 1e3, 25) * 1.02)
BETA = np.meshgrid(*[np.geomspace(0.05, 1e3, 9)] * 2, np.linspace(0.001, 0.999, 9))

# The op, SciPy's function, the operands, and the absolute error allowed near a root.
DOMAINS = [
    ("BesselI0", special.i0, [MODERATE], 0),
    ("BesselI1e", special.i1e, [SIGNED], 0),
    ("BesselK0e", special.k0e, [POSITIVE], 0),
    ("BesselK1", special.k1, [POSITIVE], 0),
    ("BesselJ0", special.j0, [MODERATE], 0.01),
    ("BesselY1", special.y1, [abs(MODERATE)], 0.01),
    ("Dawsn", special.dawsn, [SIGNED], 0),
    ("FresnelSin", lambda x: special.fresnel(x)[0], [SIGNED], 0),
    ("Expint", special.expi, [abs(MODERATE)], 0),
    ("Spence", special.spence, [POSITIVE], 0),
    ("Ndtri", special.ndtri, [POSITIVE[POSITIVE < 1]], 0),
    ("Lgamma", special.gammaln, [SIGNED], 0),
    ("Digamma", special.digamma, [SIGNED], 0.01),
    ("Zeta", special.zeta, [np.array([[2.0], [3], [4]]), MODERATE[abs(MODERATE) > 1e-6]], 0),
    ("Igamma", special.gammainc, [A, X], 0),
    ("Igammac", special.gammaincc, [A, X], 0),
    ("Betainc", special.betainc, BETA, 0),
]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-3)])
@pytest.mark.parametrize(
    ("op", "function", "operands", "floor"), DOMAINS, ids=[domain[0] for domain in DOMAINS]
)
def test_relative_accuracy(op, function, operands, floor, dtype, tolerance):
    operands = [operand.astype(dtype) for operand in operands]
    (actual,) = Sample(op, *operands).run()
    expected = function(*(operand.astype(np.float64) for operand in operands))
    underflow = np.finfo(dtype).tiny / np.finfo(dtype).eps
    np.testing.assert_allclose(actual, expected, tolerance, floor * tolerance + underflow)


@pytest.mark.parametrize(
    ("y", "x", "expected"),
    [
        ("Ndtri(x)", [0, 0.5, 1, 2], [-INF, 0, INF, NAN]),
        ("Lgamma(x)", [-2, 0, 1, 2, INF], [INF, INF, 0, 0, INF]),
        ("Digamma(x)", [-2, 0, INF], [NAN, -INF, INF]),
        ("Zeta(x, -2)", [0.5, 1, 2, 3], [NAN, INF, INF, NAN]),
        ("Polygamma(x, 1)", [-1, 0.5], [NAN, NAN]),
        ("Igamma(2, x)", [-1, 0, INF], [NAN, 0, 1]),
        ("Igammac(x, 0)", [0, 2], [NAN, 1]),
        ("Betainc(2, 3, x)", [0, 1, 2], [0, 1, NAN]),
        ("BesselI1(x)", [-INF, 0, 713], [-INF, 0, special.i1e(713) * np.exp(13) * np.exp(700)]),
        ("BesselK1(x)", [0, INF, NAN], [INF, 0, NAN]),
        ("BesselY0(x)", [0, INF], [-INF, 0]),
        ("FresnelCos(x)", [-INF, INF], [-0.5, 0.5]),
        ("Expint(x)", [-1, 0, INF], [NAN, -INF, INF]),
        ("Spence(x)", [-1, 0, 1], [NAN, np.pi**2 / 6, 0]),
    ],
)
def test_limits(y, x, expected):
    assert_close(derivatives(y, x, 0)[0], expected)


@pytest.mark.parametrize(
    ("y", "x", "expected"),
    [
        ("BesselJ1(x)", 0, [0, 1 / 2, 0, -3 / 8, 0]),
        ("BesselI0(x)", 0, [1, 0, 1 / 2, 0, 3 / 8]),
        ("Spence(x)", 1, [0, -1, 1 / 2, -2 / 3]),
        ("Igamma(1, x)", 0, [0, 1, -1, 1]),
        ("Betainc(1, 20, x)", 0, [0, 20, -380]),
    ],
)
def test_derivatives_where_the_usual_formula_is_singular(y, x, expected):
    assert_close(np.ravel(derivatives(y, [x], len(expected) - 1)), expected)


def test_half_precision_is_rounded_once():
    x = np.array([0.5, 3, 9], np.float16)
    (result,) = Sample("BesselJ0", x).run()
    assert result.tolist() == special.j0(x.astype(np.float64)).astype(np.float16).tolist()


def test_polygamma_has_no_derivative_in_its_order():
    with pytest.raises(gradc.UnsupportedError, match="Polygamma: its order is a whole number"):
        run("input n: f64[]\ndn = grad(Polygamma(n, 2), n)\noutput dn", 1.0)
