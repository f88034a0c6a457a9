"""Tracks a decomposition's vectors, its values, and the elementwise functions of those values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.ir import Op, Value, call
from ...compiler.types import Shape
from ...lowering import hlo
from ...lowering.folding import flattened, is_elementwise
from ...lowering.linalg.matrices import adjoint
from ..derivatives import derivative_of
from .products import CASTS, equation_of, long_axes, rearrangement
from .region import Region

_HERMITIAN = ("SelfAdjointEigV2", "BatchSelfAdjointEigV2")
DECOMPOSITIONS = (*_HERMITIAN, "Svd", "BatchSvd")
_SOFTMAXES = ("Softmax", "LogSoftmax")
_JUMPS = ("Sign", "stablehlo.sign")


class Decomposition(NamedTuple):
    matrix: Value
    is_hermitian: bool

    @property
    def is_wide(self) -> bool:
        return self.matrix.shape[-2] < self.matrix.shape[-1]

    @property
    def shape(self) -> Shape:
        """The shape of the values."""
        return (*self.matrix.shape[:-2], min(self.matrix.shape[-2:]))

    def diagonalized(self) -> Sequence[Value]:
        """Builds the core, u and v of the matrix, or of its adjoint if it is wide."""
        wide = hlo.widen(self.matrix)
        tall = adjoint(wide) if self.is_wide else wide
        return call("gradc.diagonalize", tall, hermitian=self.is_hermitian)

    def aligned(self, value: Value, sizes: Iterable[int]) -> Value:
        """Reshapes a value to broadcast against the values, given its size along each long axis."""
        by_axis = dict(zip(long_axes(self.shape), sizes, strict=True))
        shape = [by_axis.get(axis, 1) for axis in range(len(self.shape))]
        return hlo.reshape(value, shape) if value.rank else value


class Vectors(NamedTuple):
    decomposition: Decomposition
    is_u: bool  # Whether they are the u of `diagonalized`, and not the v.


class Spectra:
    def __init__(self, region: Region) -> None:
        self.region = region
        self.vectors: dict[Value, Vectors] = {}
        # The values and their functions. Each has their shape, but for axes of size 1.
        self.values: dict[Value, Decomposition] = {}

    def __contains__(self, value: Value) -> bool:
        return value in self.vectors or value in self.values

    def track(self, op: Op) -> bool:
        """Notes what the op's results are. Returns whether they are any of these."""
        is_reached = op.name in DECOMPOSITIONS or any(operand in self for operand in op.operands)
        if not (is_reached and self.region.may_bypass(op)):
            return False
        if op.name in DECOMPOSITIONS:
            self._track_decomposition(op)
        elif len(op.results) == 1 and dtypes.is_inexact(op.result.dtype):
            self._track_step(op)
        return op.result in self

    def _track_decomposition(self, op: Op) -> None:
        decomposition = Decomposition(op.operands[0], op.name in _HERMITIAN)
        values, *bases = op.results
        if values.size == 0 or values.shape[-1] == 1:
            return
        self.values[values] = decomposition
        for index, basis in enumerate(bases):
            if basis.size != 0:
                self.vectors[basis] = Vectors(decomposition, index == int(decomposition.is_wide))

    def _track_step(self, op: Op) -> None:
        if vectors := self.vectors.get(op.operands[0]):
            is_cast = op.name in CASTS and equation_of(op, self.region) is not None
            if is_cast or _takes_first_columns(op, vectors.decomposition.shape[-1]):
                self.vectors[op.result] = vectors
        source = next((operand for operand in op.operands if operand in self.values), None)
        if source is None or source.size != op.result.size:
            return
        is_softmax = op.name in _SOFTMAXES and source.shape[-1] != 1
        if is_softmax or _keeps_order(op) or _is_elementwise_function(op):
            self.values[op.result] = self.values[source]

    def rebuilt(self, result: Value, x: Value) -> Value:
        """Builds a function of a decomposition's values again, with `x` for those values."""
        decomposition = self.values[result]
        built: dict[Value, Value] = {}

        def is_function(value: Value) -> bool:
            return self.values.get(value) == decomposition

        for op in self.region.ancestors([result], is_function):
            if op.name in DECOMPOSITIONS:
                built[op.result] = hlo.cast(x, op.result.dtype)
            elif op.name in _SOFTMAXES:
                built[op.result] = _elementwise_softmax(op, built[op.operands[0]], decomposition)
            elif _keeps_order(op):
                built[op.result] = built[op.operands[0]]
            else:
                operands = [
                    built[operand]
                    if operand in built
                    else _as_parameter(operand, op, decomposition)
                    for operand in op.operands
                ]
                (built[op.result],) = call(op.name, *operands, **op.attrs)
        return built[result]


def _as_parameter(operand: Value, op: Op, decomposition: Decomposition) -> Value:
    shape = (1,) * (op.result.rank - operand.rank) + operand.shape
    return decomposition.aligned(operand, [shape[axis] for axis in long_axes(op.result.shape)])


def _elementwise_softmax(op: Op, logits: Value, decomposition: Decomposition) -> Value:
    """Builds a softmax from each logit alone, with the op's own log-sum as a parameter."""
    (given,) = op.operands
    top = hlo.reduce_max(given, [-1], keep_dims=True)
    rest = hlo.log(hlo.reduce_sum(hlo.exp(hlo.subtract(given, top)), [-1], keep_dims=True))
    logs = hlo.subtract(logits, _as_parameter(hlo.add(top, rest), op, decomposition))
    return hlo.exp(logs) if op.name == "Softmax" else logs


def _takes_first_columns(op: Op, count: int) -> bool:
    """Whether the op slices the vectors that have values from those of `full_matrices`."""
    steps = [op] if op.expansion is None else flattened(op.expansion).ops
    if [step.name for step in steps] != ["stablehlo.slice"]:
        return False
    starts, strides = steps[0].attrs["start_indices"], steps[0].attrs["strides"]
    is_from_corner = set(starts) == {0} and set(strides) == {1}
    return is_from_corner and op.result.shape == (*op.operands[0].shape[:-1], count)


def _keeps_order(op: Op) -> bool:
    """Whether the op only adds or drops axes of size 1."""
    if (equation := rearrangement(op)) is None:
        return False
    kept = [equation.output[axis] for axis in long_axes(op.result.shape)]
    return kept == long_axes(op.operands[0].shape)


def _is_elementwise_function(op: Op) -> bool:
    """Whether the op is elementwise, with no jump, and would be in any other layout too."""
    if op.name in _JUMPS or not is_elementwise(op):
        return False
    broadcasts = derivative_of(op.name).broadcasts
    return all(
        operand.shape in ((), op.result.shape) or (broadcasts and dtypes.is_inexact(operand.dtype))
        for operand in op.operands
    )
