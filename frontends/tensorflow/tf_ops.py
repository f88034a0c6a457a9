"""Recovers the GraphDef attributes of an op of TensorFlow's dialect.

The dialect leaves out each attribute that the result types imply, and adds a few of its own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...compiler.signatures import Signature, find_signature
from ..mlir.attributes import Type
from .data_types import DATA_TYPES, dtype_from_enum

_NOTES = frozenset({"device", "name", "is_stateless", "shape_invariant", "arg_attrs", "res_attrs"})


def graph_attributes(op: str, attrs: Mapping[str, Any], types: Sequence[Type]) -> dict[str, Any]:
    kept = {
        name: _with_dtypes(value)
        for name, value in attrs.items()
        if not (name in _NOTES or name.startswith("_") or "." in name)
    }
    signature = find_signature(op)
    if signature is None:
        return kept
    derived = _from_results(signature, types) if types else {}
    if "shape" in kept:
        derived.pop("shape", None)
    given = kept | {name: derived[name] for name in derived.keys() & signature.attributes.keys()}
    return {name: value for name, value in given.items() if name not in signature.inferred}


def _with_dtypes(attr: Any) -> Any:
    """Converts the strings that older files write for dtypes, such as "tfdtype$DT_FLOAT"."""
    if type(attr) is tuple:
        return tuple(map(_with_dtypes, attr))
    name = attr.partition("tfdtype$")[2] if isinstance(attr, str) else ""
    return dtype_from_enum(DATA_TYPES[name]) if name in DATA_TYPES else attr


def _from_results(signature: Signature, types: Sequence[Type]) -> dict[str, Any]:
    derived: dict[str, Any] = {}
    if (held := types[0].held) is not None:
        derived = {"dtype": held.element, "element_dtype": held.element, "shape": held.shape}
    elif signature.name.startswith("Placeholder"):
        derived["shape"] = types[0].shape
    lists = sum(bool(result.count) for result in signature.results)
    length = (len(types) - len(signature.results) + lists) // lists if lists else 1
    remaining = iter(types)
    for result in signature.results:
        count = length if result.count else 1
        elements = tuple(type.element for _, type in zip(range(count), remaining, strict=False))
        if result.count == result.type:
            derived[result.type] = elements
        elif elements:
            derived[result.type] = elements[0]
            derived[result.count] = count
    return derived
