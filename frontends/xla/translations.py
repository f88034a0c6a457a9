"""Gives each Xla* op the attributes of its StableHLO op, and hands it to that op's converter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error, UnsupportedError, located
from ...compiler.ir import Value
from ...compiler.types import Ints, Tensor, TensorType
from ...lowering import general_indexing, hlo
from ...lowering.folding import static, static_int, static_ints
from ...lowering.general_indexing import Layout
from ...lowering.shapes import axes_in, axis_in, require_shape, require_some
from ..importer.compile_time import tensor_of
from ..importer.specializer import Specializer
from ..mlir.attributes import Type
from ..source.graph import Closure, Node
from ..source.strings import stored_bytes
from ..stablehlo.handlers import linear, regions
from ..stablehlo.handlers.nodes import Read
from ..tensorflow.schema import parse_message
from .embedding import as_region, embedded
from .layouts import check_gather, check_scatter

Translation = Callable[..., Sequence[Value]]
T = TypeVar("T", bound=Translation)
TRANSLATIONS: dict[str, Translation] = {}
_TRUTH = [TensorType(dtypes.BOOL, ())]


def _translates(*names: str) -> Callable[[T], T]:
    """Registers `translate(specializer, node, *operands)`."""

    def register(translate: T) -> T:
        TRANSLATIONS.update(dict.fromkeys(names, translate))
        return translate

    return register


def _read(specializer: Specializer, node: Node, results: Sequence[DType], **attrs: Any) -> Read:
    return Read(specializer, replace(node, attrs={"types": tuple(map(Type, results)), **attrs}))


def _dimension_numbers(node: Node, kind: str) -> Any:
    name = f"{kind}DimensionNumbers"
    numbers = parse_message(name, stored_bytes(node.attrs["dimension_numbers"]))
    if numbers is None:
        raise Error(f"needs a serialized {name} in 'dimension_numbers'")
    return numbers


def _padding(pairs: Value, count: int) -> Tensor:
    require_shape(pairs, "padding", (count, 2))
    return Tensor(static(pairs))


def _combiner(specializer: Specializer, function: Any, like: Sequence[Value]) -> Closure:
    gives = [TensorType(value.dtype, ()) for value in like]
    return as_region(specializer, function, [*like, *like], gives)


def _check_inits(xs: Sequence[Value], inits: Sequence[Value]) -> None:
    for x, init in zip(xs, inits, strict=True):
        require_shape(x, "input", require_some(xs).shape)
        hlo.require_types("an initial value", [init], [TensorType(x.dtype, ())])


@_translates("XlaCallModule")
def call_module(specializer: Specializer, node: Node, *arguments: Value) -> Sequence[Value]:
    if node.attrs.get("function_list"):
        raise UnsupportedError("calls back into TensorFlow; export it without call_tf_graph")
    if node.attrs.get("dim_args_spec"):
        raise UnsupportedError("has dim_args_spec, which TensorFlow has retired; export it again")
    platforms = list(node.attrs.get("platforms", ()))
    if len(platforms) > 1:  # The module's first parameter then chooses among them.
        arguments = (hlo.constant(platforms.index("CPU") if "CPU" in platforms else 0), *arguments)
    try:
        main = embedded(specializer, stored_bytes(node.attrs["module"]))
    except Error as error:
        raise type(error)(f"holds a module that cannot be read: {error.message}") from None
    try:
        return [tensor_of(item) for item in specializer.call(main, arguments)]
    except Error as error:
        raise located(error, node.location) from None


@_translates("XlaDot", "XlaDotV2")
def dot(specializer: Specializer, node: Node, x: Value, y: Value) -> Sequence[Value]:
    numbers = _dimension_numbers(node, "Dot")
    if len(numbers.lhs_contracting_dimensions) != len(numbers.rhs_contracting_dimensions):
        raise Error("needs as many contracting axes on each side")
    op = _read(
        specializer,
        node,
        [node.attrs.get("preferred_element_type", x.dtype)],
        lhs_contracting_dimensions=tuple(numbers.lhs_contracting_dimensions),
        rhs_contracting_dimensions=tuple(numbers.rhs_contracting_dimensions),
        lhs_batching_dimensions=tuple(numbers.lhs_batch_dimensions),
        rhs_batching_dimensions=tuple(numbers.rhs_batch_dimensions),
    )
    return [linear.dot_general(op, x, y)]


def _convolution_axes(numbers: Any, side: str, first: str, second: str) -> Ints:
    leading = [getattr(numbers, f"{side}_{role}_dimension") for role in (first, second)]
    return (*leading, *getattr(numbers, f"{side}_spatial_dimensions"))


@_translates("XlaConv", "XlaConvV2")
def convolve(
    specializer: Specializer, node: Node, x: Value, kernel: Value, *settings: Value
) -> Sequence[Value]:
    strides, padding, lhs_dilation, rhs_dilation, feature_groups = settings
    numbers = _dimension_numbers(node, "Convolution")
    op = _read(
        specializer,
        node,
        [node.attrs.get("preferred_element_type", x.dtype)],
        input_axes=_convolution_axes(numbers, "input", "batch", "feature"),
        kernel_axes=_convolution_axes(numbers, "kernel", "output_feature", "input_feature"),
        output_axes=_convolution_axes(numbers, "output", "batch", "feature"),
        window_strides=static_ints(strides),
        padding=_padding(padding, x.rank - 2),
        lhs_dilation=static_ints(lhs_dilation),
        rhs_dilation=static_ints(rhs_dilation),
        feature_group_count=static_int(feature_groups),
        batch_group_count=node.attrs.get("batch_group_count", 1),
    )
    return [linear.convolve(op, x, kernel)]


@_translates("XlaGather")
def gather(
    specializer: Specializer, node: Node, x: Value, indices: Value, slice_sizes: Value
) -> Sequence[Value]:
    numbers, sizes = _dimension_numbers(node, "Gather"), static_ints(slice_sizes)
    layout = Layout(
        tuple(numbers.offset_dims),
        tuple(numbers.collapsed_slice_dims),
        tuple(numbers.operand_batching_dims),
        tuple(numbers.start_indices_batching_dims),
        tuple(numbers.start_index_map),
        numbers.index_vector_dim,
    )
    check_gather(x, indices, sizes, layout)
    return [general_indexing.gather(x, indices, sizes, layout)]


@_translates("XlaScatter")
def scatter(
    specializer: Specializer, node: Node, x: Value, indices: Value, updates: Value
) -> Sequence[Value]:
    numbers = _dimension_numbers(node, "Scatter")
    fields: dict[str, Any] = {
        "update_window_dims": tuple(numbers.update_window_dims),
        "inserted_window_dims": tuple(numbers.inserted_window_dims),
        "input_batching_dims": tuple(numbers.input_batching_dims),
        "scatter_indices_batching_dims": tuple(numbers.scatter_indices_batching_dims),
        "scatter_dims_to_operand_dims": tuple(numbers.scatter_dims_to_operand_dims),
        "index_vector_dim": numbers.index_vector_dim,
    }
    check_scatter(x, indices, updates, Layout(*fields.values()))
    region = _combiner(specializer, node.attrs["update_computation"], [x])
    op = _read(specializer, node, [x.dtype], regions=(region,), **fields)
    return regions.scatter(op, x, indices, updates)


@_translates("XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2")
def reduce(specializer: Specializer, node: Node, *operands: Value) -> Sequence[Value]:
    xs, inits = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    axes = axes_in(node.attrs["dimensions_to_reduce"], require_some(xs).rank)
    _check_inits(xs, inits)
    region = _combiner(specializer, node.attrs["reducer"], xs)
    op = _read(specializer, node, [x.dtype for x in xs], dimensions=axes, regions=(region,))
    return regions.reduce(op, *operands)


def _window(x: Value, padding: Value, **vectors: Value) -> dict[str, Any]:
    for name, vector in vectors.items():
        require_shape(vector, name, [x.rank])
    lists = {name: static_ints(vector) for name, vector in vectors.items()}
    return {"padding": _padding(padding, x.rank), **lists}


@_translates("XlaReduceWindow")
def reduce_window(
    specializer: Specializer, node: Node, x: Value, init: Value, *settings: Value
) -> Sequence[Value]:
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"
    window = _window(x, **dict(zip(names, settings, strict=True)))
    _check_inits([x], [init])
    region = _combiner(specializer, node.attrs["computation"], [x])
    op = _read(specializer, node, [x.dtype], regions=(region,), **window)
    return regions.reduce_window(op, x, init)


@_translates("XlaSelectAndScatter")
def select_and_scatter(specializer: Specializer, node: Node, *operands: Value) -> Sequence[Value]:
    x, sizes, strides, padding, source, init = operands
    window = _window(x, padding, window_dimensions=sizes, window_strides=strides)
    _check_inits([x], [init])
    select = as_region(specializer, node.attrs["select"], [x, x], _TRUTH)
    add = _combiner(specializer, node.attrs["scatter"], [x])
    op = _read(specializer, node, [x.dtype], regions=(select, add), **window)
    return [regions.select_and_scatter(op, x, source, init)]


@_translates("XlaVariadicSort")
def sort(specializer: Specializer, node: Node, *operands: Value) -> Sequence[Value]:
    *xs, dimension = operands
    axis = axis_in(static_int(dimension), require_some(xs).rank)
    for x in xs:
        require_shape(x, "inputs", xs[0].shape)
    pairs = [x for x in xs for _ in "ab"]
    region = as_region(specializer, node.attrs["comparator"], pairs, _TRUTH)
    op = _read(specializer, node, [x.dtype for x in xs], dimension=axis, regions=(region,))
    return regions.sort_together(op, *xs)
