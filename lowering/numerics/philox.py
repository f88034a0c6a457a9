"""The Philox4x32-10 generator of Salmon et al., in the layout of TensorFlow's CPU kernels.

It is written out in integer ops, since the bits of StableHLO's own generator depend on the backend.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...compiler.dtypes import U32, U64
from ...compiler.ir import Value
from .. import hlo

WORDS_PER_BLOCK = 4

_ROUNDS = 10
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_SEEDING_KEY = 0x02461E29_3EC8F720


def _halves(x: Value) -> tuple[Value, Value]:
    return hlo.cast(x, U32), hlo.cast(hlo.shift_right_logical(x, 32), U32)


def joined(low: Value, high: Value) -> Value:
    """Two 32-bit words as one of 64 bits."""
    return hlo.or_(hlo.cast(low, U64), hlo.shift_left(hlo.cast(high, U64), 32))


def _scalars(vector: Value, count: int) -> list[Value]:
    return [hlo.squeeze(part, 0) for part in hlo.split(vector, 0, [1] * count)]


def _round(_: Value, *state: Value) -> Sequence[Value]:
    words, key = state[:WORDS_PER_BLOCK], state[WORDS_PER_BLOCK:]
    low0, high0 = _halves(hlo.multiply(hlo.cast(words[0], U64), _MULTIPLIERS[0]))
    low1, high1 = _halves(hlo.multiply(hlo.cast(words[2], U64), _MULTIPLIERS[1]))
    first = hlo.xor(hlo.xor(high1, words[1]), key[0])
    third = hlo.xor(hlo.xor(high0, words[3]), key[1])
    return [first, low1, third, low0, *map(hlo.add, key, _KEY_STEPS)]


@dataclass(frozen=True)
class Stream:
    """An endless sequence of blocks of four 32-bit words. The fields are u64 scalars."""

    key: Value
    counter_low: Value
    counter_high: Value

    @classmethod
    def at(cls, key: Value, counter: Value) -> Stream:
        return cls(*_scalars(key, 1), *_scalars(counter, 2))

    @classmethod
    def seeded(cls, seed: Value) -> Stream:
        """Scrambles two integers, so that seeds that are alike give unrelated streams."""
        zero = hlo.constant(0, U64)
        scrambler = cls(hlo.constant(_SEEDING_KEY, U64), *_scalars(hlo.cast(seed, U64), 2))
        words = scrambler.blocks(zero)
        return cls(joined(*words[:2]), zero, joined(*words[2:]))

    def blocks(self, positions: Value) -> Sequence[Value]:
        """The four words of the block at each position."""
        low = hlo.add(self.counter_low, positions)
        high = hlo.add(self.counter_high, hlo.cast(hlo.less(low, positions), U64))
        state = [*_halves(low), *_halves(high), *_halves(self.key)]
        return hlo.for_loop(_ROUNDS, _round, state)[:WORDS_PER_BLOCK]
