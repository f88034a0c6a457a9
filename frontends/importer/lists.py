"""The one form of TensorLists, TensorArrays and stacks: a buffer of fixed capacity and a length."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Value, call
from ...compiler.sizes import is_static, may_ascend, surely_at_most
from ...compiler.types import Shape, Tensor, TensorType, format_shape
from ...lowering import hlo, ops
from ...lowering.bounded.policy import MAX_SIZE_ADVICE, VaryingShapeError
from ...lowering.bounded.sizes import as_size, require_within
from ...lowering.builder import as_value, current
from ...lowering.folding import known, small_integers
from ...passes.loops.bounds import counts_from_zero, known_int
from .compile_time import CompileTimeValue

_LARGEST_REMEMBERED_CONSTANT = 64
IGNORE_BAD_INDICES = {"bad_indices_policy": "IGNORE"}


@dataclass(frozen=True, eq=False)
class TensorList(CompileTimeValue):
    """An immutable list. An element that was never written reads as zeros."""

    dtype: DType
    length: Value | int
    most: int  # The length is never more than this,
    capacity: int  # and the buffer has at least as many rows.
    element: Shape | None = None  # Unknown until a write or an attribute tells.
    buffer: Value | None = None  # None while nothing has been written.
    limit: int | None = None  # The most elements that the file allows.
    # The integer constant that every push has added, such as a shape that a gradient needs.
    constant: Tensor | None = None
    has_stale_rows: bool = False  # Whether rows past the length may hold popped elements.
    # The bound that every push has given for its integer, such as another list's length.
    largest: int | None = None

    description = "a list of tensors"

    @staticmethod
    def of(rows: Value) -> TensorList:
        if rows.rank == 0:
            raise Error("a scalar cannot be split into a list")
        count = rows.shape[0]
        return TensorList(rows.dtype, count, count, count, rows.shape[1:], rows)

    @property
    def size(self) -> Value:
        return as_value(self.length, dtypes.I32)

    def checked(self) -> TensorList:
        """The list, about to be read. If `max_size` is its capacity, it may have outgrown that."""
        bounding = current().bounding
        if bounding and bounding.max_size and surely_at_most(bounding.max_size, self.capacity):
            require_within(self.size, self.capacity)
        return self

    def shaped(self, element: Shape | None) -> TensorList:
        """The list, knowing its elements' shape if `element` is fully known."""
        if (
            self.element is not None
            or element is None
            or not all(may_ascend(0, size) for size in element)
        ):
            return self
        return replace(self, element=element)

    def rows(self, count: int | None = None) -> Value:
        """The buffer, cut or padded to `count` rows."""
        count = self.capacity if count is None else count
        if self.element is None:
            raise Error("this list is read before anything tells the shape of its elements")
        if self.buffer is None:
            return hlo.zeros(TensorType(self.dtype, (count, *self.element)))
        return hlo.pad_axis(self.buffer, 0, 0, count - self.capacity)

    def holding(self, type: TensorType) -> TensorList:
        """The list, about to be given elements of this type."""
        if type.dtype != self.dtype:
            raise Error(f"a list of {dtypes.name_of(self.dtype)} cannot hold {type}")
        if self.buffer is not None and self.element is not None and self.element != type.shape:
            shapes = f"{format_shape(self.element)} and {format_shape(type.shape)}"
            raise UnsupportedError(f"a list's elements must have one shape, not {shapes}")
        return replace(self, element=type.shape, constant=None, largest=None)

    def reaching(self, length: Value | int, most: int) -> TensorList:
        """The list with a new length, which is at most `most`."""
        if most <= self.capacity:
            return replace(self, length=length, most=most)
        buffer = None if self.buffer is None else self.rows(most)
        return replace(self, length=length, most=most, capacity=most, buffer=buffer)

    def cleared(self) -> TensorList:
        """The list with zeros in the rows past its length, which growing would bring back."""
        if self.buffer is None or not self.has_stale_rows:
            return self
        is_element = hlo.less(hlo.iota(dtypes.I32, self.buffer.shape), self.size)
        buffer = hlo.select(is_element, self.buffer, hlo.zeros_like(self.buffer))
        return replace(self, buffer=buffer, constant=None, has_stale_rows=False)

    def check_indices(self, indices: Value) -> None:
        array = known(indices)
        if array is None or array.size == 0:
            return
        if not may_ascend(0, int(array.min()), int(array.max()), self.most - 1):
            raise Error(f"index {array.tolist()} is out of range for a list of {self.most}")

    def get(self, index: Value) -> Value:
        if self.constant is not None:
            return hlo.constant(self.constant.array, self.dtype)
        if self.capacity == 0:  # Only the body of a loop that makes no iteration can get here.
            return hlo.squeeze(self.rows(1), 0)
        return call("gradc.read_at", self.checked().rows(), index)[0]

    def set(self, index: Value, item: Value) -> TensorList:
        target = self.holding(item.type)
        if self.capacity == 0:
            return target
        return replace(target, buffer=call("gradc.write_at", target.rows(), index, item)[0])

    def gather(self, indices: Value) -> Value:
        self.checked().check_indices(indices)
        if _is_prefix(indices):
            return self.rows(indices.size)
        return ops.GatherV2(self.rows(), indices, 0)

    def scatter(self, indices: Value, items: Value, adds: bool = False) -> TensorList:
        self.check_indices(indices)
        return self.scatter_within(indices, items, adds)

    def scatter_within(self, indices: Value, items: Value, adds: bool = False) -> TensorList:
        """Scatters the items whose indices are within the capacity, and drops the others."""
        if indices.rank != 1 or items.shape[:1] != indices.shape:
            raise Error(f"cannot write {items.type} to a list at {indices.type}")
        target = self.holding(TensorType(items.dtype, items.shape[1:]))
        if self.buffer is None and _is_prefix(indices):
            return replace(target, buffer=hlo.pad_axis(items, 0, 0, self.capacity - indices.size))
        write = ops.TensorScatterAdd if adds else ops.TensorScatterUpdate
        points = hlo.expand_dims(indices, 1)
        return replace(target, buffer=write(target.rows(), points, items, **IGNORE_BAD_INDICES))

    def push(self, item: Value, largest: int | None = None) -> TensorList:
        most = self.most + 1 if self.limit is None else min(self.most + 1, self.limit)
        pushed = self.reaching(self.size + 1, most).set(self.size, item)
        constant = small_integers(item, _LARGEST_REMEMBERED_CONSTANT)
        is_first = self.buffer is None and known(self.size) == 0
        return replace(
            pushed,
            constant=constant if is_first or self.constant == constant else None,
            largest=largest if is_first or self.largest == largest else None,
        )

    def pop(self) -> tuple[TensorList, Value]:
        last = self.size - 1
        if known(last) == -1 and self.element is None:
            raise Error("an element is taken from a list that is empty")
        item = self.get(last)
        if self.largest is not None and self.constant is None:
            item = ops.Minimum(item, hlo.sizes(self.largest, self.dtype))  # It tells the bound.
        return replace(self, length=last, has_stale_rows=True), item

    def stacked(self) -> Value:
        length = known_int(self.length) if isinstance(self.length, Value) else self.length
        if length is None and current().bounding is None:
            raise VaryingShapeError("the length of this list depends on run-time data")
        return self.checked().rows(as_size(self.size, self.capacity) if length is None else length)

    def concatenated(self) -> tuple[Value, Value]:
        """The elements joined along their first axis, and the length of each."""
        rows = self.stacked()
        if rows.rank < 2:
            raise Error("a list of scalars cannot be concatenated")
        count, rows_per_element, *rest = rows.shape
        return hlo.reshape(rows, (count * rows_per_element, *rest)), hlo.full(
            [count], rows_per_element, dtypes.I64
        )


