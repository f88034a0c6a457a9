"""Pack and Unpack: small codes in a stream of bits, the least significant first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict, Unpack

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....lowering import hlo, ops
from ....lowering.folding import static_int
from ....lowering.shortcuts import cast, reshape
from ..converters import converts
from ..tensors import dtype_of
from .common import moved, require_choice
from .layout import padded

_WIDEST_GROUP = 63  # Bits.


class Coding(TypedDict, total=False):
    bits: int
    radix: int
    group_size: int


@dataclass(frozen=True)
class _Digits:
    """A way to write a number: as `count` digits in this radix."""

    radix: int
    count: int

    @property
    def places(self) -> Value:
        return hlo.constant([self.radix**place for place in range(self.count)], dtypes.I64)

    def join(self, digits: Value) -> Value:
        """The numbers that the digits along the last axis spell. Missing digits are 0."""
        numbers = -(-digits.shape[-1] // self.count)
        whole = padded(digits, [0], [numbers * self.count - digits.shape[-1]])
        return ops.Sum(
            reshape(whole, (*digits.shape[:-1], numbers, self.count)) * self.places, [-1]
        )

    def split(self, numbers: Value, length: int) -> Value:
        """The first `length` digits of the numbers along the last axis."""
        digits = numbers[..., None] // self.places % self.radix
        joined = reshape(digits, (*numbers.shape[:-1], numbers.shape[-1] * self.count))
        return hlo.slice_axis(joined, -1, 0, length)


def _group_forms(coding: Coding) -> tuple[_Digits, _Digits]:
    """How a group is written in codes, and how in bits."""
    if coding.keys() == {"bits"} and 1 <= coding["bits"] <= 8:
        return _Digits(2 ** coding["bits"], 1), _Digits(2, coding["bits"])
    radix, size = coding.get("radix", 0), coding.get("group_size", 0)
    if "bits" in coding or not (2 <= radix <= 256 and 1 <= size <= _WIDEST_GROUP):
        raise Error("needs either 1 to 8 bits, or a radix of 2 to 256 and a group size")
    if radix**size >= 2**_WIDEST_GROUP:
        raise Error(f"cannot hold {size} codes of radix {radix} in an i64")
    return _Digits(radix, size), _Digits(2, (radix**size - 1).bit_length())


@converts("Pack")
def pack(x: Value, *, axis: int, output_type: int, **coding: Unpack[Coding]) -> Value:
    dtype, (as_codes, as_bits) = dtype_of(output_type), _group_forms(coding)
    require_choice("output_type", dtypes.name_of(dtype), ("u8", "u32"))
    groups = as_codes.join(cast(moved(x, axis, -1), dtypes.I64))
    stream = as_bits.split(groups, groups.shape[-1] * as_bits.count)
    return moved(cast(_Digits(2, 8 * dtype.itemsize).join(stream), dtype), -1, axis)


@converts("Unpack")
def unpack(x: Value, count: Value, *, axis: int, **coding: Unpack[Coding]) -> Value:
    (as_codes, as_bits), length = _group_forms(coding), static_int(count)
    words, word = cast(moved(x, axis, -1), dtypes.I64), _Digits(2, 8 * x.dtype.itemsize)
    bits = -(-length // as_codes.count) * as_bits.count
    if length < 0 or words.shape[-1] != -(-bits // word.count):
        raise Error(f"cannot unpack {length} codes from axis {axis} of {x.type}")
    codes = as_codes.split(as_bits.join(word.split(words, bits)), length)
    return moved(cast(codes, dtypes.U8), -1, axis)
