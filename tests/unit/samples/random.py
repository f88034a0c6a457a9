"""The expected numbers are those of TensorFlow's CPU kernels."""

import numpy as np
from harness import Sample

SEED = np.array([7, -3])
# The second block's counter carries into the high half.
STREAM = np.array([5], np.uint64), np.array([2**64 - 1, 9], np.uint64), 1
KEY_AND_COUNTER = np.array([13399541416664089238], np.uint64), [0, 2845039061138926877]
NORMALS = [0.5147377, 1.1838536, 0.6135526, 0.4530928, 1.0124135]
WIDE_NORMALS = [-0.2689653803365, 0.0015003104476]
LOGITS = [[0.0, 1.0, -np.inf, 0.5], [2.0, 0.0, 0.0, 1.0]]

SAMPLES = [
    Sample(
        "StatelessRandomUniform",
        *([5], SEED.astype(np.int32)),
        expect=[0.4346422, 0.0652759, 0.747613, 0.1487641, 0.5897864],
    ),
    Sample("StatelessRandomUniform", [3], SEED, dtype="f16", expect=[0.5889, 0.7402, 0.4453]),
    Sample("StatelessRandomUniform", [3], SEED, dtype="bf16", expect=[0.7109, 0.9219, 0.5625]),
    Sample(
        "StatelessRandomUniformV2",
        *([3], *STREAM),
        dtype="f64",
        expect=[0.9644740873782, 0.7508877698204, 0.7331924083768],
    ),
    Sample("StatelessRandomNormal", [3], SEED, expect=NORMALS[:3]),
    Sample(
        "StatelessRandomNormalV2", [3], *STREAM, dtype="f64", expect=[*WIDE_NORMALS, 0.785541277049]
    ),
    Sample("StatelessTruncatedNormal", [5], SEED, expect=NORMALS),
    Sample(
        "StatelessTruncatedNormalV2",
        *([3], *STREAM),
        dtype="f64",
        expect=[*WIDE_NORMALS, -0.1999760969996],
    ),
    Sample("StatelessRandomUniformInt", [5], SEED, -3, 9, expect=[4, 3, -3, 5, 0]),
    Sample(
        "StatelessRandomUniformIntV2",
        *([3], *STREAM, np.array(-(2**40)), np.array(2**40)),
        expect=[429218819708, 257899103138, 959070321447],
    ),
    Sample(
        "StatelessRandomUniformFullInt",
        *([3], SEED),
        dtype="i32",
        expect=[2125963867, 973626102, 694137288],
    ),
    Sample(
        "StatelessRandomUniformFullIntV2",
        *([3], *STREAM),
        expect=np.array([7021691690917260924, 16493735703259906978, 17760637682419743527], "u8"),
    ),
    Sample("StatelessRandomGetAlg", expect=1),
    Sample("StatelessRandomGetKeyCounter", SEED, expect=KEY_AND_COUNTER),
    Sample("StatelessRandomGetKeyCounterAlg", SEED, expect=(*KEY_AND_COUNTER, 1)),
    Sample("StatelessMultinomial", LOGITS, 5, SEED, expect=[[1, 3, 3, 1, 0], [3, 0, 0, 2, 2]]),
    Sample("StatelessShuffle", np.arange(6.0), *STREAM, expect=[2, 1, 4, 5, 3, 0]),
]
