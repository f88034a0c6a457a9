"""Random draws and Dropout. They follow the module's seed, and not the node's."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.dtypes import DType
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.folding import known
from ....lowering.shortcuts import cast
from ..converters import OnnxOp, converts
from ..tensors import dtype_of
from .common import scalar, widened


def _uniform(shape: Ints, dtype: DType, op: OnnxOp) -> Value:
    return ops.StatelessRandomUniform(hlo.sizes(shape, dtypes.I64), op.next_seed(), dtype=dtype)


def _drawn_type(like: Value | None, shape: Ints, dtype: int | None) -> tuple[Ints, DType]:
    """The shape and the dtype of a draw, from the attributes or else from the input."""
    if like is None:
        return shape, dtype_of(dtype or 0)
    return like.shape, like.dtype if dtype is None else dtype_of(dtype)


@converts("RandomUniform", "RandomUniformLike", ignores=["seed"])
def random_uniform(
    like: Value | None,
    *,
    low: float,
    high: float,
    shape: Ints = (),
    dtype: int | None = None,
    op: OnnxOp,
) -> Value:
    return _uniform(*_drawn_type(like, shape, dtype), op) * (high - low) + low


@converts("RandomNormal", "RandomNormalLike", ignores=["seed"])
def random_normal(
    like: Value | None,
    *,
    mean: float,
    scale: float,
    shape: Ints = (),
    dtype: int | None = None,
    op: OnnxOp,
) -> Value:
    sizes, drawn = _drawn_type(like, shape, dtype)
    normal = ops.StatelessRandomNormal(hlo.sizes(sizes, dtypes.I64), op.next_seed(), dtype=drawn)
    return normal * scale + mean


@converts("Bernoulli", ignores=["seed"])
def bernoulli(probabilities: Value, *, dtype: int | None = None, op: OnnxOp) -> Value:
    shape, drawn = _drawn_type(probabilities, (), dtype)
    wide = widened(probabilities)
    return cast(_uniform(shape, wide.dtype, op) < wide, drawn)


@converts("Multinomial", ignores=["seed"])
def multinomial(logits: Value, *, sample_size: int, dtype: int, op: OnnxOp) -> Value:
    return ops.StatelessMultinomial(
        logits, sample_size, op.next_seed(), output_dtype=dtype_of(dtype)
    )


@converts("Dropout", frozen=["ratio"], ignores=["seed"])
def dropout(
    x: Value, ratio: Value | None, training: Value | None, *, op: OnnxOp
) -> Sequence[Value]:
    """Gives the result, and which elements were kept. Unless it is training, all are."""
    mode = False if training is None else known(scalar(training))
    if training is None or (mode is not None and not mode):
        return [x, hlo.full(x.shape, 1, x.dtype if op.version < 10 else dtypes.BOOL)]
    rate = hlo.constant(0.5) if ratio is None else widened(scalar(ratio))
    if (given := known(rate)) is not None and not 0 <= given < 1:
        raise Error(f"needs a ratio of at least 0 and below 1, not {given}")
    rate = rate if mode else ops.SelectV2(scalar(training), rate, 0)
    is_kept = _uniform(x.shape, rate.dtype, op) >= rate
    return [ops.SelectV2(is_kept, x * cast(1 / (1 - rate), x.dtype), 0), is_kept]
