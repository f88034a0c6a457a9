"""Encodes attribute values as the fields of TensorFlow's AttrValue message."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...compiler.types import Shape, is_splat
from ...frontends.source.graph import Closure
from ...frontends.tensorflow.attributes import listed_field
from ...frontends.tensorflow.data_types import enum_from_dtype


@dataclass(frozen=True)
class ShapeAttribute:
    """Tells a shape from a list of ints. None is an unknown rank."""

    sizes: Shape | None


def _shape_fields(sizes: Shape | None) -> dict[str, Any]:
    return {"unknown_rank": True} if sizes is None else {"dim": [{"size": n} for n in sizes]}


def _field(value: Any) -> tuple[str, Any]:
    match value:
        case bool():
            return "b", value
        case int():
            return "i", value
        case float():
            return "f", value
        case str():
            return "s", value.encode()
        case np.dtype():
            return "type", enum_from_dtype(value)
        case ShapeAttribute(sizes):
            return "shape", _shape_fields(sizes)
        case Closure(name):
            return "func", {"name": name}
    stored = (
        listed_field(value.flat[:1]) if is_splat(value) else {"tensor_content": value.tobytes()}
    )
    return "tensor", {
        "dtype": enum_from_dtype(value.dtype),
        "tensor_shape": _shape_fields(value.shape),
        **stored,
    }


def attribute_fields(value: Any) -> dict[str, Any]:
    if type(value) not in (list, tuple):
        return dict([_field(value)])
    fields = [_field(item) for item in value]
    return {"list": {fields[0][0]: [item for _, item in fields]} if fields else {}}
