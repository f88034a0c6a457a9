"""Times seeded random layers, forward and backward, beside PyTorch's, and prints the worst.

python -m benchmarks.sweep [--seed 0] [--count 30] [--only KIND ...] [-O 2]
"""

from __future__ import annotations

import argparse
import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import torch
from torch.nn import functional

import gradc
from gradc import ops

_TURNS, _TURN_SECONDS = 3, 0.04
_MOST_WORK = 3e9  # Multiplications of a layer's forward pass.
_SHOWN = 12


class Layer(NamedTuple):
    description: str
    shapes: Sequence[Sequence[int]]  # Images are NHWC, and filters HWIO.
    in_gradc: Callable[..., Any]
    in_torch: Callable[..., Any]
    work: float = 0


def _size(draw: random.Random, low: int, high: int) -> int:
    """A size that is uniform in its logarithm, and half of the time a multiple of 16."""
    size: int = round(low * (high / low) ** draw.random())
    return size // 16 * 16 if size > 16 and draw.random() < 0.5 else size


def _image(draw: random.Random, fewest_channels: int = 8) -> list[int]:
    while True:
        side = _size(draw, 7, 128)
        shape = [_size(draw, 1, 16), side, side, _size(draw, fewest_channels, 768)]
        if 5e4 < np.prod(shape) < 5e6:
            return shape


def _convolution(draw: random.Random, x: list[int], features: int, groups: int) -> Layer:
    size, stride = draw.choice([1, 3, 3, 3, 5, 7][groups > 1 :]), draw.choice([1, 1, 2])
    dilation = draw.choice([1, 1, 1, 2]) if stride == 1 and size > 1 else 1
    pad, filter = size // 2 * dilation, [size, size, x[3] // groups, features]
    attrs: dict[str, Any] = {
        "strides": [1, stride, stride, 1],
        "dilations": [1, dilation, dilation, 1],
        "padding": "EXPLICIT",
        "explicit_paddings": [0, 0, pad, pad, pad, pad, 0, 0],
    }
    return Layer(
        f"{x} by {filter}, stride {stride}, dilation {dilation}",
        [x, filter],
        lambda x, w: ops.Conv2D(x, w, **attrs),
        lambda x, w: functional.conv2d(x, w, None, stride, pad, dilation, groups),
        float(np.prod([*x[:3], *filter]) / stride**2),
    )


def convolution(draw: random.Random) -> Layer:
    return _convolution(draw, _image(draw, 3), _size(draw, 8, 768), groups=1)


def depthwise(draw: random.Random) -> Layer:
    x = _image(draw)
    return _convolution(draw, x, x[3], groups=x[3])


def grouped(draw: random.Random) -> Layer:
    x, groups = _image(draw, 64), draw.choice([2, 4, 8, 32])
    x[3] -= x[3] % groups
    return _convolution(draw, x, x[3], groups)


def product(draw: random.Random) -> Layer:
    rows, depth, columns = _size(draw, 8, 8192), _size(draw, 32, 4096), _size(draw, 10, 4096)
    shapes = [[rows, depth], [depth, columns]]
    return Layer(str(shapes), shapes, ops.MatMul, torch.matmul, rows * depth * columns)


def batched(draw: random.Random) -> Layer:
    count, rows, depth, columns = _size(draw, 4, 128), *(_size(draw, 16, 256) for _ in range(3))
    shapes = [[count, rows, depth], [count, depth, columns]]
    return Layer(str(shapes), shapes, ops.BatchMatMulV2, torch.bmm, count * rows * depth * columns)


def pool(draw: random.Random) -> Layer:
    x, (size, stride) = _image(draw), draw.choice([(2, 2), (3, 2), (3, 1), (5, 3)])
    own, other = draw.choice(
        [(ops.MaxPool, functional.max_pool2d), (ops.AvgPool, functional.avg_pool2d)]
    )
    attrs: dict[str, Any] = {
        "ksize": [1, size, size, 1],
        "strides": [1, stride, stride, 1],
        "padding": "VALID",
    }
    description = f"{own.__name__} of {x} by {size}, stride {stride}"
    return Layer(description, [x], lambda x: own(x, **attrs), lambda x: other(x, size, stride))


def batch_norm(draw: random.Random) -> Layer:
    x = _image(draw)
    return Layer(
        str(x),
        [x, x[3:], x[3:]],
        lambda x, scale, offset: ops.FusedBatchNormV3(x, scale, offset, [], [])[0],
        lambda x, *vectors: functional.batch_norm(x, None, None, *vectors, training=True),
    )


