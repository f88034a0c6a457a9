"""Runs builders at once. Each call builds a small function, runs it, and shows it to the tapes."""

from __future__ import annotations

import itertools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any, NamedTuple

import jax
import numpy as np

from ..compiler import dtypes, literals
from ..compiler.dtypes import DType
from ..compiler.errors import Error
from ..compiler.ir import ACTIVE_MAKER, Attrs, Function, Operand, Value
from ..compiler.module import Module, Parameter
from ..compiler.types import TensorType
from ..frontends.python.hosts import NOT_GIVEN, Host
from ..lowering import hlo
from ..lowering.bounded.agreement import replaced
from ..lowering.builder import Builder, current
from ..lowering.folding import NotConstantError
from ..lowering.legalizations.custom_gradients import with_gradient
from ..passes.padding.pad_sizes import Reporting, pad_with_report
from ..passes.pipeline import Stage, run_pipeline
from .tensors import Tensor, compute

_draws = itertools.count()
_differentiated: weakref.WeakKeyDictionary[Module, Reporting] = weakref.WeakKeyDictionary()


class Step(NamedTuple):
    """A function that has run."""

    function: Function
    operands: Sequence[Tensor]
    results: Sequence[Tensor]


class Recorder(ABC):
    """A tape or an accumulator."""

    def __init__(self) -> None:
        # By the identity of a watched array: that array, kept alive, and its tensor.
        self.stand_ins: dict[int, tuple[Any, Tensor]] = {}

    @abstractmethod
    def record(self, step: Step, others: Eager) -> None:
        """Takes note of a step. `others` runs ops that this recorder should not see."""

    @abstractmethod
    def adopt(self, parameter: Parameter, given: Any, tensor: Tensor) -> None:
        """Takes note that a module read one of its variables."""


class _Fixed(IntEnum):
    """Which tensors become constants. The fewer they are, the less often XLA compiles."""

    NONE = 0
    INTEGERS = 1
    ALL = 2


class TensorReader(Builder):
    """Builds a function whose parameters are the tensors that its ops read."""

    def __init__(self) -> None:
        super().__init__()
        self.read: dict[Tensor, Value] = {}

    def local(self, value: Value) -> Value:
        if not isinstance(value, Tensor):
            return super().local(value)
        if value not in self.read:
            self.read[value] = self.parameter(value.type)
        return self.read[value]


class _StepBuilder(TensorReader):
    """Makes floats and arrays parameters too, so a step with other numbers is the same step."""

    def __init__(self, fixed: _Fixed) -> None:
        super().__init__()
        self._fixed = fixed

    def constant(self, literal: Any, dtype: DType | None = None) -> Value:
        array = literals.typed(literal, dtype)
        if dtypes.is_inexact(array.dtype) or isinstance(literal, np.ndarray):
            return self.local(Tensor(array.copy()))
        return super().constant(array)

    def local(self, value: Value) -> Value:
        is_inexact = dtypes.is_inexact(value.dtype)
        is_fixed = self._fixed >= (_Fixed.ALL if is_inexact else _Fixed.INTEGERS)
        if not (is_fixed and isinstance(value, Tensor)):
            return super().local(value)
        known = super().constant(value.numpy())
        if not is_inexact:
            return known
        # A constant that passes its cotangent on to the tensor.
        return with_gradient([known], [super().local(value)], lambda dy: [dy])[0]


