"""IREE, a compiler that shares no back end with XLA, gives gradc's numbers for its StableHLO."""

import numpy as np
import pytest

import gradc
from gradc.runtime.data import random_arrays

compiler = pytest.importorskip("iree.compiler", reason="needs the extra `iree`")
runtime = pytest.importorskip("iree.runtime", reason="needs the extra `iree`")

MLP = """
input x: f32[8, 12]
input labels: i32[8]
param w1: f32[12, 16]
param b1: f32[16]
param w2: f32[16, 4]
losses, _ = SparseSoftmaxCrossEntropyWithLogits(Relu(BiasAdd(x @ w1, b1)) @ w2, labels)
loss = Mean(losses, [0])
output loss
"""
CONVOLUTION = """
input x: f32[2, 9, 9, 3]
param first: f32[3, 3, 3, 4]
param second: f32[3, 3, 4, 4]
param scale: f32[4]
param offset: f32[4]
inner = Conv2D(x, first, strides=[1, 1, 1, 1], padding="SAME")
outer = Conv2D(Tanh(inner * 0.2), second, strides=[1, 2, 2, 1], padding="SAME")
y, a, b, c, d, e = FusedBatchNormV3(outer, scale, offset, offset, scale, is_training=true)
pooled = MaxPool(Relu(y), ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME")
loss = Mean(Square(pooled), [0, 1, 2, 3])
output loss
"""
LSTM = """
input xs: f32[5, 2, 3]
param kernel: f32[7, 16]
param bias: f32[16]
def more(t, h, c) { return t < 5 }
def step(t, h, c) {
    gates = ConcatV2([GatherV2(xs, t, 0), h], 1) @ kernel + bias
    i, f, g, o = Split(1, gates, num_split=4)
    cell = Sigmoid(f) * c + Sigmoid(i) * Tanh(g)
    return t + 1, Sigmoid(o) * Tanh(cell), cell
}
start = Fill([2, 4], 0.0)
steps, last, memory = While([0, start, start], cond=more, body=step)
loss = Sum(Square(last), [0, 1])
output loss
"""


@pytest.mark.slow
@pytest.mark.parametrize("program", [MLP, CONVOLUTION, LSTM], ids=["mlp", "convolution", "lstm"])
def test_iree_gives_the_same_gradients(program):
    module = gradc.grad(gradc.parse(program), "trainable")
    arguments = list(random_arrays(module.inputs, seed=0).values())
    binary = compiler.compile_str(
        gradc.lower(module).as_text(),
        input_type="stablehlo",
        target_backends=["llvm-cpu"],
        extra_args=["--iree-llvmcpu-target-cpu=generic"],
    )
    results = runtime.load_vm_flatbuffer(binary, driver="local-sync").main(*arguments)
    for result, expected in zip(results, gradc.compile(module)(*arguments), strict=True):
        np.testing.assert_allclose(result.to_host(), expected, rtol=1e-3, atol=1e-4)
