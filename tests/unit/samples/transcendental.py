import numpy as np
from harness import Sample, normal, uniform

from .arithmetic import both

Z = np.array([0.4 + 0.7j, -1.3 + 0.2j, -0.5 - 1.6j])
X, UNIT = normal(2, 3), uniform(0.1, 0.9, 3)
WITH_ZERO = np.array([0.0, 1.5, -2])

# Each op takes complex operands, and its primitive real ones.
FUNCTIONS = [
    ("Exp", "stablehlo.exponential", np.exp, X),
    ("Expm1", "stablehlo.exponential_minus_one", np.expm1, X),
    ("Log", "stablehlo.log", np.log, UNIT),
    ("Log1p", "stablehlo.log_plus_one", np.log1p, UNIT),
    ("Sin", "stablehlo.sine", np.sin, X),
    ("Cos", "stablehlo.cosine", np.cos, X),
    ("Tan", "stablehlo.tan", np.tan, UNIT),
    ("Asin", "chlo.asin", np.arcsin, UNIT),
    ("Acos", "chlo.acos", np.arccos, UNIT),
    ("Atan", "chlo.atan", np.arctan, X),
    ("Sinh", "chlo.sinh", np.sinh, X),
    ("Cosh", "chlo.cosh", np.cosh, X),
    ("Asinh", "chlo.asinh", np.arcsinh, X),
    ("Acosh", "chlo.acosh", np.arccosh, 1 + UNIT),
    ("Atanh", "chlo.atanh", np.arctanh, UNIT),
]

SAMPLES = [
    *(Sample(op, Z, expect=function) for op, _, function, _ in FUNCTIONS),
    *(Sample(primitive, x, expect=function) for _, primitive, function, x in FUNCTIONS),
    *both("Atan2", "stablehlo.atan2", X, normal(3, seed=1), expect=np.arctan2),
    Sample("Xlogy", WITH_ZERO, UNIT, expect=WITH_ZERO * np.log(UNIT)),
    Sample("Xlog1py", WITH_ZERO, -UNIT, expect=WITH_ZERO * np.log1p(-UNIT)),
]
