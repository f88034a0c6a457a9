"""Sequences and optionals, which exist at compile time only.

A sequence's length is known, so a loop that changes one is unrolled. An optional that holds
something is that thing itself.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import Error, counted
from ....compiler.ir import Value
from ....compiler.limits import checked_result_count
from ....lowering import hlo, ops
from ....lowering.folding import known, static, static_int, static_ints
from ....lowering.shapes import axis_in
from ...importer.compile_time import CompileTimeValue, Item, TensorSequence, tensor_of
from ...source.graph import Closure
from ..converters import OnnxOp, converts


class _EmptyOptional(CompileTimeValue):
    description = "an empty optional"


_EMPTY_OPTIONAL = _EmptyOptional()


def _elements(item: Item) -> tuple[Value, ...]:
    if not isinstance(item, TensorSequence):
        raise Error(f"needs a sequence, not {tensor_of(item).type}")
    return item.elements


def _sequence(elements: Sequence[Value]) -> TensorSequence:
    if len({element.dtype for element in elements}) > 1:
        raise Error("needs the tensors of a sequence to have one dtype")
    checked_result_count(len(elements))
    return TensorSequence(tuple(elements))


def _index(position: Item, length: int, last: int) -> int:
    if (size := tensor_of(position).size) != 1:
        raise Error(f"needs one position, not {size}")
    index = int(static(tensor_of(position)).item())
    if not -length <= index <= last:
        raise Error(f"cannot use position {index} in a sequence of {counted(length, 'tensor')}")
    return index + length if index < 0 else index


@converts("SequenceEmpty", ignores=["dtype"])
def empty() -> TensorSequence:
    return _sequence([])


@converts("SequenceConstruct")
def construct(*tensors: Value) -> TensorSequence:
    return _sequence(tensors)


@converts("SequenceLength", takes_sequences=True)
def length(sequence: Item) -> Value:
    return hlo.constant(len(_elements(sequence)), dtypes.I64)


@converts("SequenceAt", takes_sequences=True)
def at(sequence: Item, position: Item) -> Value:
    elements, index = _elements(sequence), tensor_of(position)
    count = len(elements)
    if known(index) is None and index.rank == 0 and len({x.type for x in elements}) == 1:
        return ops.GatherV2(ops.Pack(elements), ops.SelectV2(index < 0, index + count, index), 0)
    return elements[_index(position, count, count - 1)]


@converts("SequenceInsert", takes_sequences=True)
def insert(sequence: Item, tensor: Item, position: Item | None = None) -> TensorSequence:
    elements = _elements(sequence)
    count = len(elements)
    index = count if position is None else _index(position, count, count)
    return _sequence([*elements[:index], tensor_of(tensor), *elements[index:]])


@converts("SequenceErase", takes_sequences=True)
def erase(sequence: Item, position: Item | None = None) -> TensorSequence:
    elements = _elements(sequence)
    count = len(elements)
    index = _index(hlo.constant(-1) if position is None else position, count, count - 1)
    return _sequence([*elements[:index], *elements[index + 1 :]])


@converts("SplitToSequence")
def split_to_sequence(
    x: Value, split: Value | None = None, *, axis: int, keepdims: bool
) -> TensorSequence:
    axis = axis_in(axis, x.rank)
    size = x.shape[axis]
    if split is None or split.rank == 0:
        piece = 1 if split is None else static_int(split)
        if piece < 1:
            raise Error(f"cannot split into pieces of {piece}")
        whole, rest = checked_result_count(int(size // piece)), size % piece
        lengths = (piece,) * whole + ((rest,) if rest else ())
    else:
        lengths = static_ints(split)
    pieces = ops.SplitV(x, hlo.sizes(lengths), axis, num_split=len(lengths)) if lengths else []
    if split is None and not keepdims:
        pieces = [ops.Squeeze(piece, squeeze_dims=[axis]) for piece in pieces]
    return _sequence(pieces)


@converts("ConcatFromSequence", takes_sequences=True)
def concat_from_sequence(sequence: Item, *, axis: int, new_axis: bool) -> Value:
    if not (elements := _elements(sequence)):
        raise Error("needs a sequence that is not empty")
    if new_axis:
        return ops.Pack(elements, axis=axis)
    return ops.ConcatV2(elements, axis) if len(elements) > 1 else elements[0]


@converts("SequenceMap", takes_sequences=True)
def sequence_map(sequence: Item, *others: Item, body: Closure, op: OnnxOp) -> list[TensorSequence]:
    count = len(_elements(sequence))
    columns = [[x] * count if isinstance(x, Value) else _elements(x) for x in (sequence, *others)]
    if any(len(column) != count for column in columns):
        raise Error("needs sequences of one length")
    rows = [op.specializer.call(body, row) for row in zip(*columns, strict=True)]
    if any(len(row) < len(op.outputs) for row in rows):
        raise Error(f"needs a body with {counted(len(op.outputs), 'output')}")
    return [_sequence([tensor_of(row[i]) for row in rows]) for i in range(len(op.outputs))]


@converts("Optional", takes_sequences=True, ignores=["type"])
def optional(element: Item | None = None) -> Item:
    return _EMPTY_OPTIONAL if element is None else element


@converts("OptionalHasElement", takes_sequences=True)
def has_element(optional: Item | None = None) -> Value:
    return hlo.constant(optional is not None and optional is not _EMPTY_OPTIONAL)


@converts("OptionalGetElement", takes_sequences=True)
def get_element(optional: Item) -> Item:
    if optional is _EMPTY_OPTIONAL:
        raise Error("was given an optional that is empty")
    return optional
