"""The models' layers as a user of PyTorch writes them: fused ops, and channels last in memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

from .models import Net, Tensor
from .workloads import order_of


def as_tensor(name: str, array: Any) -> Tensor:
    tensor = torch.from_numpy(array).permute(*order_of(name, array.ndim))
    layout = torch.channels_last if array.ndim == 4 else torch.contiguous_format
    return tensor.clone(memory_format=layout) if tensor.is_floating_point() else tensor.long()


def _padding(filter: Tensor) -> int:
    window: int = filter.shape[-1]
    return window // 2 * (window % 2)


class TorchNet(Net):
    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self._tensors = iter(tensors)

    def _take(self) -> Tensor:
        return next(self._tensors)

    def data(self, *shape: int) -> Tensor:
        return self._take()

    def channels(self, images: Tensor) -> int:
        return int(images.shape[1])

    def activate(self, x: Tensor, name: str = "relu") -> Tensor:
        if name == "gelu_tanh":
            return functional.gelu(x, approximate="tanh")
        return getattr(functional, name)(x)

    def linear(self, x: Tensor, width: int) -> Tensor:
        return functional.linear(x, self._take(), self._take())

    def convolve(
        self, x: Tensor, width: int, window: int = 1, stride: int = 1, has_bias: bool = False
    ) -> Tensor:
        filter, bias = self._take(), self._take() if has_bias else None
        return functional.conv2d(x, filter, bias, stride, _padding(filter))

    def depthwise(self, x: Tensor, window: int, stride: int = 1) -> Tensor:
        filter = self._take()
        return functional.conv2d(x, filter, None, stride, _padding(filter), groups=x.shape[1])

    def max_pool(self, x: Tensor, window: int) -> Tensor:
        return functional.max_pool2d(x, window, 2, ceil_mode=True)

    def upsample(self, x: Tensor, width: int | None) -> Tensor:
        if width is None:
            return functional.interpolate(x, scale_factor=2, mode="bilinear")
        return functional.conv_transpose2d(x, self._take(), stride=2)

    def join(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.cat([first, second], 1)

    def to_tokens(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1)

    def to_images(self, tokens: Tensor) -> Tensor:
        return tokens.permute(0, 3, 1, 2)

    def average(self, images: Tensor) -> Tensor:
        return images.mean((2, 3))

    def normalize_batch(self, x: Tensor, gain: float = 1) -> Tensor:
        return functional.batch_norm(x, None, None, self._take(), self._take(), True, eps=1e-4)

    def normalize_layer(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], self._take(), self._take())

    def embed(self, batch: int, tokens: int, words: int, width: int) -> Tensor:
        return functional.embedding(self._take(), self._take()) + self._take()

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int, is_causal: bool) -> Tensor:
        q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (q, k, v))
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)
        return mixed.transpose(1, 2).flatten(2)

    def recur(self, sequence: Tensor, width: int) -> Tensor:
        from_input, from_state, bias = self._take(), self._take(), self._take()
        weights = [from_input, from_state, bias, torch.zeros_like(bias)]
        blank = sequence.new_zeros(1, sequence.shape[1], width)
        return torch.lstm(sequence, (blank, blank), weights, True, 1, 0.0, True, False, False)[0]

    def cross_entropy(self, logits: Tensor) -> Tensor:
        return functional.cross_entropy(logits.flatten(0, -2), self._take())
