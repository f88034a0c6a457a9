"""The one builder. It types an op by running the op's legalization on abstract values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ..compiler import dtypes, literals
from ..compiler.block import Block
from ..compiler.crashes import crash_report
from ..compiler.dtypes import Array, DType
from ..compiler.errors import NOWHERE, Error, UnsupportedError, suggestion
from ..compiler.ir import ACTIVE_MAKER, PENDING, Attrs, Function, Operand, Value
from ..compiler.limits import check_shape
from ..compiler.plugin_names import written_name
from ..compiler.signatures import REDUCTIONS, Signature, find_signature
from ..compiler.sizes import NeedsSizeError, bounded_in
from ..compiler.types import Tensor, TensorType, is_splat
from . import expansions, traits
from .bounded.agreement import Replacements, replaced, sizes_to_equate
from .bounded.policy import Bounding, NoBoundError, RunTimeSizeError
from .expansions import Expansion
from .folding import NotConstantError, deciding_sizes, small_integers
from .registry import LEGALIZATIONS, PRIMITIVES

_LARGEST_COPIED_CONSTANT = 64


class Builder(Block):
    """Inside `with builder:`, ops and operators append to it."""

    def __init__(self, parent: Block | None = None, bounding: Bounding | None = None) -> None:
        """Only with `bounding`, or in a parent that has it, may sizes depend on data."""
        super().__init__(parent)
        self.bounding: Bounding | None = bounding or getattr(parent, "bounding", None)

    def __enter__(self) -> Self:
        self._token = ACTIVE_MAKER.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        ACTIVE_MAKER.reset(self._token)

    def local(self, value: Value) -> Value:
        # Axes and shapes are copied into a nested function, so that they stay constants there.
        is_outer = value.scope is not self and self.parent is not None
        if is_outer and (tensor := small_integers(value, _LARGEST_COPIED_CONSTANT)):
            return self.constant(tensor.array, value.dtype)
        return super().local(value)

    def constant(self, literal: Any, dtype: DType | None = None) -> Value:
        array = literals.typed(literal, dtype)
        if array.dtype.hasobject:
            return self._sizes(array, dtypes.I32 if dtype is None else dtype)
        if is_splat(array):
            check_shape(array.shape)
            scalar = self.constant(np.asarray(array.flat[0]))
            attrs = {"shape": array.shape, "broadcast_dimensions": ()}
            type = TensorType(array.dtype, array.shape)
            return self.append("stablehlo.broadcast_in_dim", [scalar], attrs, [type])[0]
        tensor = Tensor(array)
        return self.append("Const", (), {"value": tensor}, [tensor.type])[0]

    def _sizes(self, array: Array, dtype: DType) -> Value:
        if array.ndim > 1:
            vector = self._sizes(array.reshape(-1), dtype)
            return self.call("stablehlo.reshape", [vector], {"shape": array.shape})[0]
        return self.call("gradc.sizes", [], {"sizes": array.tolist(), "dtype": dtype})[0]

    def call(self, name: str, operands: Sequence[Operand], attrs: Attrs) -> Sequence[Value]:
        if name not in LEGALIZATIONS and name not in PRIMITIVES:
            hint = suggestion(name, [*LEGALIZATIONS, *PRIMITIVES])
            raise UnsupportedError(f"unsupported op {name}{hint}")
        try:
            return self._call(name, operands, attrs)
        except Error as error:
            # `@` is not an op, so the MatMul that it stands for speaks for itself.
            if error.location == NOWHERE and name != "@":
                error.add_subject(written_name(name))
            raise
        except MemoryError:
            raise Error(f"{name} needs more memory than there is to be compiled") from None
        except (ValueError, TypeError, LookupError, ArithmeticError) as crash:
            types = ", ".join(str(x.type) for x in operands if isinstance(x, Value))
            raise crash_report(crash, f"{name}({types})") from crash

    def _call(self, name: str, operands: Sequence[Any], attrs: Attrs) -> Sequence[Value]:
        if name in PRIMITIVES:
            return PRIMITIVES[name].build(operands, attrs)
        values = operands
        if not all(isinstance(operand, Value) for operand in operands):
            values = self._typed(name, operands, attrs)
        if name in REDUCTIONS and len(values) == 1:
            values = [*values, self.constant(list(range(values[0].rank)), dtypes.I32)]
        if name == "@":  # Stands for one of the MatMul ops, and is not an op itself.
            return LEGALIZATIONS[name](values, attrs)
        try:
            return self._legalized(name, values, attrs)
        except Error as error:
            if self.bounding is None:
                raise
            attempt = functools.partial(self._attempt, name, values, attrs)
            if not (replacements := sizes_to_equate(values, error, attempt)):
                raise
        return self._legalized(name, self._assuming(values, replacements), attrs)

    def _legalized(self, name: str, values: Sequence[Value], attrs: Attrs) -> Sequence[Value]:
        key = expansions.key_of(name, values, attrs)
        expansion = expansions.find(key, values)
        if expansion is None:
            try:
                expansion, read = self._expand(name, values, attrs)
            except RunTimeSizeError:
                if self.bounding is None or name in traits.CUSTOM_RULE:
                    raise
                # The op defines or checks a size. That is of this use alone, so it is not cached.
                expansion, _ = self._expand(name, values, attrs, self.bounding)
                return self.inline(expansion.function, values)
            expansions.remember(key, values, read, expansion)
        types = [result.type for result in expansion.function.results]
        return self.append(name, values, expansion.attrs, types, expansion.function)

    def _assuming(self, values: Sequence[Value], replacements: Replacements) -> list[Value]:
        shapes = [replaced(value.shape, replacements) for value in values]
        return [
            x if x.shape == shape else self.call("gradc.assume_shape", [x], {"shape": shape})[0]
            for x, shape in zip(values, shapes, strict=True)
        ]

    def _attempt(
        self, name: str, values: Sequence[Value], attrs: Attrs, replacements: Replacements
    ) -> Error | None:
        """The error that the op gives with other sizes for its operands, if any. Adds nothing."""
        with Builder(self) as scratch:
            try:
                scratch._legalized(name, scratch._assuming(values, replacements), attrs)
            except Error as error:
                return error
        return None

    def _typed(self, name: str, operands: Sequence[Any], attrs: Attrs) -> list[Value]:
        """The operands, with literals turned into constants of the dtype that the op implies."""
        operands = [self.packed(operand) for operand in operands]
        signature = find_signature(name)
        if signature is None:
            return same_dtype(operands)
        given = [operand.dtype if isinstance(operand, Value) else operand for operand in operands]
        pairs = zip(operands, signature.operand_dtypes(given, attrs), strict=True)
        return [as_value(operand, dtype) for operand, dtype in pairs]

    def packed(self, operand: Any) -> Any:
        """The operand, with a list that holds values stacked into one value."""
        if isinstance(operand, list | tuple):
            members = [self.packed(member) for member in operand]
            if any(isinstance(member, Value) for member in members):
                return self.call("Pack", members, {})[0]
        return operand

    def _expand(
        self, name: str, operands: Sequence[Value], attrs: Attrs, bounding: Bounding | None = None
    ) -> tuple[Expansion, tuple[int, ...]]:
        """Runs the legalization. Also returns which operands' contents it asked for."""
        signature = find_signature(name)
        if signature is None:
            attrs = {key: expansions.frozen(value) for key, value in attrs.items()}
            if name.startswith("gradc."):
                LEGALIZATIONS[name].check_call(operands, attrs)
        else:
            signature.check_dtypes([operand.dtype for operand in operands], attrs)
            attrs = signature.checked_attrs(attrs)
        with Builder(bounding=bounding) as builder:
            params = [builder.parameter(operand.type) for operand in operands]
            for param, operand in zip(params, operands, strict=True):
                param.source = operand
            grouped = signature.group(params) if signature else params
            try:
                results = LEGALIZATIONS[name](grouped, attrs)
            except NotConstantError as error:
                # A bound would help, unless named sizes alone decide the count.
                sizes = deciding_sizes(error.value)
                if isinstance(error, NoBoundError) and (not sizes or bounded_in(sizes)):
                    raise
                kind = RunTimeSizeError if error.needs_bounded_sizes else NotConstantError
                if sizes:
                    raise kind(NeedsSizeError(sizes).message, error.value) from None
                raise kind(*_naming_operand(error, signature, params)) from None
        read = tuple(index for index, param in enumerate(params) if param.folded is not PENDING)
        return Expansion(builder.finish(results), attrs), read