def layer_norm(draw: random.Random) -> Layer:
    def spelled(x: Any, scale: Any, offset: Any) -> Any:
        centered = x - ops.Mean(x, [1], keep_dims=True)
        variance = ops.Mean(centered * centered, [1], keep_dims=True)
        return centered * ops.Rsqrt(variance + 1e-5) * scale + offset

    x = [_size(draw, 256, 4096), _size(draw, 48, 2048)]
    return Layer(
        str(x),
        [x, x[1:], x[1:]],
        spelled,
        lambda y, *vectors: functional.layer_norm(y, x[1:], *vectors),
    )


def attention(draw: random.Random) -> Layer:
    batch, heads, length, depth = (
        _size(draw, 1, 8),
        _size(draw, 2, 12),
        _size(draw, 40, 1500),
        _size(draw, 24, 128),
    )
    is_causal = draw.random() < 0.5

    def spelled(*operands: Any) -> Any:
        q, k, v = (ops.Reshape(x, [batch, length, heads, depth]) for x in operands)
        scores = ops.Einsum([q, k], equation="bqhd,bkhd->bhqk") * depth**-0.5
        if is_causal:
            positions = ops.Range(0, length, 1)
            scores = ops.SelectV2(positions[:, None] >= positions, scores, -1e9)
        return ops.Einsum([ops.Softmax(scores), v], equation="bhqk,bkhd->bqhd")

    def fused(*operands: Any) -> Any:
        q, k, v = (x.unflatten(2, (heads, depth)).transpose(1, 2) for x in operands)
        return functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)

    description = f"{[batch, length, heads, depth]}{', causal' * is_causal}"
    shapes = [[batch, length, heads * depth]] * 3
    return Layer(description, shapes, spelled, fused, 2 * batch * heads * length**2 * depth)


KINDS = {
    kind.__name__: kind
    for kind in (
        convolution,
        depthwise,
        grouped,
        product,
        batched,
        pool,
        batch_norm,
        layer_norm,
        attention,
    )
}


def _gradc_step(layer: Layer, arrays: Sequence[Any], opt_level: int) -> Callable[[], Any]:
    module = gradc.trace(layer.in_gradc, *(f"f32{list(shape)}" for shape in layer.shapes))
    (output,) = module.outputs.values()
    run = gradc.compile(gradc.vjp(module, "*"), opt_level=opt_level, cache=False)
    buffers = jax.device_put([*arrays, np.ones(output.shape, np.float32)])
    wait: Callable[[Any], Any] = jax.block_until_ready
    return lambda: wait(run(*buffers))


def _torch_step(layer: Layer, arrays: Sequence[Any]) -> Callable[[], Any]:
    tensors = [torch.from_numpy(array) for array in arrays]
    for index, order in enumerate([(0, 3, 1, 2), (3, 2, 0, 1)][: len(tensors)]):
        if tensors[index].ndim == 4:
            tensors[index] = tensors[index].permute(order).clone(memory_format=torch.channels_last)
    tensors = [tensor.requires_grad_() for tensor in tensors]
    cotangent = torch.ones_like(layer.in_torch(*tensors))
    return lambda: torch.autograd.grad(layer.in_torch(*tensors), tensors, cotangent)


def _fastest_ms(step: Callable[[], Any]) -> float:
    seconds: list[float] = []
    while len(seconds) < 2 or sum(seconds) < _TURN_SECONDS:
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
    return 1e3 * min(seconds)


def measure(layer: Layer, opt_level: int) -> tuple[float, float]:
    """Returns gradc's time and PyTorch's. They take turns."""
    generator = np.random.default_rng(0)
    arrays = [generator.standard_normal(shape, np.float32) for shape in layer.shapes]
    own, other = _gradc_step(layer, arrays, opt_level), _torch_step(layer, arrays)
    turns = [(_fastest_ms(own), _fastest_ms(other)) for _ in range(_TURNS)]
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=30, help="layers of each kind")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND")
    parser.add_argument("-O", dest="opt_level", type=int, default=1)
    flags = parser.parse_args()
    rows = []
    print("gradc's time over PyTorch's: the geometric mean, and the worst")
    for kind in flags.only:
        draw, ratios = random.Random(f"{kind} {flags.seed}"), list[float]()
        while len(ratios) < flags.count:
            if (layer := KINDS[kind](draw)).work < _MOST_WORK:
                own, other = measure(layer, flags.opt_level)
                ratios.append(own / other)
                rows.append((own / other, own, other, f"{kind} {layer.description}"))
        print(f"{kind:12} {statistics.geometric_mean(ratios):5.2f} {max(ratios):5.2f}", flush=True)
    print("\nratio  gradc, ms  PyTorch, ms")
    for ratio, own, other, description in sorted(rows, reverse=True)[:_SHOWN]:
        print(f"{ratio:5.2f} {own:10.2f} {other:12.2f}  {description}")


if __name__ == "__main__":
    main()
