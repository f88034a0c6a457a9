"""TfIdfVectorizer, on tokens that are integers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.shapes import require_rank
from ....lowering.shortcuts import cast
from ..converters import converts
from .common import moved, require_choice


def _occurrences(tokens: Value, grams: Value, most_skipped: int) -> Value:
    """Counts each n-gram in each row, with up to `most_skipped` tokens between its own."""
    length, size = tokens.shape[-1], grams.shape[1]
    counts = hlo.full((*tokens.shape[:-1], grams.shape[0]), 0, dtypes.F32)
    widest = min(most_skipped + 1, (length - 1) // (size - 1)) if size > 1 else 1
    for step in range(1, widest + 1):
        shape = (length - (size - 1) * step, 1, size)
        places = hlo.iota(dtypes.I32, shape, 0) + hlo.iota(dtypes.I32, shape, 2) * step
        matches = ops.All(ops.Equal(ops.GatherV2(tokens, places, -1), grams), [-1])
        counts = counts + ops.Sum(cast(matches, dtypes.F32), [-2])
    return counts


@converts("TfIdfVectorizer")
def weighted_ngram_counts(
    tokens: Value,
    *,
    mode: str,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    ngram_counts: Ints,
    ngram_indexes: Ints,
    pool_int64s: Ints,
    weights: Sequence[float] = (),
) -> Value:
    """Counts the pool's n-grams. `ngram_counts` tells where those of each length start in it."""
    require_choice("mode", mode, ("TF", "IDF", "TFIDF"))
    require_rank(tokens, "X", 1, 2)
    pools = list(enumerate(np.split(np.array(pool_int64s, dtypes.I64), ngram_counts)[1:], 1))
    found = sum(pool.size / size for size, pool in pools)
    is_ragged = any(pool.size % size for size, pool in pools)
    if is_ragged or found != len(ngram_indexes) or min(ngram_indexes, default=-1) < 0:
        raise Error("needs a pool of whole n-grams, and an index that is not negative for each")
    counts = []
    for size, pool in pools:
        grams = hlo.constant(pool.reshape(-1, size))
        is_wanted = min_gram_length <= size <= max_gram_length
        own = _occurrences(cast(tokens, dtypes.I64), grams, max_skip_count)
        counts.append(own if is_wanted else ops.ZerosLike(own))
    by_gram = moved(hlo.concatenate(counts, tokens.rank - 1), -1, 0)
    indices = hlo.constant(ngram_indexes, dtypes.I64)
    totals = moved(ops.UnsortedSegmentSum(by_gram, indices, max(ngram_indexes) + 1), 0, -1)
    totals = ops.Minimum(totals, 1) if mode == "IDF" else totals
    return totals * list(weights) if weights and mode != "TF" else totals
