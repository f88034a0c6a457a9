import numpy as np
from harness import Sample, normal

X, Y = normal(2, 3), normal(4)
IDENTITIES = (
    *("Identity", "Snapshot", "DeepCopy", "GuaranteeConst", "Copy", "CopyHost", "StopGradient"),
    *("DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "DebugGradientIdentity"),
)

SAMPLES = [
    *(Sample(op, Y, expect=Y) for op in IDENTITIES),
    Sample("IdentityN", [X, Y], expect=(X, Y)),
    Sample("CheckNumerics", Y, message="", expect=Y),
    Sample("CheckNumericsV2", Y, message="", expect=Y),
    Sample("EnsureShape", X, shape=[-1, 3], expect=X),
    Sample("PlaceholderWithDefault", Y, shape=[4], expect=Y),
    Sample("PreventGradient", np.arange(3), expect=np.arange(3)),
    Sample("Const", value=[1, 2], expect=np.array([1, 2])),
    Sample("gradc.sizes", sizes=[1, 2], dtype=np.dtype(np.int64), expect=np.array([1, 2])),
    Sample("Cast", X, DstT="c128", expect=X),
    Sample("Cast", normal(3, dtype=np.complex128), DstT="f64", expect=np.real),
    Sample("Bitcast", np.array([1, 0x0302], np.uint16), type="u8", expect=[[1, 0], [2, 3]]),
    Sample("ZerosLike", X, expect=np.zeros((2, 3))),
    Sample("OnesLike", X, expect=np.ones((2, 3))),
    Sample("Fill", [2, 3], np.array(1.5), expect=np.full((2, 3), 1.5)),
    Sample("Empty", [2, 1], dtype="f32", init=True, expect=np.zeros((2, 1))),
    Sample("Range", 7, 0, -3, expect=[7, 4, 1]),
    Sample("Range", 0.5, 1.3, 0.25, expect=[0.5, 0.75, 1, 1.25]),
    Sample("LinSpace", np.array(1.0), np.array(-2.0), 5, expect=np.linspace(1, -2, 5)),
    Sample("Shape", X, expect=[2, 3]),
    Sample("ShapeN", [X, Y], out_type="i64", expect=([2, 3], [4])),
    Sample("Size", X, expect=6),
    Sample("Rank", X, expect=2),
    Sample("BroadcastArgs", np.array([2, 1, 0]), np.array([3, 1]), expect=[2, 3, 0]),
    Sample("BroadcastGradientArgs", [2, 1, 1], [1, 3], expect=([1, 2], [0, 1])),
    Sample("ConcatOffset", -1, [[2, 3], [2, 1], [2, 5]], expect=([0, 0], [0, 3], [0, 4])),
]
