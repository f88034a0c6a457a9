import numpy as np
from harness import Sample, normal
from scipy.special import ndtr, softmax

X, SCALE, OFFSET = normal(3, 5), normal(5), normal(5, seed=1)
Q, K, V = normal(1, 3, 4, 4), normal(1, 3, 2, 4), normal(1, 3, 2, 2)
KEEP, BIAS = np.array([True, False, True]), normal(3, 3)
STANDARDIZED = (X - X.mean(1, keepdims=True)) / np.sqrt(X.var(1, keepdims=True) + 0.5)
ROOT_MEAN_SQUARE = np.sqrt((X * X).mean(1, keepdims=True) + 0.5)


def attention(scale, bias):
    scores = np.einsum("bqhd,bkhd->bhqk", Q, K.repeat(2, 2)) * scale + bias
    return np.einsum("bhqk,bkhd->bqhd", softmax(scores, -1), V.repeat(2, 2))


SAMPLES = [
    Sample("Gelu", X, expect=X * ndtr(X)),
    Sample("LayerNorm", X, SCALE, OFFSET, epsilon=0.5, expect=STANDARDIZED * SCALE + OFFSET),
    Sample("RmsNorm", X, SCALE, epsilon=0.5, expect=X / ROOT_MEAN_SQUARE * SCALE),
    Sample("Attention", Q, K, V, BIAS, scale=0.25, expect=attention(0.25, BIAS)),
    Sample(
        "Attention",
        *(Q, K, V, KEEP),
        causal=True,
        expect=attention(0.5, np.where(KEEP * np.tri(3), 0, -np.inf)),
    ),
    Sample("gradc.dropout", X, np.array([1, 2]), rate=0.25),
]
