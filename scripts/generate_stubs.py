"""Writes lowering/ops.pyi, the types of the op builders, from the signature table.

python scripts/generate_stubs.py
"""

from __future__ import annotations

import keyword
from pathlib import Path

from gradc.compiler.signatures import (
    REQUIRED,
    Attribute,
    Signature,
    find_signature,
    signature_names,
)

STUB = Path(__file__).parents[1] / "lowering" / "ops.pyi"
HEADER = """\
# Written by scripts/generate_stubs.py.
from collections.abc import Sequence

from ..compiler.dtypes import DType
from ..compiler.ir import Operand, Value

"""
_TYPES = {"string": "str", "type": "DType | str", "shape": "Sequence[int] | None"}


def _identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _annotation(kind: str) -> str:
    if kind.startswith("list("):
        return f"Sequence[{_annotation(kind[5:-1])}]"
    return kind if kind in ("int", "float", "bool") else _TYPES.get(kind, "object")


def _keyword(attribute: Attribute) -> str:
    default = "" if attribute.default is REQUIRED else " = ..."
    return f"{_identifier(attribute.name)}: {_annotation(attribute.kind)}{default}"


def _returns(signature: Signature) -> str:
    if not signature.results or any(result.count for result in signature.results):
        return "tuple[Value, ...]"
    count = len(signature.results)
    return "Value" if count == 1 else f"tuple[{', '.join(['Value'] * count)}]"


def stub(signature: Signature) -> str:
    operands = [
        f"{_identifier(each.name)}: {'Sequence[Operand]' if each.count else 'Operand'}"
        for each in signature.operands
    ]
    attrs = [each for name, each in signature.attributes.items() if name not in signature.inferred]
    parameters = [*operands, "/"] if operands else []
    parameters += ["*", *map(_keyword, attrs)] if attrs else []
    return f"def {signature.name}({', '.join(parameters)}) -> {_returns(signature)}: ...\n"


def stubs() -> str:
    return HEADER + "".join(map(stub, filter(None, map(find_signature, signature_names()))))


if __name__ == "__main__":
    STUB.write_text(stubs(), encoding="utf-8")
