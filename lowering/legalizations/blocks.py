"""Ops that move blocks of pixels between the spatial axes and the depth or the batch."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints, Shape
from .. import hlo
from ..folding import static, static_ints
from ..registry import legalizes
from ..shapes import ANY_RANK, inverse_permutation, require_rank, require_shape

# Each axis of a layout, as the factors that it is made of: the batch n, the block's place h and w,
# the place i and j within the block, and the channel c. NCHW_VECT_C packs 4 channels in v.
_SPACE_LAYOUTS = {"NHWC": "n hi wj c", "NCHW": "n c hi wj", "NCHW_VECT_C": "n c hi wj v"}
_DEPTH_LAYOUTS = {"NHWC": "n h w ijc", "NCHW": "n ijc h w", "NCHW_VECT_C": "n ijc h w v"}


def _quotient(x: Value, axis: int, size: int, divisor: int) -> int:
    if size % divisor != 0:
        raise Error(f"cannot split axis {axis} of {x.type}: {divisor} does not divide {size}")
    return size // divisor


@legalizes("SpaceToDepth", sources=_SPACE_LAYOUTS, targets=_DEPTH_LAYOUTS)
@legalizes("DepthToSpace", sources=_DEPTH_LAYOUTS, targets=_SPACE_LAYOUTS)
def regroup_blocks(
    x: Value,
    *,
    block_size: int,
    data_format: str,
    sources: Mapping[str, str],
    targets: Mapping[str, str],
) -> Value:
    source, target = sources[data_format].split(), targets[data_format].split()
    require_rank(x, "input", len(source))
    sizes = {"i": block_size, "j": block_size}
    for axis, factors in enumerate(source):
        block = math.prod(block_size for factor in factors if factor in "ij")
        sizes[factors.strip("ij")] = _quotient(x, axis, x.shape[axis], block)
    order = "".join(source)
    split = hlo.reshape(x, [sizes[factor] for factor in order])
    moved = hlo.transpose(split, [order.index(factor) for factor in "".join(target)])
    return hlo.reshape(
        moved, [math.prod(sizes[factor] for factor in factors) for factors in target]
    )


def _blocks_and_margins(
    x: Value, block_shape: Value, margins: Value, name: str
) -> tuple[Shape, Ints, Ints]:
    """The block's sizes, and the margins before and after every axis of `x`."""
    require_rank(block_shape, "block_shape", 1)
    blocks = static_ints(block_shape)
    require_rank(x, "input", len(blocks) + 1, ANY_RANK)
    require_shape(margins, name, [len(blocks), 2])
    before, after = static(margins).T.tolist()
    if min(blocks, default=1) < 1:
        raise Error(f"needs positive block sizes, not {list(blocks)}")
    if min(before + after, default=0) < 0:
        raise Error(f"needs {name} that are not negative, not {static(margins).tolist()}")
    rest = [0] * (x.rank - len(blocks) - 1)
    return blocks, [0, *before, *rest], [0, *after, *rest]


def _offsets_first(count: int, rank: int) -> Shape:
    """Returns the permutation that moves each spatial axis's offset in a block before the batch."""
    end = 2 * count + 1
    return (*range(2, end, 2), 0, *range(1, end, 2), *range(end, rank))


@legalizes("SpaceToBatchND")
def space_to_batch_nd(x: Value, block_shape: Value, paddings: Value) -> Value:
    blocks, before, after = _blocks_and_margins(x, block_shape, paddings, "paddings")
    padded = hlo.pad(x, before, after)
    batch, rest = x.shape[0], x.shape[len(blocks) + 1 :]
    indices = [
        _quotient(padded, axis, padded.shape[axis], block) for axis, block in enumerate(blocks, 1)
    ]
    interleaved = [size for pair in zip(indices, blocks, strict=True) for size in pair]
    split = hlo.reshape(padded, [batch, *interleaved, *rest])
    moved = hlo.transpose(split, _offsets_first(len(blocks), split.rank))
    return hlo.reshape(moved, [math.prod(blocks) * batch, *indices, *rest])


@legalizes("BatchToSpaceND")
def batch_to_space_nd(x: Value, block_shape: Value, crops: Value) -> Value:
    blocks, before, after = _blocks_and_margins(x, block_shape, crops, "crops")
    batch = _quotient(x, 0, x.shape[0], math.prod(blocks))
    split = hlo.reshape(x, [*blocks, batch, *x.shape[1:]])
    moved = hlo.transpose(split, inverse_permutation(_offsets_first(len(blocks), split.rank)))
    spatial = [x.shape[axis] * block for axis, block in enumerate(blocks, 1)]
    whole = hlo.reshape(moved, [batch, *spatial, *x.shape[len(blocks) + 1 :]])
    limits = [size - crop for size, crop in zip(whole.shape, after, strict=True)]
    return hlo.slice(whole, before, limits, [1] * x.rank)


@legalizes("SpaceToBatch")
def space_to_batch(x: Value, paddings: Value, *, block_size: int) -> Value:
    require_rank(x, "input", 4)
    return space_to_batch_nd(x, hlo.sizes([block_size] * 2), paddings)


@legalizes("BatchToSpace")
def batch_to_space(x: Value, crops: Value, *, block_size: int) -> Value:
    require_rank(x, "input", 4)
    return batch_to_space_nd(x, hlo.sizes([block_size] * 2), crops)
