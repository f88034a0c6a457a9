"""Parses MLIR's types and attributes into the values that source graphs hold."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.types import UNKNOWN_SIZE, Shape, Tensor, format_shape
from ..source.graph import Closure, Unreadable
from .scanner import STRING, WORD, Scanner, unquoted

SYMBOL = rf"@(?:{STRING}|[\w$.\-]+)"
_NUMBER = r"-?(?:0x[0-9A-Fa-f]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)"
_SIZES = r"\*\s*x|(?:(?:\d+|\?)\s*x\s*)+"
_ELEMENTS = re.compile(r"[^\s,()\[\]]+")
_SPELLINGS = {"i1": "bool", "complex<f32>": "c64", "complex<f64>": "c128", "index": "i64"}
_DIALECT_SPELLINGS = {"complex64": "c64", "complex128": "c128", "half": "f16", "bfloat16": "bf16"}


@dataclass(frozen=True)
class Type:
    """A tensor's type, or with no shape an element's."""

    element: DType | str  # A name such as "resource" where there is no dtype.
    shape: Shape | None = None
    held: Type | None = None  # What a resource or a variant holds, if the file says.
    is_ref: bool = False


def _sizes(text: str) -> Shape | None:
    sizes = re.findall(r"\d+|\?", text)
    return None if "*" in text else tuple(UNKNOWN_SIZE if s == "?" else int(s) for s in sizes)


def _element(name: str) -> DType | str:
    name = _SPELLINGS.get(name) or _DIALECT_SPELLINGS.get(name) or name
    name = re.sub(r"^(ui|q?uint)", "u", re.sub(r"^(si|q?int)", "i", name))
    return dtypes.BY_NAME.get(name, name)


class AttributeParser(Scanner):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self.aliases: dict[str, Any] = {}

    def type(self) -> Type:
        name = self.take(f"!?{WORD}", "a type")
        if name == "tensor":
            self.expect("<")
            shape, element = _sizes(self.match(_SIZES)), self.type()
            self.expect(">")
            return Type(element.element, shape, element.held, element.is_ref)
        if name in self.aliases:
            aliased: Type = self.aliases[name]
            return aliased
        if name.startswith(("!tf.", "!tf_type.")):
            name = name.partition(".")[2]
            held = self.listed("<>", self.type)[:1] if self.at("<") else []
            element_name = name.removesuffix("ref")
            return Type(_element(element_name), None, next(iter(held), None), name != element_name)
        return Type(_element(f"{name}<{self.bracketed()}>" if self.at("<") else name))

    def result_types(self) -> list[Type]:
        return self.listed("()", self.type) if self.at("(") else [self.type()]

    def function_type(self) -> tuple[list[Type], list[Type]]:
        operands = self.listed("()", self.type)
        self.expect("->")
        return operands, self.result_types()

    def dictionary(self) -> dict[str, Any]:
        """Reads attributes in braces, if there are any."""
        return dict(self.listed("{}", self._named_attribute)) if self.at("{") else {}

    def _named_attribute(self) -> tuple[str, Any]:
        name = unquoted(self.take(f"{WORD}|{STRING}", "an attribute's name"))
        return name, self.attribute() if self.accept("=") else True

    def attribute(self) -> Any:
        if self.at("["):
            return tuple(self.listed("[]", self.attribute))
        if self.at("{"):
            return self.dictionary()
        if self.at("("):
            return self.function_type()
        if symbol := self.match(SYMBOL):
            return Closure(unquoted(symbol[1:]))
        if string := self.match(STRING):
            return unquoted(string)
        if number := self.match(_NUMBER):
            return _number(number, self.type().element if self.accept(":") else "")
        if word := self.match(r"(?:true|false|unit)\b"):
            return word != "false"
        if name := self.match(rf"#{WORD}|(?:dense|dense_resource|sparse|opaque|array|loc)\b"):
            return self._bracketed_attribute(name)
        return self.type().element

    def _bracketed_attribute(self, name: str) -> Any:
        if not self.at("<", "("):
            if name not in self.aliases:
                return Unreadable(f"{name} is not defined")
            return self.aliases[name]
        body = self.bracketed().strip()
        type = self.type() if self.accept(":") else None
        if name == "dense" and type is not None:
            return _dense(body, type)
        if name.endswith(".shape"):
            return _sizes(body)
        if name.endswith(".func") and (symbol := re.match(SYMBOL, body)):
            return Closure(unquoted(symbol[0][1:]))
        if name == "array":
            return tuple(
                _number(match, "") for match in re.findall(_NUMBER, body.partition(":")[2])
            )
        return Unreadable(f"{name}<...> is not supported")


def _number(text: str, element: DType | str) -> int | float | bool:
    """Converts a number's text to its dtype. In hexadecimal, a float is written as its bits."""
    if "x" in text:
        number = int(text, 16)
        if isinstance(element, str) or not dtypes.is_float(element):
            return number
        bits = np.array(number % (1 << 8 * element.itemsize), f"u{element.itemsize}")
        return float(bits.view(element))
    if not text.lstrip("-").isdecimal():
        return float(text)
    return bool(int(text)) if element is dtypes.BOOL else int(text)


def _dense(body: str, type: Type) -> Tensor | Unreadable:
    dtype, shape = type.element, type.shape
    if isinstance(dtype, str):
        return Unreadable(f"tensors of type {dtype} are not supported")
    if shape is None or UNKNOWN_SIZE in shape:
        return Unreadable("the tensor's shape is not fully known")
    try:
        if body.startswith('"0x'):
            values = _from_bytes(bytes.fromhex(body[3:-1]), dtype, math.prod(shape))
        else:
            values = _from_elements(_ELEMENTS.findall(body), dtype)
        is_splat = values.size == 1 and not body.startswith("[")
        return Tensor(np.broadcast_to(values[0], shape) if is_splat else values.reshape(shape))
    except (ValueError, OverflowError):
        spelled = dtypes.name_of(dtype) + format_shape(shape)
        return Unreadable(f"the stored values do not fit the type {spelled}")


def _from_bytes(data: bytes, dtype: DType, size: int) -> Array:
    if dtype != dtypes.BOOL:
        return np.frombuffer(data, dtype)
    # Older versions of MLIR pack eight booleans into a byte.
    octets = np.frombuffer(data, dtypes.U8)
    is_packed = len(data) != size and len(data) == (size + 7) // 8
    bits = np.unpackbits(octets, count=size, bitorder="little") if is_packed else octets
    return bits.astype(dtypes.BOOL)


def _from_elements(elements: list[str], dtype: DType) -> Array:
    if dtype == dtypes.BOOL:
        return np.array(
            [
                element == "true" or (element != "false" and int(element) != 0)
                for element in elements
            ],
            bool,
        )
    if dtypes.is_integer(dtype):
        # MLIR's integers have no sign, so 255 is a way to write the i8 -1.
        bits = 8 * dtype.itemsize
        numbers = [int(element, 16 if "x" in element else 10) for element in elements]
        if any(number.bit_length() > bits for number in numbers):
            raise OverflowError
        return np.array([number % (1 << bits) for number in numbers], f"u{dtype.itemsize}").view(
            dtype
        )
    part = dtypes.real_part(dtype)
    return (
        np.array([_number(element, part) for element in elements], np.float64)
        .astype(part)
        .view(dtype)
    )
