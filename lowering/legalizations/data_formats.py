"""Ops that translate axes, and lists that have an entry for each axis, between two layouts."""

from __future__ import annotations

from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..folding import known
from ..registry import legalizes
from ..shapes import axis_in
from ..traits import ZERO


def _check_formats(source: str, target: str) -> None:
    is_permutation = sorted(source) == sorted(target) == sorted(set(source))
    if len(source) not in (4, 5) or not is_permutation:
        raise Error(f"needs two orders of the same 4 or 5 letters, not {source!r} and {target!r}")


@legalizes("DataFormatDimMap", derivative=ZERO)
def map_axes(x: Value, *, src_format: str, dst_format: str) -> Value:
    _check_formats(src_format, dst_format)
    rank = len(src_format)
    if (given := known(x)) is not None:
        for axis in given.flat:
            axis_in(axis, rank)
    table = hlo.constant([dst_format.index(letter) for letter in src_format], x.dtype)
    return hlo.gather(table, hlo.expand_dims((x + rank) % rank, -1))


@legalizes("DataFormatVecPermute", derivative=ZERO)
def permute_entries(x: Value, *, src_format: str, dst_format: str) -> Value:
    """Reorders `x`, which has a number or a pair for each axis, or for each spatial axis."""
    _check_formats(src_format, dst_format)
    letters = src_format
    if x.shape[:1] == (len(letters) - 2,):
        letters = "".join(letter for letter in letters if letter in "DHW")
    if x.shape not in ((len(letters),), (len(letters), 2)):
        raise Error(f"needs a number or a pair for each axis of {src_format}, not {x.type}")
    entries = dict(zip(letters, hlo.split(x, 0, [1] * len(letters)), strict=True))
    return hlo.concatenate([entries[letter] for letter in dst_format if letter in entries], 0)
