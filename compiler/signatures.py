"""The operands, results and attributes of TensorFlow's ops, and the checks that they imply.

The facts are in `signatures.json`, which `scripts/generate_signatures.py` writes. An op that
TensorFlow does not have declares its own.
"""

from __future__ import annotations

import functools
import inspect
import json
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import dtypes, literals
from .dtypes import DType
from .errors import DTypeMismatchError, Error, counted, suggestion
from .ir import Attrs
from .sizes import is_symbolic

T = TypeVar("T")
REQUIRED = object()
# The kind of an attribute, by the annotation of a legalization's parameter.
_KINDS = {bool: "bool", int: "int", float: "float", str: "string", Sequence[int]: "list(int)"}
# TensorFlow requires these, and 0.1.0 did not.
_OPTIONAL = {
    ("CheckNumerics", "message"),
    ("CheckNumericsV2", "message"),
    ("ExtractImagePatches", "rates"),
}
# Without their second operand, these reduce all axes.
REDUCTIONS = frozenset({"All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum"})


@dataclass(frozen=True)
class Argument:
    """An operand or a result."""

    name: str
    type: str  # A dtype's name, or the attribute that holds the dtype or the list of dtypes.
    count: str = ""  # For a list, the attribute that gives its length.
    is_ref: bool = False
    is_optional: bool = False  # Only the last operand may be, of an op that takes no list.


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    default: Any = REQUIRED
    allowed: tuple[Any, ...] = ()
    minimum: int | None = None

    def checked(self, value: Any) -> Any:
        """Checks the value's kind and range, and returns it in its normal, hashable form."""
        if not self.kind.startswith("list("):
            return self._checked_item(value, self.kind)
        if not isinstance(value, list | tuple):
            raise Error(f"needs a {self.kind} for attribute {self.name!r}, not {value!r}")
        if self.minimum is not None and len(value) < self.minimum:
            raise Error(f"needs at least {self.minimum} entries in attribute {self.name!r}")
        return tuple(self._checked_item(item, self.kind[5:-1]) for item in value)

    def _checked_item(self, value: Any, kind: str) -> Any:
        is_bool = isinstance(value, bool | np.bool_)
        match kind:
            case "bool" if is_bool:
                return bool(value)
            case "int" if isinstance(value, numbers.Integral) and not is_bool:
                if self.kind == "int" and self.minimum is not None and int(value) < self.minimum:
                    raise Error(f"needs attribute {self.name!r} to be at least {self.minimum}")
                return int(value)
            case "float" if isinstance(value, numbers.Real) and not is_bool:
                return float(literals.typed(float(value), dtypes.F32))  # As TensorFlow stores it.
            case "string" if isinstance(value, str):
                return self._one_of_allowed(value, value)
            case "type" if isinstance(value, np.dtype | str | type):
                dtype = dtypes.parse(value) if isinstance(value, str) else np.dtype(value)
                return self._one_of_allowed(dtype, dtypes.name_of(dtype))
            case "shape" if value is None or isinstance(value, list | tuple):
                return value and tuple(
                    size if is_symbolic(size) else self._checked_item(size, "int") for size in value
                )
            case "tensor" | "func":
                return value
        raise Error(f"needs a value of kind {kind} for attribute {self.name!r}, not {value!r}")

    def _one_of_allowed(self, value: T, name: str) -> T:
        if self.allowed and name not in self.allowed:
            choices = ", ".join(self.allowed)
            raise Error(f"does not take {name} for attribute {self.name!r}; it takes {choices}")
        return value


