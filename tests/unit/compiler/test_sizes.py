"""Arithmetic on symbolic sizes agrees with arithmetic on the numbers that they stand for."""

import itertools
import operator
import random

import pytest

import gradc
from gradc.compiler.sizes import named, substituted, surely_at_most
from gradc.compiler.types import parse_size

n, m = named("n"), named("m")
POINTS = [{"n": a, "m": b} for a, b in itertools.product([1, 2, 3, 7, 12], repeat=2)]


def random_size(generator, depth):
    """A size, and a function that computes it from numbers."""
    if depth == 0:
        leaf = generator.choice(["n", "m", "n", -3, 1, 2, 6])
        return named(leaf) if isinstance(leaf, str) else leaf, lambda at: at.get(leaf, leaf)
    left, left_at = random_size(generator, depth - 1)
    apply = generator.choice(
        [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod]
    )
    if apply in (operator.floordiv, operator.mod):
        divisor = generator.choice([2, 3, 4, -2, m, m + 1])
        return apply(left, divisor), lambda at: apply(left_at(at), substituted(divisor, at))
    right, right_at = random_size(generator, depth - 1)
    return apply(left, right), lambda at: apply(left_at(at), right_at(at))


def test_random_sizes_have_the_right_values_bounds_and_spellings():
    generator = random.Random(0)
    for _ in range(200):
        size, size_at = random_size(generator, 3)
        numbers = [size_at(point) for point in POINTS]
        assert [substituted(size, point) for point in POINTS] == numbers
        assert not surely_at_most(min(numbers) + 1, size)
        assert not surely_at_most(size, max(numbers) - 1)
        if min(numbers) >= 0:
            assert parse_size(str(size)) == size


def test_what_cancels_has_one_spelling():
    assert (n + 2) - n == 2
    assert n * m * 64 // (n * 8) == 8 * m
    assert (n * m - 2 * n) // (m - 2) == n
    assert -(-n // 2) == (n + 1) // 2 == n - n // 2
    assert (6 * n + 4) % 3 == 1


def test_an_order_is_decided_only_if_it_holds_for_every_size():
    assert n > 0
    assert n * m >= n
    assert n // 2 < n
    assert max(n - 1, 0) == n - 1
    for ask in (lambda: n > 1, lambda: n < m, lambda: bool(n - 1), lambda: range(n), lambda: 1 / n):
        with pytest.raises(gradc.Error, match="needs to know the size 'n'"):
            ask()
