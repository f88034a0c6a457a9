"""Writes lowering/ops.pyi and ops.pyi, the types of the op builders, from the signature table.

python scripts/generate_stubs.py
"""

from __future__ import annotations

import keyword
import textwrap
from pathlib import Path

from gradc.compiler.signatures import (
    REQUIRED,
    Argument,
    Attribute,
    Signature,
    find_signature,
    signature_names,
)
from gradc.frontends.python.builders import builder_names, documentation

ROOT = Path(__file__).parents[1]
HEADER = """\
# Written by scripts/generate_stubs.py.
from collections.abc import Callable, Sequence

from ..compiler.dtypes import DType
from ..compiler.ir import Operand, Value
from ..compiler.signatures import Signature

Builder = Callable[..., Value | Sequence[Value]]

def builder_of(signature: Signature, add: Callable[..., Sequence[Value]] = ...) -> Builder: ...
"""
PUBLIC_HEADER = """\
# Written by scripts/generate_stubs.py.
import typing
from collections.abc import Sequence

from .compiler.dtypes import DType
from .compiler.ir import Operand, Value
from .frontends.python.builders import constant as constant
from .frontends.python.builders import grad as grad
from .frontends.python.builders import jvp as jvp
from .frontends.python.builders import variable as variable
from .frontends.python.control_flow import case as case
from .frontends.python.control_flow import cond as cond
from .frontends.python.control_flow import fixed_point as fixed_point
from .frontends.python.control_flow import scan as scan
from .frontends.python.control_flow import while_loop as while_loop

def __getattr__(name: str) -> typing.Callable[..., typing.Any]: ...  # Ops from register_op.
"""
_TYPES = {"string": "str", "type": "DType | str", "shape": "Sequence[int] | None"}


def _identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _annotation(kind: str) -> str:
    if kind.startswith("list("):
        return f"Sequence[{_annotation(kind[5:-1])}]"
    return kind if kind in ("int", "float", "bool") else _TYPES.get(kind, "object")


def _operand(operand: Argument) -> str:
    annotation = "Sequence[Operand]" if operand.count else "Operand"
    return f"{_identifier(operand.name)}: {annotation}{' = ...' if operand.is_optional else ''}"


def _keyword(attribute: Attribute) -> str:
    default = "" if attribute.default is REQUIRED else " = ..."
    return f"{_identifier(attribute.name)}: {_annotation(attribute.kind)}{default}"


def _returns(signature: Signature) -> str:
    if not signature.results or any(result.count for result in signature.results):
        return "tuple[Value, ...]"
    count = len(signature.results)
    return "Value" if count == 1 else f"tuple[{', '.join(['Value'] * count)}]"


def _heading(signature: Signature) -> str:
    operands = list(map(_operand, signature.operands))
    attrs = [
        attribute
        for name, attribute in signature.attributes.items()
        if name not in signature.inferred
    ]
    parameters = [*operands, "/"] if operands else []
    parameters += ["*", *map(_keyword, attrs)] if attrs else []
    return f"def {signature.name}({', '.join(parameters)}) -> {_returns(signature)}:"


def _documented(signature: Signature) -> str:
    docstring = textwrap.indent(f'"""{documentation(signature)}\n"""', "    ")
    return f"\n{_heading(signature)}\n{docstring}\n"


def stubs() -> dict[Path, str]:
    """The internal builders cover the whole table, and the public ones the supported ops."""
    # Listing the builders loads the ops that declare their own signatures, so it comes first.
    supported, every = (
        filter(None, map(find_signature, names)) for names in (builder_names(), signature_names())
    )
    return {
        ROOT / "lowering" / "ops.pyi": HEADER + "".join(f"{_heading(op)} ...\n" for op in every),
        ROOT / "ops.pyi": PUBLIC_HEADER + "".join(map(_documented, supported)),
    }


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text, encoding="utf-8")