@dataclass(frozen=True)
class Signature:
    """An op's operands, results and attributes. Its errors are phrased to follow the op's name."""

    name: str
    operands: tuple[Argument, ...]
    results: tuple[Argument, ...]
    attributes: Mapping[str, Attribute]
    summary: str = ""  # What it does, if it is not TensorFlow's.

    @functools.cached_property
    def inferred(self) -> frozenset[str]:
        """The attributes that follow from the operands."""
        return self._named_by(self.operands)

    @functools.cached_property
    def required(self) -> list[str]:
        """The attributes that must be given.

        Those that declare a shape or describe the results are not among them. Most ops compute
        these, and the others ask for them.
        """
        implied = self.inferred | self._named_by(self.results)
        return [
            name
            for name, attribute in self.attributes.items()
            if attribute.default is REQUIRED and attribute.kind != "shape"
            if name not in implied and (self.name, name) not in _OPTIONAL
        ]

    def _named_by(self, arguments: Sequence[Argument]) -> frozenset[str]:
        named = {name for argument in arguments for name in (argument.type, argument.count)}
        return frozenset(named & self.attributes.keys())

    def operands_given(self, count: int) -> tuple[Argument, ...]:
        """The operands of a call with `count` of them: all, or all but an optional one."""
        is_short = count == len(self.operands) - 1 and self.operands[-1].is_optional
        return self.operands[:count] if is_short else self.operands

    def arguments_of(self, total: int) -> list[Argument]:
        """The argument that each of `total` flat operands belongs to."""
        if (given := self.operands_given(total)) is not self.operands:
            return list(given)
        lists = sum(bool(operand.count) for operand in self.operands)
        spare = total - (len(self.operands) - lists)
        if spare < 0 or (spare % lists if lists else spare):
            names = ", ".join(operand.name for operand in self.operands)
            expected = counted(len(self.operands), "operand")
            raise Error(f"takes {expected} ({names}), but was given {total}")
        length = spare // lists if lists else 0
        return [operand for operand in self.operands for _ in range(length if operand.count else 1)]

    def group(self, flat: Sequence[T]) -> list[T | list[T]]:
        """Flat operands as one item, or one list of items, for each argument."""
        members: dict[str, list[T]] = {operand.name: [] for operand in self.operands}
        for argument, item in zip(self.arguments_of(len(flat)), flat, strict=True):
            members[argument.name].append(item)
        given = self.operands_given(len(flat))
        return [members[o.name] if o.count else members[o.name][0] for o in given]

    def operand_dtypes(self, operands: Sequence[Any], attrs: Attrs) -> list[DType]:
        """The dtype of each flat operand. One that is typed is given as its dtype."""
        arguments = self.arguments_of(len(operands))
        sharing: dict[str, list[Any]] = {}
        for argument, operand in zip(arguments, operands, strict=True):
            sharing.setdefault(argument.type, []).append(operand)
        result = []
        for argument, operand in zip(arguments, operands, strict=True):
            if isinstance(operand, np.dtype):
                result.append(operand)
            elif argument.type == argument.count:  # A list of unrelated dtypes.
                result.append(literals.default_dtype(operand))
            else:
                result.append(self._literal_dtype(argument.type, sharing[argument.type], attrs))
        return result

    def _literal_dtype(self, type: str, operands: Sequence[Any], attrs: Attrs) -> DType:
        if type not in self.attributes:
            return dtypes.BY_NAME.get(type) or literals.default_dtype(*operands)
        for operand in operands:
            if isinstance(operand, np.dtype):
                return operand
        attribute = self.attributes[type]
        if type in attrs:
            given: DType = attribute.checked(attrs[type])
            return given
        natural = literals.default_dtype(*operands)
        if not attribute.allowed or dtypes.name_of(natural) in attribute.allowed:
            return natural
        for name in ("f32", "i32", "i64", "c64", *attribute.allowed):
            candidate = dtypes.BY_NAME.get(name)
            suits = name in attribute.allowed and candidate is not None
            if suits and all(literals.fits(operand, dtypes.parse(name)) for operand in operands):
                return dtypes.parse(name)
        return natural

    def check_dtypes(self, given: Sequence[DType], attrs: Attrs) -> None:
        self._refuse_empty_lists(len(given))
        first_with: dict[str, tuple[Argument, str]] = {}
        for argument, dtype in zip(self.arguments_of(len(given)), given, strict=True):
            name = dtypes.name_of(dtype)
            attribute = self.attributes.get(argument.type)
            allowed = attribute.allowed if attribute else (argument.type,)
            if attribute and attribute.kind == "type" and argument.type in attrs:
                allowed = (dtypes.name_of(attribute.checked(attrs[argument.type])),)
            if allowed and name not in allowed:
                choices = ", ".join(choice for choice in allowed if choice in dtypes.BY_NAME)
                message = f"does not take {name} for operand {argument.name!r}"
                raise Error(f"{message}; it takes {choices or ', '.join(allowed)}")
            first, first_name = first_with.setdefault(argument.type, (argument, name))
            if name != first_name and argument.type != argument.count:
                raise DTypeMismatchError(
                    f"needs one dtype for {first.name!r} and {argument.name!r}, but they are "
                    f"{first_name} and {name}; convert one with Cast",
                    dtypes.parse(first_name),
                    dtype,
                )

    def _refuse_empty_lists(self, total: int) -> None:
        lists = [operand for operand in self.operands if operand.count]
        if lists and total == len(self.operands) - len(lists) and lists[0].count != lists[0].type:
            raise Error(f"needs at least one tensor in {lists[0].name!r}")

    def require_attrs(self, given: Attrs) -> None:
        if missing := [repr(name) for name in self.required if name not in given]:
            *others, last = missing
            listed = f"attributes {', '.join(others)} and {last}" if others else f"attribute {last}"
            raise Error(f"needs the {listed}")

    def checked_attrs(self, given: Attrs) -> dict[str, Any]:
        """The attributes that the operands do not imply, checked and with defaults filled in."""
        for name in given:
            if name not in self.attributes:
                raise Error(f"has no attribute {name!r}{suggestion(name, self.attributes)}")
        self.require_attrs(given)
        return self._with_defaults(given)

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        return self._with_defaults({})

    def _with_defaults(self, given: Attrs) -> dict[str, Any]:
        attrs = {}
        for name, attribute in self.attributes.items():
            value = given.get(name, attribute.default)
            if name not in self.inferred and value is not REQUIRED:
                attrs[name] = attribute.checked(value)
        return attrs


