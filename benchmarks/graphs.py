"""Builds the comparison's graphs with TensorFlow, and seeded values for their inputs.

python -m benchmarks.graphs FOLDER NAME...
"""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from .models import MODELS, Net, Tensor
from .workloads import CHAINS, LOSS, Workload


def _padded(x: Tensor, window: int, stride: int) -> tuple[Tensor, str]:
    """Pads as PyTorch does, and spells it as Keras does: tf2jax takes no explicit padding."""
    if window % 2 == 0:
        return x, "VALID"
    if stride == 1 or window == 1:
        return x, "SAME"
    half = window // 2
    return tf.pad(x, [[0, 0], [half, half], [half, half], [0, 0]]), "VALID"


class TensorFlowNet(Net):
    """Makes a placeholder for each input and weight, and keeps a value for it."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.weights: list[str] = []
        self.random = np.random.default_rng(0)

    def feed(self, kind: str, value: Any) -> Tensor:
        name = f"{kind}_{len(self.values)}"
        self.values[name] = value
        return tf.compat.v1.placeholder(value.dtype, value.shape, name)

    def ids(self, shape: Sequence[int], count: int) -> Tensor:
        return self.feed("ids", self.random.integers(count, size=shape, dtype=np.int32))

    def weight(
        self, shape: Sequence[int], deviation: float = 0.02, mean: float = 0, kind: str = "weight"
    ) -> Tensor:
        placeholder = self.feed(
            kind, self.random.standard_normal(shape, np.float32) * deviation + mean
        )
        self.weights.append(placeholder.op.name)
        return placeholder

    def kernel(self, kind: str, *shape: int) -> Tensor:
        return self.weight(shape, math.prod(shape[:-1]) ** -0.5, kind=kind)

    def add_bias(self, x: Tensor) -> Tensor:
        return tf.nn.bias_add(x, self.weight(x.shape[-1:]))

    def data(self, *shape: int) -> Tensor:
        return self.feed("data", self.random.standard_normal(shape, np.float32))

    def channels(self, images: Tensor) -> int:
        return int(images.shape[-1])

    def activate(self, x: Tensor, name: str = "relu") -> Tensor:
        return tf.nn.gelu(x, approximate=True) if name == "gelu_tanh" else getattr(tf.nn, name)(x)

    def linear(self, x: Tensor, width: int) -> Tensor:
        rows = tf.reshape(x, [-1, x.shape[-1]]) @ self.kernel("matrix", x.shape[-1], width)
        return tf.reshape(self.add_bias(rows), [*x.shape[:-1], width])

    def convolve(
        self, x: Tensor, width: int, window: int = 1, stride: int = 1, has_bias: bool = False
    ) -> Tensor:
        filter = self.kernel("filter", window, window, x.shape[-1], width)
        x, padding = _padded(x, window, stride)
        y = tf.nn.conv2d(x, filter, stride, padding)
        return self.add_bias(y) if has_bias else y

    def depthwise(self, x: Tensor, window: int, stride: int = 1) -> Tensor:
        filter = self.weight([window, window, x.shape[-1], 1], 1 / window, kind="depthwise")
        x, padding = _padded(x, window, stride)
        return tf.nn.depthwise_conv2d(x, filter, [1, stride, stride, 1], padding)

    def max_pool(self, x: Tensor, window: int) -> Tensor:
        return tf.nn.max_pool2d(x, window, 2, "SAME")

    def upsample(self, x: Tensor, width: int | None) -> Tensor:
        batch, rows, columns, channels = x.shape
        if width is None:
            return tf.image.resize(x, [2 * rows, 2 * columns])
        filter = self.kernel("filter", 2, 2, width, channels)
        return tf.nn.conv2d_transpose(x, filter, [batch, 2 * rows, 2 * columns, width], 2)

    def join(self, first: Tensor, second: Tensor) -> Tensor:
        return tf.concat([first, second], axis=-1)

    def to_tokens(self, images: Tensor) -> Tensor:
        return images

    def to_images(self, tokens: Tensor) -> Tensor:
        return tokens

    def average(self, images: Tensor) -> Tensor:
        return tf.reduce_mean(images, [1, 2])

    def normalize_batch(self, x: Tensor, gain: float = 1) -> Tensor:
        scale, offset = self.weight(x.shape[-1:], mean=gain), self.weight(x.shape[-1:])
        return tf.raw_ops.FusedBatchNormV3(x=x, scale=scale, offset=offset, mean=[], variance=[]).y

    def normalize_layer(self, x: Tensor) -> Tensor:
        centered = x - tf.reduce_mean(x, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centered), -1, keepdims=True)
        scaled = centered * tf.math.rsqrt(variance + 1e-5)
        return scaled * self.weight(x.shape[-1:], mean=1) + self.weight(x.shape[-1:])

    def embed(self, batch: int, tokens: int, words: int, width: int) -> Tensor:
        ids = self.ids([batch, tokens], words)
        return tf.gather(self.weight([words, width]), ids) + self.weight([tokens, width])

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int, is_causal: bool) -> Tensor:
        batch, tokens, width = q.shape
        q, k, v = (tf.reshape(x, [batch, tokens, heads, -1]) for x in (q, k, v))
        scores = tf.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(width // heads)
        if is_causal:
            is_seen = tf.range(tokens) <= tf.range(tokens)[:, None]
            scores = tf.where(is_seen[None, None], scores, -1e9)
        mixed = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), v)
        return tf.reshape(mixed, [batch, tokens, width])

    def recur(self, sequence: Tensor, width: int) -> Tensor:
        _, batch, features = sequence.shape
        from_input = self.kernel("matrix", features, 4 * width)
        from_state, bias = self.kernel("matrix", width, 4 * width), self.weight([4 * width])

        def cell(state: Sequence[Tensor], x: Tensor) -> tuple[Tensor, Tensor]:
            hidden, memory = state
            gates = x @ from_input + hidden @ from_state + bias
            write, keep, candidate, show = tf.split(gates, 4, axis=-1)
            memory = memory * tf.sigmoid(keep) + tf.tanh(candidate) * tf.sigmoid(write)
            return tf.tanh(memory) * tf.sigmoid(show), memory

        blank = tf.zeros([batch, width])
        return tf.scan(cell, sequence, (blank, blank))[0]

    def cross_entropy(self, logits: Tensor) -> Tensor:
        rows = tf.reshape(logits, [-1, logits.shape[-1]])
        labels = self.ids(rows.shape[:1], rows.shape[1])
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, rows))


def _traced(model: Callable[[Net], Tensor], net: TensorFlowNet) -> Any:
    with tf.Graph().as_default() as graph:
        tf.identity(net.cross_entropy(model(net)), LOSS)
    return graph.as_graph_def()


def _chain(net: TensorFlowNet, length: int) -> Any:
    """Tiny gated residual layers. The nodes are written directly, which is far quicker."""
    layers = length // 6
    with tf.Graph().as_default() as start:
        state = net.data(8, 16).op.name
        kernels = [net.kernel("matrix", 16, 16).op.name for _ in range(16)]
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


_BUILDERS: dict[str, Callable[[TensorFlowNet], Any]] = {
    **{name: functools.partial(_traced, model) for name, model in MODELS.items()},
    **{name: functools.partial(_chain, length=length) for name, length in CHAINS.items()},
}


def main(folder: str, *names: str) -> None:
    # A loop should return its results alone, as in a saved model, and no values for a gradient.
    tf.compat.v1.experimental.output_all_intermediates(False)
    for name in names:
        net = TensorFlowNet()
        graph = _BUILDERS[name](net)
        inputs = {key: (value.dtype.name, list(value.shape)) for key, value in net.values.items()}
        workload = Workload(name, folder, inputs, net.weights)
        workload.save()
        workload.file("pb").write_bytes(graph.SerializeToString())
        np.savez(workload.file("npz"), **net.values)


if __name__ == "__main__":
    main(*sys.argv[1:])
