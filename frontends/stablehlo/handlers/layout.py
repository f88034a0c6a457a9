"""Handlers for the ops of StableHLO that make and move elements.

A `dynamic_` op takes its sizes as tensors, which are constant once the inputs have shapes.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler.ir import Value, call
from ....compiler.types import Ints
from ....lowering import general_indexing, hlo
from ....lowering.affine import affine_elements
from ....lowering.folding import known_sizes, static_ints
from ....lowering.general_indexing import Layout
from .nodes import Read, converts


def _result_shape(op: Read, shape: Value | None) -> Ints:
    return op.shape if shape is None else static_ints(shape)


@converts("broadcast_in_dim", "dynamic_broadcast_in_dim")
def broadcast_in_dim(op: Read, x: Value, shape: Value | None = None) -> Value:
    axes = op["broadcast_dimensions"]
    in_order = hlo.transpose(x, sorted(range(x.rank), key=axes.__getitem__))
    return hlo.broadcast_in_dim(in_order, _result_shape(op, shape), sorted(axes))


@converts("reshape", "dynamic_reshape")
def reshape(op: Read, x: Value, shape: Value | None = None) -> Value:
    return hlo.reshape(x, _result_shape(op, shape))


@converts("iota", "dynamic_iota")
def iota(op: Read, shape: Value | None = None) -> Value:
    return hlo.iota(op.dtype, _result_shape(op, shape), op["iota_dimension"])


@converts("get_dimension_size")
def dimension_size(op: Read, x: Value) -> Value:
    return hlo.sizes(x.shape[op["dimension"]])


@converts("transpose")
def transpose(op: Read, x: Value) -> Value:
    return hlo.transpose(x, op["permutation"])


@converts("reverse")
def reverse(op: Read, x: Value) -> Value:
    return hlo.reverse(x, op["dimensions"])


@converts("concatenate")
def concatenate(op: Read, *parts: Value) -> Value:
    return hlo.concatenate(parts, op["dimension"])


@converts("slice")
def static_slice(op: Read, x: Value) -> Value:
    return hlo.slice(x, op["start_indices"], op["limit_indices"], op["strides"])


@converts("real_dynamic_slice")
def slice_between(op: Read, x: Value, starts: Value, limits: Value, strides: Value) -> Value:
    """With symbolic sizes, JAX writes a `dynamic_slice` so: only the starts vary at run time."""
    if known_sizes(starts) is None and set(static_ints(strides)) == {1}:
        sizes = [size.constant for size in affine_elements(hlo.subtract(limits, starts))]
        if None not in sizes:
            return dynamic_slice(op.with_attrs(slice_sizes=tuple(sizes)), x, *starts)
    return hlo.slice(x, *map(static_ints, (starts, limits, strides)))


@converts("pad", "dynamic_pad")
def pad(op: Read, x: Value, fill: Value, *amounts: Value) -> Value:
    given = [op["edge_padding_low"], op["edge_padding_high"], op["interior_padding"]]
    return hlo.pad_with(x, fill, *(map(static_ints, amounts) if amounts else given))


def _is_row(sizes: Ints, x: Value) -> bool:
    """Whether a slice is one whole row. A loop over rows is differentiated a row at a time."""
    return x.rank > 0 and tuple(sizes) == (1, *x.shape[1:])


@converts("dynamic_slice")
def dynamic_slice(op: Read, x: Value, *starts: Value) -> Value:
    if _is_row(op["slice_sizes"], x):
        return hlo.expand_dims(call("gradc.read_at", x, starts[0])[0], 0)
    return hlo.dynamic_slice(x, starts, op["slice_sizes"])


@converts("dynamic_update_slice")
def dynamic_update_slice(op: Read, x: Value, update: Value, *starts: Value) -> Value:
    if _is_row(update.shape, x):
        return call("gradc.write_at", x, starts[0], hlo.squeeze(update, 0))[0]
    return hlo.dynamic_update_slice(x, update, starts)


@converts("gather", "dynamic_gather")
def gather(op: Read, x: Value, indices: Value, sizes: Value | None = None) -> Value:
    layout = Layout(
        op["offset_dims"],
        op["collapsed_slice_dims"],
        op["operand_batching_dims"],
        op["start_indices_batching_dims"],
        op["start_index_map"],
        op["index_vector_dim"] or 0,
    )
    slice_sizes = op["slice_sizes"] if sizes is None else static_ints(sizes)
    return general_indexing.gather(x, indices, slice_sizes, layout)


@converts("optimization_barrier")
def optimization_barrier(op: Read, *values: Value) -> Sequence[Value]:
    return hlo.optimization_barrier(values)
