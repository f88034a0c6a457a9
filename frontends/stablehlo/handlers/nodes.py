"""What the handlers of StableHLO's ops share: how they are declared, and what they are given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ....compiler.dtypes import DType
from ....compiler.errors import NOWHERE, Error, UnsupportedError
from ....compiler.ir import Value
from ....compiler.types import UNKNOWN_SIZE, Shape
from ...importer.compile_time import Item, tensor_of
from ...importer.specializer import Specializer, handles
from ...source.graph import Node
from .. import DIALECT


@dataclass(frozen=True)
class Read:
    """One op of a StableHLO module. An attribute that the file leaves out is empty."""

    specializer: Specializer
    node: Node

    def __getitem__(self, key: str) -> Any:
        return self.node.attrs.get(key, ())

    @property
    def name(self) -> str:
        return self.node.op

    @property
    def dtypes(self) -> list[DType]:
        return [type.element for type in self["types"]]

    @property
    def dtype(self) -> DType:
        return self.dtypes[0]

    @property
    def shapes(self) -> list[Shape]:
        shapes = [type.shape for type in self["types"]]
        if any(shape is None or UNKNOWN_SIZE in shape for shape in shapes):
            raise UnsupportedError("needs results whose shapes are static")
        return shapes

    @property
    def shape(self) -> Shape:
        return self.shapes[0]

    def with_attrs(self, **attrs: object) -> Read:
        return replace(self, node=replace(self.node, attrs={**self.node.attrs, **attrs}))

    def call(self, closure: object, *arguments: Value) -> list[Value]:
        return [tensor_of(item) for item in self.specializer.call(closure, arguments)]


Converter = Callable[..., Value | Sequence[Value]]
C = TypeVar("C", bound=Converter)
CONVERTERS: dict[str, Converter] = {}


def converts(*names: str) -> Callable[[C], C]:
    """Registers `convert(op, *operands)`. A name without a dialect is one of StableHLO's."""

    def register(convert: C) -> C:
        for name in names:
            qualified = name if "." in name else f"stablehlo.{name}"
            CONVERTERS[qualified] = convert
            handles(qualified, dialect=DIALECT)(_convert)
        return convert

    return register


def _convert(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    op = Read(specializer, node)
    try:
        results = CONVERTERS[op.name](op, *map(tensor_of, inputs))
    except Error as error:
        if error.location == NOWHERE and not error.has_subject:
            error.add_subject(op.name)
        raise
    return [results] if isinstance(results, Value) else results
