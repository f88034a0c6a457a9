import numpy as np
from harness import Sample, normal

from .arithmetic import both

X, Y = normal(2, 3), normal(2, 3, seed=1)
M, N = np.array([1, 2, 3], np.uint8), np.array([[2], [200]], np.uint8)
P, Q = np.array([True, False]), np.array([[True], [False]])
ODD = [1.0, np.inf, -np.inf, np.nan]

SAMPLES = [
    Sample("Less", M, N, expect=np.less),
    Sample("LessEqual", M, N, expect=np.less_equal),
    Sample("Greater", M, N, expect=np.greater),
    Sample("GreaterEqual", M, N, expect=np.greater_equal),
    Sample("Equal", M, N, expect=np.equal),
    Sample("NotEqual", M, N, expect=np.not_equal),
    Sample("Equal", X, X.T, incompatible_shape_error=False, expect=np.array(False)),
    Sample("stablehlo.compare", X, Y, direction="LT", expect=np.less),
    Sample("ApproximateEqual", X, Y, tolerance=1.0, expect=abs(X - Y) < 1),
    Sample("LogicalAnd", P, Q, expect=P & Q),
    Sample("LogicalOr", P, Q, expect=P | Q),
    Sample("LogicalNot", P, expect=~P),
    Sample("IsNan", np.array(ODD), expect=np.isnan),
    Sample("IsInf", np.array(ODD), expect=np.isinf),
    *both("IsFinite", "stablehlo.is_finite", np.array(ODD), expect=np.isfinite),
    Sample("Select", P, X, Y, expect=np.where(Q, X, Y)),
    Sample("SelectV2", Q, X, normal(3), expect=np.where),
    Sample("stablehlo.select", X > 0, X, Y, expect=np.where),
]
