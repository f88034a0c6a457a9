import math

import numpy as np
from harness import Sample, normal

X, DY, SCALE, OFFSET = normal(3, 5), normal(3, 5, seed=1), normal(5), normal(5, seed=1)
Q, K, V, DO = normal(1, 3, 2, 4), normal(1, 4, 2, 4), normal(1, 4, 2, 2), normal(1, 3, 2, 2)
BIAS, KEEP = normal(1, 2, 3, 4), np.array([True, True, False, True]).reshape(1, 1, 1, 4)
STEPS = {
    "kinds": ["scale", "add", "mask", "causal_add"],
    "numbers": [0.5, 0.0, -1.0, -2.0],
    "horizons": [0, 0, 0, 1],
    "zeroes_nan": False,
}
WEIGHTS, TERMS, LABELS = normal(5, 4), normal(4), np.array([3, 0, 1])


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def attention(q, k, v, bias, keep):
    scores = np.where(keep, np.einsum("bqhd,bkhd->bhqk", q, k) / 2 + bias, -1)
    return np.einsum("bhqk,bkhd->bqhd", softmax(scores - 2 * (1 - np.tri(3, 4, 1))), v)


LOSSES = -np.log(softmax(X @ WEIGHTS + TERMS)[range(3), LABELS])
STANDARDIZED = (X - X.mean(1, keepdims=True)) / np.sqrt(X.var(1, keepdims=True) + 0.1)
TANH = np.tanh(math.sqrt(2 / math.pi) * (X + 0.044715 * X**3))

SAMPLES = [
    Sample("gradc.gelu", X, approximate=False, expect=X * np.vectorize(math.erfc)(-X / 2**0.5) / 2),
    Sample("gradc.gelu", X, approximate=True, expect=X * (1 + TANH) / 2),
    Sample("gradc.gelu_grad", DY, X, approximate=True),
    Sample("gradc.silu", X, expect=X / (1 + np.exp(-X))),
    Sample("gradc.silu_grad", DY, X),
    Sample(
        "gradc.layer_norm",
        X,
        SCALE,
        OFFSET,
        epsilon=0.1,
        is_centered=True,
        expect=STANDARDIZED * SCALE + OFFSET,
    ),
    Sample("gradc.layer_norm", X, SCALE, OFFSET, epsilon=0.1, is_centered=False),
    Sample("gradc.layer_norm_grad", DY, X, SCALE, epsilon=0.1, is_centered=True),
    Sample("gradc.attention", Q, K, V, BIAS, KEEP, **STEPS, expect=attention),
    Sample("gradc.attention_grad", DO, Q, K, V, BIAS, KEEP, **STEPS, wanted=[1]),
    Sample("gradc.linear_loss", X, WEIGHTS, TERMS, LABELS, transposed=False, expect=LOSSES),
    Sample(
        "gradc.linear_loss_grad",
        normal(3),
        X,
        WEIGHTS.T,
        TERMS,
        LABELS,
        transposed=True,
        expect=LOSSES,
    ),
]