def assumed_capacity() -> int:
    """The capacity of a list whose length nothing limits."""
    bounding = current().bounding
    if bounding is None or bounding.max_size is None:
        cause = "the length of this list depends on run-time data, and has no bound"
        raise VaryingShapeError(f"{cause}; give one with {MAX_SIZE_ADVICE}")
    return bounding.max_size


def _is_prefix(indices: Value) -> bool:
    if not is_static(indices.shape):
        return counts_from_zero(indices)
    array = known(indices)
    return array is not None and np.array_equal(array, np.arange(indices.size))


def length_to_hold(indices: Value) -> Value:
    """Returns the highest of the indices plus 1."""
    if indices.rank == 1 and _is_prefix(indices):
        return hlo.sizes(indices.size)
    return hlo.cast(hlo.reduce_max(indices, range(indices.rank)), dtypes.I32) + 1


def split_rows(tensor: Value, lengths: Sequence[int]) -> Value:
    """The tensor cut into pieces along its first axis, as the rows of one tensor."""
    if tensor.shape[:1] != (sum(lengths),):
        raise Error(f"cannot split {tensor.type} into pieces of {list(lengths)} rows")
    if len(set(lengths)) > 1:
        raise UnsupportedError(f"a list's elements must have one shape, not {list(lengths)} rows")
    return hlo.reshape(tensor, (len(lengths), max(lengths, default=0), *tensor.shape[1:]))
