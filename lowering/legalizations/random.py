"""Stateless random ops, with the bits of TensorFlow's CPU kernels."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import F64, I32, U32, U64, DType
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Value
from ...compiler.types import Ints, TensorType
from .. import hlo, ops
from ..bounded.sizes import as_sizes
from ..folding import known, static_int
from ..numerics.philox import WORDS_PER_BLOCK, Stream, joined
from ..registry import legalizes
from ..shapes import checked_shape, require_rank, require_shape
from ..traits import EXPANDS, ZERO

# Turns the words of a block into the numbers that the block yields.
Decoder: TypeAlias = Callable[[Sequence[Value], DType], Sequence[Value]]
Sampler: TypeAlias = Callable[..., Value]

_PHILOX, _AUTO_SELECT = 1, 3
_SMALLEST_UNIFORM = 1e-7  # Keeps the logarithm in the Box-Muller transform finite.
_TRUNCATION = 2
_WORDS_PER_TRUNCATED = 256  # Set aside for each truncated normal, since some draws are rejected.


def _seeded(seed: Value) -> Stream:
    require_shape(seed, "seed", [2])
    return Stream.seeded(seed)


def require_philox(alg: Value) -> None:
    if (algorithm := static_int(alg)) not in (_PHILOX, _AUTO_SELECT):
        raise UnsupportedError(f"has only Philox (alg 1 or 3), not alg {algorithm}")


def _keyed(key: Value, counter: Value, alg: Value) -> Stream:
    require_shape(key, "key", [1])
    require_philox(alg)
    if counter.rank != 1 or counter.size < 2:
        raise Error(f"needs operand 'counter' to be a vector of 2 or more, not {counter.type}")
    return Stream.at(key, counter)


def _pairs(items: Sequence[Value]) -> list[tuple[Value, Value]]:
    return list(zip(items[::2], items[1::2], strict=True))


def _integers(words: Sequence[Value], dtype: DType) -> Sequence[Value]:
    bits = [joined(low, high) for low, high in _pairs(words)] if dtype.itemsize == 8 else words
    return [hlo.bitcast(bit, dtype) for bit in bits]


def _uniforms(words: Sequence[Value], dtype: DType) -> Sequence[Value]:
    """Makes numbers in [0, 1) whose fractions are the words' low bits, with no rounding."""
    bits = [joined(low, high) for high, low in _pairs(words)] if dtype == F64 else words
    steps = 1 << ml_dtypes.finfo(dtype).nmant
    return [hlo.cast(hlo.and_(bit, steps - 1), dtype) * (1 / steps) for bit in bits]


def _normals(words: Sequence[Value], dtype: DType) -> Sequence[Value]:
    """Makes normal numbers by the Box-Muller transform. Half precision is left in f32."""
    normals = []
    for first, second in _pairs(_uniforms(words, dtypes.accumulator(dtype))):
        radius = hlo.sqrt(-2 * hlo.log(hlo.maximum(first, _SMALLEST_UNIFORM)))
        angle = 2 * math.pi * second
        normals += [radius * hlo.sin(angle), radius * hlo.cos(angle)]
    return normals


def _per_block(dtype: DType) -> int:
    return WORDS_PER_BLOCK // 2 if dtype.itemsize == 8 else WORDS_PER_BLOCK


