"""The types of a model's inputs. A `dim_param` is a named size."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Sequence
from typing import Any

import onnx

from ...compiler.errors import Error
from ...compiler.sizes import is_symbolic, named, names_in
from ...compiler.types import UNKNOWN_SIZE, parse_size
from .tensors import DTYPES, dtype_name


def declarations(inputs: Sequence[onnx.ValueInfoProto]) -> dict[str, dict[str, Any]]:
    """The attributes of each input's placeholder, by its name."""
    names = {dim.dim_param for value in inputs for dim in value.type.tensor_type.shape.dim}
    return {value.name: _declaration(value.type, names) for value in inputs}


def _declaration(type: onnx.TypeProto, names: Collection[str]) -> dict[str, Any]:
    if (kind := type.WhichOneof("value")) != "tensor_type":
        return {"dtype": (kind or "unknown").removesuffix("_type"), "shape": None}
    tensor = type.tensor_type
    shape = tuple(_size(dim, names) for dim in tensor.shape.dim)
    return {
        "dtype": DTYPES.get(tensor.elem_type, dtype_name(tensor.elem_type)),
        "shape": shape if tensor.HasField("shape") else None,
    }


def _size(dim: onnx.TensorShapeProto.Dimension, names: Collection[str]) -> int:
    if dim.HasField("dim_value"):
        return max(dim.dim_value, UNKNOWN_SIZE)
    text = dim.dim_param
    if not re.search(r"[^\W\d]", text) or keyword.iskeyword(text):  # Such as `?`, `-1` or `None`.
        return UNKNOWN_SIZE
    try:
        size = parse_size(text)
        if is_symbolic(size) and all(name in names for name in names_in(size)):
            return size  # A name, or arithmetic on others such as `2*batch`.
    except Error:
        pass
    return named(re.sub(r"\W+|^(?=\d)", "_", text))
