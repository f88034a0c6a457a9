"""The models of the comparison, written once for the layers of any framework."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Tensor: TypeAlias = Any

# Untrained residual networks amplify rounding errors unless each branch starts small.
_BRANCH_GAIN = 0.1


class Net(ABC):
    """A framework's layers. Each takes its weights as it is called, so their order is the same."""

    @abstractmethod
    def data(self, *shape: int) -> Tensor:
        """An input. One of rank 4 is a batch of images, whose channels are given last."""

    @abstractmethod
    def channels(self, images: Tensor) -> int: ...

    @abstractmethod
    def activate(self, x: Tensor, name: str = "relu") -> Tensor:
        """Applies "relu", "relu6", "gelu", or "gelu_tanh"."""

    @abstractmethod
    def linear(self, x: Tensor, width: int) -> Tensor: ...

    @abstractmethod
    def convolve(
        self, x: Tensor, width: int, window: int = 1, stride: int = 1, has_bias: bool = False
    ) -> Tensor:
        """Pads an odd window by half its size."""

    @abstractmethod
    def depthwise(self, x: Tensor, window: int, stride: int = 1) -> Tensor: ...

    @abstractmethod
    def max_pool(self, x: Tensor, window: int) -> Tensor:
        """Halves the height and the width."""

    @abstractmethod
    def upsample(self, x: Tensor, width: int | None) -> Tensor:
        """Doubles them, by a transposed convolution to `width` channels, or else bilinearly."""

    @abstractmethod
    def join(self, first: Tensor, second: Tensor) -> Tensor: ...

    @abstractmethod
    def to_tokens(self, images: Tensor) -> Tensor:
        """Puts the channels last, for the layers that work on the last axis."""

    @abstractmethod
    def to_images(self, tokens: Tensor) -> Tensor: ...

    @abstractmethod
    def average(self, images: Tensor) -> Tensor: ...

    @abstractmethod
    def normalize_batch(self, x: Tensor, gain: float = 1) -> Tensor: ...

    @abstractmethod
    def normalize_layer(self, x: Tensor) -> Tensor: ...

    @abstractmethod
    def embed(self, batch: int, tokens: int, words: int, width: int) -> Tensor:
        """Embeds random words and their positions."""

    @abstractmethod
    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int, is_causal: bool) -> Tensor: ...

    @abstractmethod
    def recur(self, sequence: Tensor, width: int) -> Tensor:
        """An LSTM over the first axis."""

    @abstractmethod
    def cross_entropy(self, logits: Tensor) -> Tensor:
        """The mean over all axes but the last, for random labels."""


def mlp(net: Net) -> Tensor:
    x = net.data(256, 784)
    for _ in range(3):
        x = net.activate(net.linear(x, 1024))
    return net.linear(x, 10)


def lstm(net: Net) -> Tensor:
    return net.linear(net.recur(net.data(100, 32, 128), 256), 64)


def unet(net: Net) -> Tensor:
    def block(x: Tensor, width: int) -> Tensor:
        x = net.activate(net.convolve(x, width, 3, has_bias=True))
        return net.activate(net.convolve(x, width, 3, has_bias=True))

    x, skips = net.data(4, 64, 64, 3), []
    for width in (16, 32, 64, 128):
        skips.append(block(x, width))
        x = net.max_pool(skips[-1], 2)
    x = block(x, 256)
    for width in (128, 64, 32, 16):
        x = block(net.join(skips.pop(), net.upsample(x, width if width >= 64 else None)), width)
    return net.linear(net.to_tokens(x), 8)


def _unit(net: Net, x: Tensor, width: int, window: int = 1, stride: int = 1) -> Tensor:
    return net.activate(net.normalize_batch(net.convolve(x, width, window, stride)))


