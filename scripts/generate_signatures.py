"""Writes compiler/signatures.json from TensorFlow's op registry.

    python scripts/generate_signatures.py        (needs gradc and the `tensorflow` extra)

The table holds the ops that gradc supports, so run this after legalizing a new op.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from tensorflow.python.framework import op_def_registry

from gradc.compiler import dtypes
from gradc.frontends.importer import supported_ops
from gradc.frontends.importer.dataflow.frames import ENTER_OPS, EXIT_OPS, NEXT_OPS
from gradc.frontends.importer.dataflow.switches import SWITCH_OPS
from gradc.frontends.tensorflow.data_types import dtype_from_enum

TABLE = Path(__file__).parents[1] / "compiler" / "signatures.json"
# A graph may hold these too, though they have neither a legalization nor a handler.
STRUCTURAL_OPS = {"Const", "LoopCond", *ENTER_OPS, *EXIT_OPS, *NEXT_OPS, *SWITCH_OPS}


def type_name(number: int) -> str:
    dtype = dtype_from_enum(number)
    return dtype if isinstance(dtype, str) else dtypes.name_of(dtype)


def argument(arg: Any) -> list[Any]:
    type = arg.type_attr or arg.type_list_attr or type_name(arg.type)
    count = arg.number_attr or arg.type_list_attr
    if arg.is_ref:
        return [arg.name, type, count, True]
    return [arg.name, type, count] if count else [arg.name, type]


def default(value: Any) -> Any:
    match field := value.WhichOneof("value"):
        case "s":
            return value.s.decode()
        case "type":
            return type_name(value.type)
        case "shape":
            return None if value.shape.unknown_rank else [dim.size for dim in value.shape.dim]
        case "list":
            items = value.list
            return [*items.i, *items.f, *(s.decode() for s in items.s), *map(type_name, items.type)]
        case "i" | "f" | "b":
            return getattr(value, field)
    return None


def attribute(attr: Any) -> dict[str, Any]:
    facts = {"kind": attr.type}
    if attr.HasField("default_value"):
        facts["default"] = default(attr.default_value)
    if allowed := default(attr.allowed_values):
        facts["allowed"] = " ".join(dict.fromkeys(allowed))
    if attr.has_minimum:
        facts["minimum"] = attr.minimum
    return facts


def entry(op: Any) -> dict[str, Any]:
    return {
        "in": [argument(arg) for arg in op.input_arg],
        "out": [argument(arg) for arg in op.output_arg],
        "attrs": {attr.name: attribute(attr) for attr in op.attr},
    }


def main() -> None:
    definitions = filter(None, map(op_def_registry.get, sorted(supported_ops() | STRUCTURAL_OPS)))
    lines = [f'"{op.name}":{json.dumps(entry(op), separators=(",", ":"))}' for op in definitions]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
