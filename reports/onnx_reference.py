"""How gradc reads each of ONNX's ops, for the op reference."""

from __future__ import annotations

from typing import NamedTuple

from ..frontends.onnx.converters import CONVERTERS
from ..frontends.onnx.schemas import find_schema, standard_ops


class OnnxOps(NamedTuple):
    """Each list is in alphabetical order."""

    converted: list[str]
    expanded: list[str]  # From the function bodies that the standard defines them by.
    of_other_domains: list[str]
    refused: list[str]


def onnx_ops(opset: int) -> OnnxOps:
    direct = {name for name, _ in CONVERTERS}
    schemas = {name: schema for name in standard_ops() if (schema := find_schema(name, opset))}
    with_body = {name for name, schema in schemas.items() if schema.has_body}
    return OnnxOps(
        sorted(direct & schemas.keys()),
        sorted(with_body - direct),
        sorted(direct.difference(standard_ops()), key=str.lower),
        sorted(schemas.keys() - direct - with_body),
    )
