"""What the standard says about each version of an op, and the checks of a node against that."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import onnx

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error, counted
from ...compiler.ir import Value
from .tensors import DTYPES

OLDEST_OPSET = 7
NEWEST_OPSET = onnx.defs.onnx_opset_version()
_DTYPES_BY_SPELLING = {
    f"tensor({onnx.TensorProto.DataType.Name(code).lower()})": dtype
    for code, dtype in DTYPES.items()
}


class Input(NamedTuple):
    name: str
    is_optional: bool
    dtypes: frozenset[DType]
    shared_type: str  # The inputs that have the same one have one dtype, unless it is empty.


@dataclass(frozen=True)
class Schema:
    version: int
    inputs: Sequence[Input]
    fewest_inputs: int
    most_inputs: int
    most_outputs: int
    attribute_kinds: Mapping[str, int]
    required: Sequence[str]
    defaults: Mapping[str, onnx.AttributeProto]
    definition: Any  # ONNX's own, which has the function bodies.

    @property
    def has_body(self) -> bool:
        return bool(self.definition.has_function or self.definition.has_context_dependent_function)

    def check_operands(self, operands: Sequence[object]) -> None:
        if len(operands) > self.most_inputs:
            names = ", ".join(formal.name for formal in self.inputs) or "none"
            raise Error(f"was given {counted(len(operands), 'input')}; its inputs are {names}")
        first_of_type: dict[str, Value] = {}
        omitted = [None] * (self.fewest_inputs - len(operands))
        for index, operand in enumerate([*operands, *omitted]):
            formal = self.inputs[min(index, len(self.inputs) - 1)]
            if operand is None and not formal.is_optional:
                raise Error(f"needs its input {formal.name!r}")
            if not isinstance(operand, Value):
                continue
            if formal.dtypes and operand.dtype not in formal.dtypes:
                allowed = ", ".join(sorted(map(dtypes.name_of, formal.dtypes)))
                raise Error(f"needs input {formal.name!r} to be {allowed}, not {operand.type}")
            first = first_of_type.setdefault(formal.shared_type, operand)
            if formal.shared_type and first.dtype != operand.dtype:
                raise Error(f"needs inputs of one dtype, not {first.type} and {operand.type}")

    def check_attributes(self, attributes: Mapping[str, onnx.AttributeProto]) -> None:
        for name in self.required:
            if name not in attributes:
                raise Error(f"needs the attribute {name!r}")
        for name, attribute in attributes.items():
            if name not in self.attribute_kinds:
                raise Error(f"has no attribute {name!r}")
            if attribute.type != (kind := self.attribute_kinds[name]):
                spelled = onnx.AttributeProto.AttributeType.Name(kind).lower()
                raise Error(f"needs a value of kind {spelled} for attribute {name!r}")


@functools.cache
def find_schema(name: str, opset: int) -> Schema | None:
    """The version of an op of the default domain that an opset has."""
    if not 0 < opset <= NEWEST_OPSET or not onnx.defs.has(name, opset):
        return None
    definition = onnx.defs.get_schema(name, opset)
    attributes = definition.attributes
    defaults = {key: attribute.default_value for key, attribute in attributes.items()}
    return Schema(
        definition.since_version,
        [_input(formal) for formal in definition.inputs],
        definition.min_input,
        definition.max_input,
        definition.max_output,
        {key: int(attribute.type) for key, attribute in attributes.items()},  # type: ignore[call-overload]
        [key for key, attribute in attributes.items() if attribute.required],
        {key: default for key, default in defaults.items() if default.type},
        definition,
    )


def _input(formal: Any) -> Input:
    allowed = frozenset(_DTYPES_BY_SPELLING[t] for t in formal.types & _DTYPES_BY_SPELLING.keys())
    shared_type = formal.type_str if formal.is_homogeneous else ""
    return Input(formal.name, formal.option.name == "Optional", allowed, shared_type)


def is_outdated(name: str, opset: int) -> bool:
    """Whether an op had changed by the oldest opset that gradc reads."""
    oldest = find_schema(name, OLDEST_OPSET)
    return oldest is not None and opset < oldest.version


def standard_ops() -> list[str]:
    return sorted(schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain)