def _resnet(
    net: Net, side: int, depths: Sequence[int], branch: Callable[[Tensor, int, int], Tensor]
) -> Tensor:
    x = net.max_pool(_unit(net, net.data(4, side, side, 3), 64, 7, 2), 3)
    for stage, depth in enumerate(depths):
        for index in range(depth):
            stride = 2 if stage and not index else 1
            y = net.normalize_batch(branch(x, 64 << stage, stride), _BRANCH_GAIN)
            if x.shape != y.shape:
                x = net.normalize_batch(net.convolve(x, net.channels(y), 1, stride))
            x = net.activate(x + y)
    return net.linear(net.average(x), 1000)


def resnet18(net: Net) -> Tensor:
    def basic(x: Tensor, width: int, stride: int) -> Tensor:
        return net.convolve(_unit(net, x, width, 3, stride), width, 3)

    return _resnet(net, 224, (2, 2, 2, 2), basic)


def resnet50(net: Net) -> Tensor:
    def bottleneck(x: Tensor, width: int, stride: int) -> Tensor:
        return net.convolve(_unit(net, _unit(net, x, width), width, 3, stride), 4 * width)

    return _resnet(net, 96, (3, 4, 6, 3), bottleneck)


def mobilenet_v2(net: Net) -> Tensor:
    def activated(x: Tensor) -> Tensor:
        return net.activate(net.normalize_batch(x), "relu6")

    def inverted_residual(x: Tensor, width: int, stride: int, widens: bool = True) -> Tensor:
        wide = activated(net.convolve(x, 6 * net.channels(x))) if widens else x
        narrow = net.convolve(activated(net.depthwise(wide, 3, stride)), width)
        if narrow.shape != x.shape:
            return net.normalize_batch(narrow)
        return x + net.normalize_batch(narrow, _BRANCH_GAIN)

    x = activated(net.convolve(net.data(4, 96, 96, 3), 32, 3, 2))
    x = inverted_residual(x, 16, 1, widens=False)
    for width, depth in {24: 2, 32: 3, 64: 4, 96: 3, 160: 3, 320: 1}.items():
        for index in range(depth):
            x = inverted_residual(x, width, 1 if index or width in (96, 320) else 2)
    return net.linear(net.average(activated(net.convolve(x, 1280))), 1000)


def _feed_forward(net: Net, x: Tensor, activation: str = "gelu") -> Tensor:
    return net.linear(net.activate(net.linear(x, 4 * x.shape[-1]), activation), x.shape[-1])


def convnext(net: Net) -> Tensor:
    x = net.data(4, 160, 160, 3)
    for width, depth in {48: 2, 96: 2, 192: 6, 384: 2}.items():
        patch = 4 if width == 48 else 2
        x = net.convolve(x, width, patch, patch, has_bias=True)
        x = net.to_images(net.normalize_layer(net.to_tokens(x)))
        for _ in range(depth):
            mixed = net.normalize_layer(net.to_tokens(net.depthwise(x, 7)))
            x = x + net.to_images(_feed_forward(net, mixed))
    return net.linear(net.average(x), 1000)


def _self_attention(net: Net, x: Tensor, is_causal: bool) -> Tensor:
    width = x.shape[-1]
    q, k, v = net.linear(x, width), net.linear(x, width), net.linear(x, width)
    return net.linear(net.attend(q, k, v, width // 64, is_causal), width)


def bert(net: Net) -> Tensor:
    x = net.normalize_layer(net.embed(4, 128, 8192, 256))
    for _ in range(12):
        x = net.normalize_layer(x + _self_attention(net, x, is_causal=False))
        x = net.normalize_layer(x + _feed_forward(net, x))
    return net.linear(x, 8192)


def gpt(net: Net) -> Tensor:
    x = net.embed(1, 1024, 8192, 384)
    for _ in range(4):
        x = x + _self_attention(net, net.normalize_layer(x), is_causal=True)
        x = x + _feed_forward(net, net.normalize_layer(x), "gelu_tanh")
    return net.linear(net.normalize_layer(x), 8192)


# Each gives its logits.
MODELS = {
    model.__name__: model
    for model in (mlp, lstm, unet, resnet18, resnet50, mobilenet_v2, convnext, bert, gpt)
}
