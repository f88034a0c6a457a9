"""Reads values of MLIR that someone else is building, and puts StableHLO into it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, UnsupportedError
from ..compiler.mlir_context import ir, register_dialects
from ..compiler.types import TensorType
from .emitter import mlir_type

_LARGEST_READ_CONSTANT = 64


def require_insertion_point() -> None:
    try:
        missing = ir.InsertionPoint.current is None or ir.Location.current is None
    except ValueError:
        missing = True
    if missing:
        raise Error("lower_into must be called inside `with ir.InsertionPoint(...), location:`")


def is_value(given: object) -> bool:
    return isinstance(given, ir.Value)


def type_of(value: Any) -> TensorType:
    type = value.type
    if isinstance(type, ir.RankedTensorType) and type.has_static_shape:
        for dtype in dtypes.BY_NAME.values():
            candidate = TensorType(dtype, tuple(type.shape))
            if mlir_type(candidate) == str(type):
                return candidate
    raise UnsupportedError(f"an operand must be a tensor of numbers with fixed sizes, not {type}")


def small_constant(value: Any) -> Array | None:
    """The contents of a few integers that a `stablehlo.constant` holds."""
    type = type_of(value)
    if not (isinstance(value, ir.OpResult) and value.owner.operation.name == "stablehlo.constant"):
        return None
    if not dtypes.is_integer(type.dtype) or type.size > _LARGEST_READ_CONSTANT:
        return None
    elements = ir.DenseIntElementsAttr(value.owner.attributes["value"])
    return np.array(list(elements), type.dtype).reshape(type.shape)


def splice(stablehlo: str, arguments: Sequence[Any]) -> list[Any]:
    """Moves the ops of a module's one function to the insertion point. It adds no symbol."""
    point, location = ir.InsertionPoint.current, ir.Location.current
    register_dialects(location.context)
    module = ir.Module.parse(stablehlo, location.context)
    block = module.body.operations[0].regions[0].blocks[0]
    for param, argument in zip(block.arguments, arguments, strict=True):
        param.replace_all_uses_with(argument)
    *body, terminator = (view.operation for view in block.operations)
    results = list(terminator.operands)
    terminator.erase()
    for operation in body:
        _relocate(operation, location)
        point.insert(operation.detach_from_parent())
    return results


def _relocate(operation: Any, location: Any) -> None:
    operation.location = location
    for region in operation.regions:
        for block in region.blocks:
            for argument in block.arguments:
                argument.set_location(location)
            for nested in block.operations:
                _relocate(nested.operation, location)