class Eager(Host):
    """The maker of ops outside a trace. Its recorders go from the outermost to the innermost."""

    def __init__(self, recorders: Sequence[Recorder] = ()) -> None:
        self.recorders = recorders

    def call(self, name: str, operands: Sequence[Operand], attrs: Attrs) -> Sequence[Value]:
        return self.together(lambda: current().call(name, self.localized(operands), attrs))

    def localized(self, operand: Any) -> Any:
        """The operand, with each tensor in it as a value of the step that is being built."""
        if isinstance(operand, list | tuple):
            return [self.localized(member) for member in operand]
        if isinstance(operand, jax.Array) or self._stand_in(operand) is not None:
            operand = self.value_of(operand)
        return current().local(operand) if isinstance(operand, Value) else operand

    def together(
        self, build: Callable[[], Sequence[Value]], made_from: Module | None = None
    ) -> Sequence[Tensor]:
        for fixed in (_Fixed.NONE, _Fixed.INTEGERS):
            with suppress(NotConstantError):
                return self._run(build, fixed, made_from)
        return self._run(build, _Fixed.ALL, made_from)

    def _run(
        self, build: Callable[[], Sequence[Value]], fixed: _Fixed, made_from: Module | None
    ) -> Sequence[Tensor]:
        with _StepBuilder(fixed) as builder:
            function = builder.finish(build())
        operands = list(builder.read)
        arrays = compute(function, operands, made_from)
        step = Step(function, operands, tuple(map(Tensor, arrays)))
        for index, recorder in enumerate(self.recorders):
            recorder.record(step, Eager(self.recorders[:index]))
        return step.results

    def _stand_in(self, array: Any) -> Tensor | None:
        found = (recorder.stand_ins.get(id(array)) for recorder in self.recorders)
        return next((pair[1] for pair in found if pair), None)

    def value_of(self, array: Any) -> Tensor:
        if isinstance(array, Tensor):
            return array
        if isinstance(array, jax.core.Tracer | Value):
            raise Error("a traced value cannot be used where ops run at once, such as on a tape")
        if (tensor := self._stand_in(array)) is not None:
            return tensor
        return Tensor(array if isinstance(array, jax.Array) else literals.typed(array).copy())

    def variable(self, parameter: Parameter, type: TensorType, given: Any = NOT_GIVEN) -> Value:
        if given is NOT_GIVEN and (given := parameter.value) is None:
            raise Error(f"variable {parameter.name!r} has no stored value, and none was given")
        tensor = self.value_of(self.argument(parameter.name, given, type))
        for recorder in self.recorders:
            recorder.adopt(parameter, given, tensor)
        return tensor

    def assign(self, parameter: Parameter, value: Value) -> None:
        """As with `compile`, a call leaves the stored values as they are."""

    def next_draw(self) -> tuple[Value, Value]:
        return Tensor(np.zeros((), dtypes.I64)), Tensor(np.array(next(_draws), dtypes.I64))

    def apply(self, module: Module, operands: Sequence[Value]) -> Sequence[Value]:
        if module not in _differentiated:
            padded = pad_with_report(module)
            backprop = run_pipeline(padded.module, until=Stage.GRAD)
            _differentiated[module] = padded._replace(module=backprop)
        padded = _differentiated[module]
        results = self.together(
            lambda: current().inline(padded.module.main, self.localized(operands)), padded.module
        )
        return self._trimmed(module, padded, list(results)) if padded.has_report else results

    def _trimmed(self, module: Module, padded: Reporting, results: list[Tensor]) -> Sequence[Value]:
        sizes = padded.read(results.pop(len(module.output_names)).numpy())
        shapes = [replaced(result.shape, sizes) for result in module.main.results]

        def trim() -> list[Value]:
            pairs = zip(self.localized(results), shapes, strict=True)
            return [hlo.slice(x, [0] * x.rank, shape, [1] * x.rank) for x, shape in pairs]

        return self.together(trim)


Tensor.maker = Eager()


def current_eager() -> Eager:
    maker = ACTIVE_MAKER.get(None) or Eager()
    if not isinstance(maker, Eager):
        raise Error("a tape cannot be used while a graph is being built; use gradc.ops.grad there")
    return maker


@contextmanager
def running_at_once(recorders: Sequence[Recorder] = ()) -> Iterator[None]:
    token = ACTIVE_MAKER.set(Eager(recorders))
    try:
        yield
    finally:
        ACTIVE_MAKER.reset(token)
