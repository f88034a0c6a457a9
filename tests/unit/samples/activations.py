import numpy as np
from harness import Sample, normal

X, DY = np.array([-1.5, -0.2, 0.7, 6.5]), normal(4)
Z = normal(3, dtype=np.complex128)
SCALE, ALPHA = 1.0507009873554805, 1.6732632423543772


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


SAMPLES = [
    Sample("Tanh", Z, expect=np.tanh),
    Sample("stablehlo.tanh", X, expect=np.tanh),
    Sample("TanhGrad", X, DY, expect=DY * (1 - X**2)),
    Sample("Sigmoid", Z, expect=sigmoid),
    Sample("stablehlo.logistic", X, expect=sigmoid),
    Sample("SigmoidGrad", X, DY, expect=DY * X * (1 - X)),
    Sample("Relu", X, expect=np.maximum(X, 0)),
    Sample("ReluGrad", DY, X, expect=DY * [0, 0, 1, 1]),
    Sample("Relu6", X, expect=np.clip(X, 0, 6)),
    Sample("Relu6Grad", DY, X, expect=DY * [0, 0, 1, 0]),
    Sample("LeakyRelu", X, alpha=1.5, expect=X * [1.5, 1.5, 1, 1]),
    Sample("LeakyReluGrad", DY, X, alpha=0.25, expect=DY * [0.25, 0.25, 1, 1]),
    Sample("Elu", X, expect=np.where(X < 0, np.expm1(X), X)),
    Sample("EluGrad", DY, X, expect=DY * np.minimum(X + 1, 1)),
    Sample("Selu", X, expect=SCALE * np.where(X < 0, ALPHA * np.expm1(X), X)),
    Sample("SeluGrad", DY, X, expect=DY * np.where(X < 0, X + SCALE * ALPHA, SCALE)),
    Sample("Softplus", X, expect=np.logaddexp(X, 0)),
    Sample("SoftplusGrad", DY, X, expect=DY * sigmoid(X)),
    Sample("Softsign", X, expect=X / (1 + abs(X))),
    Sample("SoftsignGrad", DY, X, expect=DY / (1 + abs(X)) ** 2),
]
