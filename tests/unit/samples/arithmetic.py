import numpy as np
from harness import Sample, normal, uniform

X, ROW = normal(2, 3), normal(3, seed=1)
POSITIVE = uniform(0.5, 2, 3)
Z, W = normal(3, dtype=np.complex128), normal(3, seed=1, dtype=np.complex128)
INTEGERS, DIVISORS = np.array([7, -7, 7, -7, 6], np.int32), np.array([2, 2, -2, -2, -3], np.int32)


def both(op, primitive, *operands, expect):
    """Samples of an op, and of the primitive that is its whole legalization."""
    return [Sample(name, *operands, expect=expect) for name in (op, primitive)]


SAMPLES = [
    Sample("Add", X, ROW, expect=np.add),
    *both("AddV2", "stablehlo.add", X, ROW, expect=np.add),
    *both("Sub", "stablehlo.subtract", X, ROW, expect=np.subtract),
    *both("Mul", "stablehlo.multiply", Z, W, expect=np.multiply),
    *both("RealDiv", "stablehlo.divide", Z, W, expect=np.divide),
    Sample("Div", X, POSITIVE, expect=np.divide),
    Sample("Div", INTEGERS, DIVISORS, expect=np.array([3, -3, -3, 3, -2])),
    *both("Neg", "stablehlo.negate", X, expect=np.negative),
    *both("Abs", "stablehlo.abs", X, expect=np.abs),
    *both("Sign", "stablehlo.sign", Z, expect=Z / abs(Z)),
    *both("Maximum", "stablehlo.maximum", X, ROW, expect=np.maximum),
    *both("Minimum", "stablehlo.minimum", X, ROW, expect=np.minimum),
    *both("Sqrt", "stablehlo.sqrt", Z, expect=np.sqrt),
    *both("Rsqrt", "stablehlo.rsqrt", Z, expect=Z**-0.5),
    Sample("stablehlo.cbrt", ROW, expect=np.cbrt),
    Sample("Pow", Z, W, expect=np.power),
    Sample("stablehlo.power", POSITIVE, X, expect=np.power),
    *both("NextAfter", "chlo.next_after", X, ROW, expect=np.nextafter),
    Sample("AddN", [ROW, POSITIVE, ROW], expect=2 * ROW + POSITIVE),
    Sample("AccumulateNV2", [ROW, POSITIVE], shape=[3], expect=np.add),
    Sample("Square", Z, expect=np.square),
    Sample("SquaredDifference", Z, W, expect=abs(Z - W) ** 2),
    Sample("MulNoNan", X, ROW, expect=np.multiply),
    Sample("DivNoNan", Z, W, expect=np.divide),
    Sample("Xdivy", np.array([0.0, 1, -2]), POSITIVE, expect=np.divide),
    Sample("Reciprocal", Z, expect=1 / Z),
    Sample("Inv", POSITIVE, expect=1 / POSITIVE),
    Sample("ReciprocalGrad", Z, W, expect=-W * Z.conj() ** 2),
    Sample("InvGrad", POSITIVE, ROW, expect=-ROW * POSITIVE**2),
    Sample("SqrtGrad", Z, W, expect=W / (2 * Z.conj())),
    Sample("RsqrtGrad", Z, W, expect=-W * Z.conj() ** 3 / 2),
    Sample("ClipByValue", np.array([-2.0, 0.1, 3]), np.array(-0.5), POSITIVE, expect=np.clip),
]
