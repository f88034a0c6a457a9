"""The cache of legalizations that have been run.

An op's expansion depends on its name, attributes and operand types, and on the contents of
those operands that its legalization asked for, or on what is known of those contents.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiler.ir import Attrs, Function, Value
from ..compiler.types import Tensor
from .affine import outline
from .folding import known_sizes

_MOST_ENTRIES = 20_000  # A program that embeds gradc may compile for ever.


class Expansion(NamedTuple):
    function: Function
    attrs: Attrs  # Checked, and with defaults filled in.


_operands_read: dict[Hashable, tuple[int, ...]] = {}
_expansions: dict[Hashable, Expansion] = {}


def frozen(attr: Any) -> Any:
    """An attribute with its lists turned into tuples."""
    if isinstance(attr, np.ndarray):
        attr = attr.tolist()
    return tuple(map(frozen, attr)) if isinstance(attr, list | tuple | range) else attr


def key_of(name: str, operands: Sequence[Value], attrs: Attrs) -> Hashable:
    # The type of each attribute is part of the key, since 1, 1.0 and True are equal.
    settings = [(key, type(value).__name__, frozen(value)) for key, value in attrs.items()]
    return name, tuple([operand.type for operand in operands]), tuple(settings)


def _with_contents(key: Hashable, operands: Sequence[Value], read: tuple[int, ...]) -> Hashable:
    if not read:
        return key
    arrays = [known_sizes(operands[index]) for index in read]
    varying = [operands[index] for index, array in zip(read, arrays, strict=True) if array is None]
    contents = tuple(None if array is None else Tensor(array) for array in arrays)
    return key, read, contents, outline(varying)


def find(key: Hashable, operands: Sequence[Value]) -> Expansion | None:
    return _expansions.get(_with_contents(key, operands, _operands_read.get(key, ())))


def remember(
    key: Hashable, operands: Sequence[Value], read: tuple[int, ...], expansion: Expansion
) -> None:
    if len(_expansions) >= _MOST_ENTRIES:
        forget_all()
    _operands_read[key] = read
    _expansions[_with_contents(key, operands, read)] = expansion


def forget_all() -> None:
    _expansions.clear()
    _operands_read.clear()
