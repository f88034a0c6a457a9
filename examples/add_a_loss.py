"""Gives a loaded model a loss with `gradc.trace`, and compiles the gradient for its variables."""

from pathlib import Path

import numpy as np

import gradc
from gradc import Value, ops

model = gradc.load(Path(__file__).with_name("regressor.txt"))


def with_loss(x: Value, target: Value) -> dict[str, Value]:
    (prediction,) = model(x)
    return {"loss": ops.Mean(ops.Square(prediction - target), [0, 1])}


module = gradc.grad(gradc.trace(with_loss, "f32[32,4]", "f32[32,1]"), wrt="trainable")
x = np.random.default_rng(0).normal(size=(32, 4)).astype(np.float32)
for name, result in zip(module.outputs, gradc.compile(module)(x, x[:, :1]), strict=True):
    print(f"{name}: norm {np.linalg.norm(result):.4f}")