def _naming_operand(
    error: NotConstantError, signature: Signature | None, params: Sequence[Value]
) -> tuple[str, Value]:
    """The message and the value of an error that blames the operand behind the value."""
    culprit = error.value
    while culprit.op is not None:
        blamed = [operand for operand in culprit.op.operands if operand.folded is None]
        if not blamed:
            return "needs a constant that is too large to compute", culprit
        culprit = blamed[0]
    while culprit not in params and culprit.source is not None:
        culprit = culprit.source
    index = params.index(culprit)
    name = repr(signature.arguments_of(len(params))[index].name) if signature else index
    message = f"needs its operand {name} to be a constant, but it depends on run-time data"
    return message, culprit if culprit.source is None else culprit.source


def current() -> Builder:
    builder = ACTIVE_MAKER.get(None)
    if not isinstance(builder, Builder):
        raise Error("no graph is being built")
    return builder


def constant(literal: Any, dtype: DType | None = None) -> Value:
    return current().constant(literal, dtype)


def as_value(operand: Operand, dtype: DType | None = None) -> Value:
    """The operand itself, or a constant if it is a literal."""
    return operand if isinstance(operand, Value) else constant(operand, dtype)


def same_dtype(operands: Sequence[Operand]) -> list[Value]:
    """The operands, with literals taking the dtype of the first value among them."""
    for operand in operands:
        if isinstance(operand, Value):
            return [as_value(x, operand.dtype) for x in operands]
    dtype = literals.default_dtype(*operands)
    return [constant(operand, dtype) for operand in operands]


class Traced(NamedTuple):
    function: Function
    captured: list[Value]  # The outer values that the function's last parameters stand for.


def trace(body: Callable[..., Sequence[Value]], types: Sequence[TensorType]) -> Traced:
    """Builds a nested function by calling `body` on parameters of the given types."""
    parent = ACTIVE_MAKER.get(None)
    with Builder(parent if isinstance(parent, Block) else None) as builder:
        function = builder.finish(body(*[builder.parameter(type) for type in types]))
    return Traced(function, list(builder.captures))