@functools.cache
def _table() -> dict[str, Any]:
    text = Path(__file__).with_name("signatures.json").read_text(encoding="utf-8")
    return dict(json.loads(text))


@dataclass(frozen=True)
class Declaration:
    """The part of a signature that an op's legalization does not tell."""

    results: Sequence[str]
    dtypes: str  # Those that the operands may share, such as "f32 f64".


_DECLARED: dict[str, Signature] = {}


def declare_signature(name: str, declared: Declaration, legalization: Callable[..., Any]) -> None:
    """Takes the operands and the attributes from the parameters of the op's legalization."""
    operands = []
    attributes = {"T": Attribute("T", "type", allowed=tuple(declared.dtypes.split()))}
    for key, parameter in inspect.signature(legalization, eval_str=True).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            default = REQUIRED if parameter.default is parameter.empty else parameter.default
            attributes[key] = Attribute(key, _KINDS[parameter.annotation], default)
        elif parameter.default is None:  # Its dtype is for the legalization to check.
            attributes[f"T{key}"] = Attribute(f"T{key}", "type")
            operands.append(Argument(key, f"T{key}", is_optional=True))
        else:
            operands.append(Argument(key, "T"))
    results = tuple(Argument(result, "T") for result in declared.results)
    summary = inspect.getdoc(legalization) or ""
    _DECLARED[name] = Signature(name, tuple(operands), results, attributes, summary)


def is_tensorflow_op(name: str) -> bool:
    return name in _table()


def signature_names() -> list[str]:
    return sorted([*_table(), *_DECLARED])


def find_signature(name: str) -> Signature | None:
    return _from_table(name) or _DECLARED.get(name)


@functools.cache
def _from_table(name: str) -> Signature | None:
    entry = _table().get(name)
    if entry is None:
        return None
    attributes = {}
    for key, facts in entry["attrs"].items():
        allowed = tuple(facts.get("allowed", "").split())
        attributes[key] = Attribute(key, **{**facts, "allowed": allowed})
    operands, results = (tuple(Argument(*facts) for facts in entry[side]) for side in ("in", "out"))
    if name in REDUCTIONS:
        operands = (operands[0], replace(operands[1], is_optional=True))
    return Signature(name, operands, results, attributes)
