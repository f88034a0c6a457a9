"""What there is to say about each supported op: its signature, its limits and its derivative."""

from __future__ import annotations

import fnmatch
import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..autodiff.derivatives import UNDECLARED, Kind, convention_of, derivative_of
from ..compiler import dtypes
from ..compiler.errors import UnsupportedError, suggestion
from ..compiler.plugin_names import ir_name
from ..compiler.signatures import REQUIRED, Argument, Attribute, Signature, find_signature
from ..frontends.importer import supported_ops

# scripts/generate_op_reference.py finds these by feeding each operand of each sample.
CONSTANT_OPERANDS = Path(__file__).with_name("constant_operands.json")

# By pattern of names.
_LIMITS = {
    "ApproximateEqual": "floating point only",
    "ApproxTopK": "exact, as on a CPU",
    "Complex ComplexAbs Real Imag Angle": "`Tout` has the operand's precision",
    "Eig SelfAdjointEig": "the vectors have no derivative where values are equal",
    "SelfAdjointEigV2 Svd": "at equal values, only a function of the matrix has a derivative",
    "EmptyTensorList TensorListReserve TensorArray TensorArrayV? Stack StackV2": (
        "needs a bound on its length, and elements of one shape"
    ),
    "FloorDiv TruncateDiv Round": "no complex numbers",
    "MatrixDeterminant": "no third derivative at a singular matrix larger than 3 by 3",
    "MaxPool MaxPoolV2": "no NCHW_VECT_C",
    "Polygamma": "no derivative for `a`",
    "PreventGradient": "differentiating it is an error, with its message, unless jax2tf wrote it",
    "QuantizeV2 Dequantize": "`qint8` is `i8`, and so on",
    "Qr": "the derivative needs full rank",
    "Stateless*V2 Rng*": "Philox only",
    "XlaCallModule": "no calls back into TensorFlow",
    "XlaSelectAndScatter": "selects with `>=` or `<=`, and adds",
    "While StatelessWhile": "the condition may not change state or draw random numbers",
}


@dataclass(frozen=True)
class Entry:
    name: str
    signature: str
    choices: tuple[str, ...]  # The values that each restricted attribute takes.
    limits: tuple[str, ...]
    derivative: str


def describe(name: str) -> Entry:
    if name not in _supported():
        raise UnsupportedError(f"unsupported op {name}{suggestion(name, _supported())}")
    op = ir_name(name)
    signature = find_signature(op)
    if signature is None:
        return Entry(name, name, (), _limits(op), _derivative(op))
    restricted = [attribute for attribute in signature.attributes.values() if attribute.allowed]
    optional = [
        f"{operand.name}: optional" for operand in signature.operands if operand.is_optional
    ]
    choices = (*map(_choices, restricted), *optional)
    return Entry(name, _spelled(signature), choices, _limits(name), _derivative(name))


def all_entries() -> list[Entry]:
    return [describe(name) for name in sorted(_supported(), key=str.lower)]


_supported = functools.cache(supported_ops)


@functools.cache
def _constant_operands() -> dict[str, list[str]]:
    return dict(json.loads(CONSTANT_OPERANDS.read_text(encoding="utf-8")))


def _limits(name: str) -> tuple[str, ...]:
    limits = [
        text
        for patterns, text in _LIMITS.items()
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns.split())
    ]
    if operands := _constant_operands().get(name):
        limits.insert(0, f"constant {', '.join(f'`{operand}`' for operand in operands)}")
    return tuple(limits)


def _derivative(name: str) -> str:
    derivative = derivative_of(name)
    if derivative is UNDECLARED:
        return "through what it becomes on import"
    detail = derivative.reason if derivative.kind is Kind.REFUSES else convention_of(name)
    return f"{derivative.kind.value}: {detail}" if detail else derivative.kind.value


def _spelled(signature: Signature) -> str:
    """The signature as the text language calls the op."""
    arguments = list(map(_argument, signature.operands))
    for name, attribute in signature.attributes.items():
        if name not in signature.inferred:
            is_required = attribute.default is REQUIRED
            value = f"<{attribute.kind}>" if is_required else _value(attribute, attribute.default)
            arguments.append(f"{name}={value}")
    results = ", ".join(map(_argument, signature.results))
    return f"{signature.name}({', '.join(arguments)})" + (f" -> {results}" if results else "")


def _argument(argument: Argument) -> str:
    return f"{argument.name}: {f'[{argument.type}]' if argument.count else argument.type}"


def _value(attribute: Attribute, value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_value(attribute, item) for item in value)}]"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value) if value is None or "type" in attribute.kind else json.dumps(value)


def _choices(attribute: Attribute) -> str:
    allowed = list(attribute.allowed)
    if "type" in attribute.kind:
        allowed = [name for name in dtypes.BY_NAME if name in allowed]
    return f"{attribute.name}: {' '.join(allowed)}"
