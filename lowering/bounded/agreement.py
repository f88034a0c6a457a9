"""Finds the sizes that an op needs to be equal, where only the data can say that they are.

A wrong guess gives no wrong number, since the sizes are compared at run time.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import NeedsSizeError, bound_of, bounded_in, is_bounded, surely_less
from ...compiler.types import Shape
from ..folding import known_sizes
from ..folding_sizes import holds_sizes

Replacements = Mapping[int, int]  # For a bounded size of the operands, the size to take it for.


def replaced(shape: Shape, replacements: Replacements) -> Shape:
    return tuple(replacements.get(size, size) for size in shape)


def sizes_to_equate(
    operands: Sequence[Value], error: Error, attempt: Callable[[Replacements], Error | None]
) -> Replacements:
    """The fewest replacements with which `attempt` gives no error. None are found if none help."""
    chosen: dict[int, int] = {}
    failure: Error | None = error
    while failure is not None:
        guesses = [_with(chosen, *pair) for pair in _guesses(failure, operands, chosen)]
        if not guesses:
            return {}
        chosen = next((guess for guess in guesses if attempt(guess) is None), guesses[0])
        failure = attempt(chosen)
    for size in list(chosen):
        fewer = {old: new for old, new in chosen.items() if old != size}
        if fewer and attempt(fewer) is None:
            chosen = fewer
    return chosen


def _with(chosen: Replacements, old: int, new: int) -> dict[int, int]:
    return {size: new if other == old else other for size, other in chosen.items()} | {old: new}


def _guesses(
    error: Error, operands: Sequence[Value], chosen: Replacements
) -> list[tuple[int, int]]:
    """Pairs of sizes that the error names, and then those on axes that line up."""
    shapes = list(dict.fromkeys(replaced(operand.shape, chosen) for operand in operands))
    present = {size for shape in shapes for size in shape if is_bounded(size)}
    if not present or isinstance(error, NeedsSizeError):  # That op takes no such size at all.
        return []
    arrays = (known_sizes(operand) for operand in operands)
    held = [array.tolist() for array in arrays if array is not None and holds_sizes(array)]
    in_scope, half = set(bounded_in([shapes, held])), len(error.sizes) // 2
    pairs = [*zip(error.sizes[:half], error.sizes[half:], strict=False), *_lined_up(shapes)]
    guesses = [
        (old, new)
        for pair in pairs
        for old, new in _looser_first(*pair)
        # An axis of size 1 is there to be broadcast.
        if old in present and new not in (old, 1, *chosen) and in_scope.issuperset(bounded_in(new))
    ]
    return list(dict.fromkeys(guesses))


def _lined_up(shapes: Sequence[Shape]) -> Iterator[tuple[int, int]]:
    for first, second in itertools.pairwise(shapes):
        yield from zip(first, second, strict=False)
        yield from zip(reversed(first), reversed(second), strict=False)


def _looser_first(first: int, second: int) -> list[tuple[int, int]]:
    """Both ways to replace one size by the other. The one that keeps the lower bound is first."""
    bound, other = bound_of(first), bound_of(second)
    is_looser = bound is None or (other is not None and surely_less(other, bound))
    ways = [(first, second), (second, first)]
    return ways if is_looser or not is_bounded(second) else ways[::-1]
