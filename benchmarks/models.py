"""Builds the comparison's graphs with TensorFlow, and seeded values for their inputs.

python -m benchmarks.models FOLDER NAME...
"""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf

from .workloads import CHAINS, LOSS, MODELS, Workload

Tensor: TypeAlias = Any


class Net:
    """Makes placeholders, keeps a value for each, and offers the layers that models share."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.weights: list[str] = []
        self.random = np.random.default_rng(0)

    def feed(self, value: Any) -> Tensor:
        name = f"input_{len(self.values)}"
        self.values[name] = value
        return tf.compat.v1.placeholder(value.dtype, value.shape, name)

    def normal(self, shape: Sequence[int], deviation: float = 1, mean: float = 0) -> Tensor:
        return self.feed(self.random.standard_normal(shape, np.float32) * deviation + mean)

    def ids(self, shape: Sequence[int], count: int) -> Tensor:
        return self.feed(self.random.integers(count, size=shape, dtype=np.int32))

    def weight(self, shape: Sequence[int], deviation: float = 0.02, mean: float = 0) -> Tensor:
        placeholder = self.normal(shape, deviation, mean)
        self.weights.append(placeholder.op.name)
        return placeholder

    def kernel(self, *shape: int) -> Tensor:
        return self.weight(shape, math.prod(shape[:-1]) ** -0.5)

    def add_bias(self, x: Tensor) -> Tensor:
        return tf.nn.bias_add(x, self.weight(x.shape[-1:]))

    def linear(self, x: Tensor, width: int) -> Tensor:
        return self.add_bias(x @ self.kernel(x.shape[-1], width))

    def convolve(self, x: Tensor, width: int, window: int = 1, stride: int = 1) -> Tensor:
        return tf.nn.conv2d(x, self.kernel(window, window, x.shape[-1], width), stride, "SAME")

    def normalize_batch(self, x: Tensor, gain: float = 1) -> Tensor:
        scale, offset = self.weight(x.shape[-1:], mean=gain), self.weight(x.shape[-1:])
        return tf.raw_ops.FusedBatchNormV3(x=x, scale=scale, offset=offset, mean=[], variance=[]).y

    def normalize_layer(self, x: Tensor) -> Tensor:
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        scaled = (x - mean) * tf.math.rsqrt(variance + 1e-5)
        return scaled * self.weight(x.shape[-1:], mean=1) + self.weight(x.shape[-1:])

    def classify(self, features: Tensor, classes: int) -> Tensor:
        """The mean cross entropy of a linear classifier over the last axis."""
        logits = self.linear(tf.reshape(features, [-1, features.shape[-1]]), classes)
        labels = self.ids(logits.shape[:1], classes)
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def mlp(net: Net) -> Tensor:
    x = net.normal([256, 784])
    for width in (1024, 1024, 1024):
        x = tf.nn.relu(net.linear(x, width))
    return net.classify(x, 10)


def lstm(net: Net) -> Tensor:
    batch, features, width = 32, 128, 256
    sequence = net.normal([100, batch, features])
    from_input, from_state = net.kernel(features, 4 * width), net.kernel(width, 4 * width)
    bias = net.weight([4 * width])

    def cell(state: Sequence[Tensor], x: Tensor) -> tuple[Tensor, Tensor]:
        hidden, memory = state
        gates = x @ from_input + hidden @ from_state + bias
        write, keep, candidate, show = tf.split(gates, 4, axis=-1)
        memory = memory * tf.sigmoid(keep) + tf.tanh(candidate) * tf.sigmoid(write)
        return tf.tanh(memory) * tf.sigmoid(show), memory

    blank = tf.zeros([batch, width])
    hidden, _ = tf.scan(cell, sequence, (blank, blank))
    return net.classify(hidden, 64)


def unet(net: Net) -> Tensor:
    def block(x: Tensor, width: int) -> Tensor:
        x = tf.nn.relu(net.add_bias(net.convolve(x, width, 3)))
        return tf.nn.relu(net.add_bias(net.convolve(x, width, 3)))

    def level(x: Tensor, width: int) -> Tensor:
        x = block(x, width)
        if width == 256:
            return x
        coarse = level(tf.nn.max_pool2d(x, 2, 2, "VALID"), 2 * width)
        if width < 64:
            fine = tf.image.resize(coarse, x.shape[1:3])
        else:
            fine = tf.nn.conv2d_transpose(coarse, net.kernel(2, 2, width, 2 * width), x.shape, 2)
        return block(tf.concat([x, fine], axis=-1), width)

    return net.classify(level(net.normal([4, 64, 64, 3]), 16), 8)


# Untrained residual networks amplify rounding errors unless each branch starts small.
_BRANCH_GAIN = 0.1


def resnet50(net: Net) -> Tensor:
    def unit(x: Tensor, width: int, window: int = 1, stride: int = 1) -> Tensor:
        return tf.nn.relu(net.normalize_batch(net.convolve(x, width, window, stride)))

    def bottleneck(x: Tensor, width: int, stride: int) -> Tensor:
        branch = net.convolve(unit(unit(x, width), width, 3, stride), 4 * width)
        if x.shape != branch.shape:
            x = net.normalize_batch(net.convolve(x, 4 * width, 1, stride))
        return tf.nn.relu(x + net.normalize_batch(branch, _BRANCH_GAIN))

    x = tf.nn.max_pool2d(unit(net.normal([4, 96, 96, 3]), 64, 7, 2), 3, 2, "SAME")
    for stage, depth in enumerate((3, 4, 6, 3)):
        for index in range(depth):
            x = bottleneck(x, 64 << stage, 2 if stage and not index else 1)
    return net.classify(tf.reduce_mean(x, [1, 2]), 1000)


def mobilenet_v2(net: Net) -> Tensor:
    def activated(x: Tensor) -> Tensor:
        return tf.nn.relu6(net.normalize_batch(x))

    def inverted_residual(x: Tensor, width: int, stride: int, widens: bool = True) -> Tensor:
        wide = activated(net.convolve(x, 6 * x.shape[-1])) if widens else x
        filters = net.weight([3, 3, wide.shape[-1], 1], deviation=1 / 3)
        wide = activated(tf.nn.depthwise_conv2d(wide, filters, [1, stride, stride, 1], "SAME"))
        narrow = net.convolve(wide, width)
        if narrow.shape != x.shape:
            return net.normalize_batch(narrow)
        return x + net.normalize_batch(narrow, _BRANCH_GAIN)

    x = activated(net.convolve(net.normal([4, 96, 96, 3]), 32, 3, 2))
    x = inverted_residual(x, 16, 1, widens=False)
    for width, depth in {24: 2, 32: 3, 64: 4, 96: 3, 160: 3, 320: 1}.items():
        for index in range(depth):
            x = inverted_residual(x, width, 1 if index or width in (96, 320) else 2)
    return net.classify(tf.reduce_mean(activated(net.convolve(x, 1280)), [1, 2]), 1000)


def bert(net: Net) -> Tensor:
    batch, tokens, heads, head_width, words = 4, 128, 4, 64, 8192
    width = heads * head_width

    def by_head(x: Tensor) -> Tensor:
        return tf.reshape(net.linear(x, width), [batch, tokens, heads, head_width])

    def attend(x: Tensor) -> Tensor:
        scores = tf.einsum("bqhd,bkhd->bhqk", by_head(x), by_head(x)) / math.sqrt(head_width)
        mixed = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), by_head(x))
        return net.linear(tf.reshape(mixed, x.shape), width)

    embedded = tf.gather(net.weight([words, width]), net.ids([batch, tokens], words))
    x = net.normalize_layer(tf.reshape(embedded + net.weight([tokens, width]), [-1, width]))
    for _ in range(12):
        x = net.normalize_layer(x + attend(x))
        x = net.normalize_layer(x + net.linear(tf.nn.gelu(net.linear(x, 4 * width)), width))
    return net.classify(x, words)


def _traced(model: Callable[[Net], Tensor], net: Net) -> Any:
    with tf.Graph().as_default() as graph:
        tf.identity(model(net), LOSS)
    return graph.as_graph_def()


def _chain(net: Net, length: int) -> Any:
    """Tiny gated residual layers. The nodes are written directly, which is far quicker."""
    layers = length // 6
    with tf.Graph().as_default() as start:
        state = net.normal([8, 16]).op.name
        kernels = [net.kernel(16, 16).op.name for _ in range(16)]
        tf.constant(1 / layers, name="rate")
        tf.constant([0, 1], name="axes")
    graph = start.as_graph_def()

    def add(op: str, *inputs: str, name: str = "") -> str:
        node = graph.node.add(name=name or f"node_{len(graph.node)}", op=op, input=inputs)
        node.attr["T"].type = tf.float32.as_datatype_enum
        return str(node.name)

    for kernel in itertools.islice(itertools.cycle(kernels), layers):
        mixed = add("MatMul", state, kernel)
        update = add("Mul", add("Sigmoid", mixed), add("Tanh", mixed))
        state = add("AddV2", state, add("Mul", update, "rate"))
    add("Mean", add("Square", state), "axes", name=LOSS)
    return graph


_BUILDERS: dict[str, Callable[[Net], Any]] = {
    **{name: functools.partial(_traced, globals()[name]) for name in MODELS},
    **{name: functools.partial(_chain, length=length) for name, length in CHAINS.items()},
}


def main(folder: str, *names: str) -> None:
    # A loop should return its results alone, as in a saved model, and no values for a gradient.
    tf.compat.v1.experimental.output_all_intermediates(False)
    for name in names:
        net = Net()
        graph = _BUILDERS[name](net)
        inputs = {key: (value.dtype.name, list(value.shape)) for key, value in net.values.items()}
        workload = Workload(name, folder, inputs, net.weights)
        workload.save()
        workload.file("pb").write_bytes(graph.SerializeToString())
        np.savez(workload.file("npz"), **net.values)


if __name__ == "__main__":
    main(*sys.argv[1:])
