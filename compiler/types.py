"""Tensor types, and the hashable form of a constant."""

from __future__ import annotations

import ast
import itertools
import math
import operator
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from . import dtypes
from .dtypes import Array, DType
from .errors import Error
from .sizes import named, surely_less

Shape: TypeAlias = tuple[int, ...]
Ints: TypeAlias = Sequence[int]

UNKNOWN_SIZE = -1
_LARGEST_SIZE = 10**18
_PIECE = 2**18  # Elements.
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_TYPE = re.compile(r"\s*(\w+)\s*\[([^\]]*)\]\s*")


class TensorType(NamedTuple):
    """A dtype and a shape."""

    dtype: DType
    shape: Shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __str__(self) -> str:
        return dtypes.name_of(self.dtype) + format_shape(self.shape)


def format_shape(shape: Ints) -> str:
    return f"[{','.join('?' if size == UNKNOWN_SIZE else str(size) for size in shape)}]"


def format_declared(dtype: DType | str | None, shape: Ints | None) -> str:
    """A type as a file may give it: with a dtype that gradc lacks, or of unknown rank."""
    name = str(dtype) if isinstance(dtype, str | None) else dtypes.name_of(dtype)
    return f"{name} of unknown rank" if shape is None else name + format_shape(shape)


def parse_type(text: str) -> TensorType:
    """Reads a type such as `f32[8,3]` or `f32[batch,3]`."""
    match = _TYPE.fullmatch(text)
    if not match:
        raise Error(f"{text!r} is not a type; write one like f32[8,3], or f32[] for a scalar")
    sizes = [size.strip() for size in match[2].split(",")] if match[2].strip() else []
    return TensorType(dtypes.parse(match[1]), tuple(map(parse_size, sizes)))


def parse_size(text: str) -> int:
    """Reads a whole number, `?`, a name, or arithmetic on names such as `2*batch`."""
    if text == "?":
        return UNKNOWN_SIZE
    try:
        size = int(text) if text.isdecimal() else _size_from(ast.parse(text, mode="eval").body)
        if not (surely_less(size, 0) or surely_less(_LARGEST_SIZE, size)):
            return size
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        pass
    raise Error(f"{text:.30} is not a valid size; write a whole number, a name or ?")


def _size_from(tree: ast.expr) -> int:
    match tree:
        case ast.Name(name):
            return named(name)
        case ast.Constant(int(number)):
            return int(number)
        case ast.UnaryOp(ast.USub(), operand):
            return -_size_from(operand)
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATORS:
            return _OPERATORS[type(symbol)](_size_from(left), _size_from(right))
    raise ValueError(tree)


def fits(type: TensorType, dtype: object, shape: Ints | None) -> bool:
    """Whether a type is one that a file declares, where sizes or the rank may be unknown."""
    if shape is None:
        return type.dtype == dtype
    sizes = zip(type.shape, shape, strict=False)
    same_sizes = all(declared in (size, UNKNOWN_SIZE) for size, declared in sizes)
    return type.dtype == dtype and type.rank == len(shape) and same_sizes


def is_splat(array: Array) -> bool:
    """Whether the array stores one value for all of its elements."""
    return array.size > 1 and not any(array.strides)


class Tensor:
    """An array as an attribute: equal to another when the type and the bits are."""

    def __init__(self, array: Array, dtype: DType | None = None) -> None:
        """`dtype` is for an array of objects, which holds symbolic sizes."""
        self.array = array
        self.type = TensorType(array.dtype if dtype is None else dtype, array.shape)

    def _pieces(self) -> Iterator[Hashable]:
        """Yields the contents a piece at a time, so that a large array is never copied whole."""
        stored = self.array.flat[:1] if is_splat(self.array) else self.array
        if stored.dtype.hasobject:
            yield tuple(stored.flat)
        elif stored.size <= _PIECE:
            yield stored.tobytes()
        else:
            flat = stored.reshape(-1) if stored.flags.c_contiguous else stored.flat
            for start in range(0, stored.size, _PIECE):
                yield flat[start : start + _PIECE].tobytes()

    @cached_property
    def _hash(self) -> int:
        return hash((self.type, *map(hash, self._pieces())))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor) or self.type != other.type:
            return False
        pairs = itertools.zip_longest(self._pieces(), other._pieces())
        return self.array is other.array or all(mine == theirs for mine, theirs in pairs)