def _block_numbers(shape: Ints, dtype: DType) -> Value:
    """0, 1, 2, ... for as many blocks as fill the shape."""
    per_block = _per_block(dtype)
    return hlo.iota(U64, [(math.prod(checked_shape(shape)) + per_block - 1) // per_block])


def _filled(rows: Value, shape: Ints, dtype: DType) -> Value:
    """A tensor of the first numbers in a matrix that has a row for each block."""
    flat = hlo.slice_axis(hlo.reshape(rows, [rows.size]), 0, 0, math.prod(shape))
    return hlo.cast(hlo.reshape(flat, shape), dtype)


def _draw(stream: Stream, shape: Ints, dtype: DType, decode: Decoder) -> Value:
    numbers = decode(stream.blocks(_block_numbers(shape, dtype)), dtype)
    return _filled(hlo.stack(numbers, 1), shape, dtype)


def _between(stream: Stream, shape: Ints, minval: Value, maxval: Value) -> Value:
    require_rank(minval, "minval", 0)
    require_rank(maxval, "maxval", 0)
    low, high = known(minval), known(maxval)
    if low is not None and high is not None and low >= high and 0 not in shape:
        raise Error(f"needs minval to be less than maxval, but they are {low} and {high}")
    unsigned = U64 if minval.dtype.itemsize == 8 else U32
    width = hlo.bitcast(maxval - minval, unsigned)
    offsets = hlo.remainder(_draw(stream, shape, unsigned, _integers), width)
    return minval + hlo.bitcast(offsets, minval.dtype)


def _truncated(stream: Stream, shape: Ints, dtype: DType) -> Value:
    """Draws truncated normals by rejection. Each row has its own part of the stream."""
    width = _per_block(dtype)
    starts = _block_numbers(shape, dtype) * (width * _WORDS_PER_TRUNCATED // WORDS_PER_BLOCK)
    rows = hlo.zeros(TensorType(dtypes.accumulator(dtype), (starts.size, width)))

    def draw_more(positions: Value, counts: Value, rows: Value) -> Sequence[Value]:
        slots = hlo.iota(I32, rows.shape, 1)
        for candidate in _normals(stream.blocks(positions), dtype):
            # A rejected number leaves the count as it is, so the next one overwrites it.
            is_next = hlo.equal(slots, hlo.expand_dims(counts, 1))
            rows = hlo.select(is_next, hlo.expand_dims(candidate, 1), rows)
            counts = counts + hlo.cast(hlo.abs(candidate) < _TRUNCATION, I32)
        return [positions + 1, counts, rows]

    *_, rows = hlo.while_loop(
        lambda _, counts, __: hlo.reduce_any(counts < width, [0]),
        draw_more,
        [starts, hlo.full(starts.shape, 0, I32), rows],
    )
    return _filled(rows, shape, dtype)


def _define(name: str, sample: Sampler, **options: Any) -> None:
    """Defines the op that takes a seed, and its V2 form that takes a key and a counter."""

    @legalizes(name, derivative=ZERO)
    def from_seed(shape: Value, seed: Value, *bounds: Value, dtype: DType | None = None) -> Value:
        return sample(_seeded(seed), as_sizes(shape), *(bounds or [dtype]), **options)

    @legalizes(f"{name}V2", derivative=ZERO)
    def from_key(
        shape: Value,
        key: Value,
        counter: Value,
        alg: Value,
        *bounds: Value,
        dtype: DType | None = None,
    ) -> Value:
        stream = _keyed(key, counter, alg)
        return sample(stream, as_sizes(shape), *(bounds or [dtype]), **options)


_define("StatelessRandomUniform", _draw, decode=_uniforms)
_define("StatelessRandomNormal", _draw, decode=_normals)
_define("StatelessRandomUniformFullInt", _draw, decode=_integers)
_define("StatelessRandomUniformInt", _between)
_define("StatelessTruncatedNormal", _truncated)


@legalizes("StatelessRandomGetAlg", derivative=ZERO)
def algorithm() -> Value:
    return hlo.constant(_PHILOX, I32)


@legalizes("StatelessRandomGetKeyCounter", results=2, derivative=ZERO)
@legalizes("StatelessRandomGetKeyCounterAlg", results=3, derivative=ZERO)
def key_and_counter(seed: Value, *, results: int) -> Sequence[Value]:
    stream = _seeded(seed)
    counter = hlo.stack([stream.counter_low, stream.counter_high])
    return [hlo.stack([stream.key]), counter, algorithm()][:results]


@legalizes("StatelessMultinomial", derivative=ZERO)
def multinomial(logits: Value, num_samples: Value, seed: Value, *, output_dtype: DType) -> Value:
    """Inverts each row's distribution function. A logit that is not finite is never drawn."""
    require_rank(logits, "logits", 2)
    if logits.shape[1] == 0:
        raise Error(f"needs at least one class, but the logits are {logits.type}")
    wide = hlo.cast(logits, F64)
    finite = hlo.select(hlo.is_finite(wide), wide, -np.inf)
    largest = hlo.maximum(hlo.reduce_max(finite, [1], keep_dims=True), np.finfo(F64).min)
    weights = hlo.exp(finite - largest)
    cumulative = ops.Cumsum(weights, 1)
    total = hlo.slice_axis(cumulative, 1, logits.shape[1] - 1, logits.shape[1])
    draws = _draw(_seeded(seed), [logits.shape[0], static_int(num_samples)], F64, _uniforms)
    return ops.UpperBound(cumulative, draws * total, out_type=output_dtype)


@legalizes("StatelessShuffle", derivative=EXPANDS)
def shuffle(value: Value, key: Value, counter: Value, alg: Value) -> Value:
    """A Fisher-Yates shuffle of the first axis."""
    stream = _keyed(key, counter, alg)
    if value.rank == 0 or value.size == 0:
        return value
    count = value.shape[0]
    indices = hlo.iota(U32, [count])
    remaining = hlo.sizes(count, U32) - indices
    partners = indices + hlo.remainder(_draw(stream, [count], U32, _integers), remaining)

    def swap(index: Value, order: Value) -> Sequence[Value]:
        partner = hlo.read_at(partners, index)
        here, there = hlo.read_at(order, index), hlo.read_at(order, partner)
        return [hlo.write_at(hlo.write_at(order, index, there), partner, here)]

    (order,) = hlo.for_loop(hlo.sizes(count), swap, [hlo.iota(I32, [count])])
    return hlo.gather(value, hlo.expand_dims(order, 1))
