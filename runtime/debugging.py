"""Finds the op that first made a NaN or an infinity, or was given an index out of range.

Each function is compiled once with every value as a result, and loops are run iteration by
iteration.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..backends.stablehlo.lower import without_unreturned_state
from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Diagnostic, Error, note, warn
from ..compiler.ir import Function, Op, Value
from ..compiler.module import Module, anonymous_module
from ..compiler.signatures import find_signature
from ..lowering import traits
from ..lowering.folding import operands_read
from ..passes.arguments import Arguments, specialized_on
from ..passes.fix_sizes import with_example_sizes
from ..passes.fix_values import counting_sizes, with_counts
from ..passes.padding.pad_sizes import needs_padding
from ..passes.pipeline import Stage, run_pipeline
from .executable import Executable, compile

Arrays = Mapping[Value, Array]


def check_run(module: Module, named: Mapping[str, Array]) -> None:
    """Raises for the first fault, for arguments that the compiled module has accepted."""
    arguments = Arguments(module).in_order((), named, list(module.variables.values()))
    module = with_example_sizes(module, {name: array.shape for name, array in named.items()})
    module = specialized_on(module, named)
    if needs_padding(module.main):  # At the true sizes, no NaN or index of the padding is blamed.
        counts = compile(counting_sizes(module), opt_level=0, cache=False)(*arguments)
        module = with_counts(module, [int(count) for count in counts])
    module = run_pipeline(without_unreturned_state(module), until=Stage.LOOPS_LOWERED)
    main, debugger = module.main, _Debugger(module)
    for parameter, array in zip(module.parameters, arguments, strict=True):
        if _is_nan(array).any():
            raise Error(f"{parameter.name} holds NaN before any op runs", parameter.location)
    debugger.run(main, arguments, set(range(len(main.results))), [])
    if debugger.harmless is not None:
        message = f"{debugger.harmless.message}, which reaches no output"
        warn(message, debugger.harmless.location)


def _is_nan(array: Array) -> Array:
    return np.asarray(array != array)


def _is_bad(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(~np.isfinite(array) if dtypes.is_inexact(array.dtype) else False)


class _Debugger:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.harmless: Error | None = None  # The first NaN that is later masked out.
        self._compiled: dict[Function, Executable] = {}

    def _all_values(self, function: Function, arguments: Sequence[Array]) -> Arrays:
        values = tuple(result for op in function.ops for result in op.results)
        if function not in self._compiled:
            module = anonymous_module(replace(function, results=values), self._module)
            self._compiled[function] = Executable(module, opt_level=0, quick=True, cache=False)
        results = map(np.asarray, self._compiled[function](*arguments) if values else ())
        return dict(zip((*function.params, *values), (*arguments, *results), strict=True))

    def run(
        self,
        function: Function,
        arguments: Sequence[Array],
        spoilt: set[int],
        context: Sequence[Diagnostic],
    ) -> list[Array]:
        """`spoilt` are the results in which a NaN or an infinity would reach an output."""
        arrays = self._all_values(function, arguments)
        harmful = {function.results[index] for index in spoilt}
        for op in reversed(function.ops):
            if any(result in harmful and _is_bad(arrays[result]).any() for result in op.results):
                harmful.update(operands_read(op))
        for op in function.ops:
            bad = [i for i, y in enumerate(op.results) if _is_bad(arrays[y]).any()]
            matters = any(op.results[index] in harmful for index in bad)
            if op.name in traits.CONTROL_FLOW:
                self._run_inside(op, [arrays[operand] for operand in op.operands], matters, context)
            elif problem := _index_out_of_range(op, arrays):
                raise Error(f"{_subject(op)} {problem}", op.location, context)
            elif bad and (error := _made_bad_value(op, arrays, context)):
                if matters:
                    raise error
                self.harmless = self.harmless or error
        return [arrays[result] for result in function.results]

    def _run_inside(
        self, op: Op, operands: list[Array], matters: bool, context: Sequence[Diagnostic]
    ) -> None:
        spoilt = set(range(len(op.results))) if matters else set()
        if op.name == "stablehlo.case":
            index, branches = int(operands[0]), op.attrs["branches"]
            chosen = branches[index if 0 <= index < len(branches) else -1]
            self.run(chosen, operands[1:], spoilt, context)
            return
        iteration = 0
        while self.run(op.attrs["cond"], operands, set(), context)[0]:
            iteration += 1
            inside = [note(f"on iteration {iteration} of this loop", op.location), *context]
            operands[: len(op.results)] = self.run(op.attrs["body"], operands, spoilt, inside)


def _subject(op: Op) -> str:
    forward = op.location.gradient_of
    return f"{op.name}, in the gradient of this {forward}," if forward else op.name


def _operand_names(op: Op) -> list[str]:
    signature = find_signature(op.name)
    if signature is None:
        return [f"operand {index}" for index in range(len(op.operands))]
    return [argument.name for argument in signature.arguments_of(len(op.operands))]


def _made_bad_value(op: Op, arrays: Arrays, context: Sequence[Diagnostic]) -> Error | None:
    """An error if the op made a NaN from no NaN, or an infinity from finite numbers."""
    operands = [arrays[operand] for operand in operands_read(op)]
    for test, what in ((_is_nan, "NaN"), (_is_bad, "an infinity")):
        if not operands or any(test(operand).any() for operand in operands):
            continue
        for result in op.results:
            if (flags := test(arrays[result])).any():
                position = tuple(np.argwhere(flags)[0].tolist())
                at = f" at {list(position)}" if position else ""
                notes = _operand_notes(op, arrays, result, position)
                return Error(f"{_subject(op)} made {what}{at}", op.location, [*notes, *context])
    return None


def _operand_notes(
    op: Op, arrays: Arrays, result: Value, position: tuple[int, ...]
) -> Iterator[Diagnostic]:
    for name, operand in zip(_operand_names(op), op.operands, strict=True):
        array = arrays[operand]
        label = f"{name} ({operand.name})" if operand.name not in ("", name) else name
        if operand.size == 1:
            yield note(f"{label} is {array.item()}")
        elif operand.shape == result.shape:
            yield note(f"{label} is {array[position]!s} there")
        elif operand.size and not dtypes.is_complex(operand.dtype):
            yield note(f"{label} is {operand.type}, from {array.min()!s} to {array.max()!s}")


def _index_limits(op: Op, arrays: Arrays) -> tuple[Value, Sequence[int]] | None:
    """An op's indices, and the size of what they index: one, or one for each coordinate."""
    name, operands = op.name, op.operands
    if name in ("Gather", "gradc.read_at", "gradc.write_at") or (
        name.startswith("SparseSegment") and "Grad" not in name
    ):
        return operands[1], operands[0].shape[:1]
    if name == "GatherV2":
        return operands[1], [operands[0].shape[arrays[operands[2]].item()]]
    if name in ("SparseSoftmaxCrossEntropyWithLogits", "InTopK", "InTopKV2"):
        return operands[1], operands[0].shape[-1:]
    if name == "GatherNd" or name.startswith("TensorScatter"):
        return operands[1], operands[0].shape[: operands[1].shape[-1]]
    if name == "ScatterNd":
        return operands[0], op.result.shape[: operands[0].shape[-1]]
    if name.startswith("UnsortedSegment"):
        return operands[1], op.result.shape[:1]
    return None


def _index_out_of_range(op: Op, arrays: Arrays) -> str:
    if op.location.gradient_of or (found := _index_limits(op, arrays)) is None:
        return ""
    indices, limits = found
    array = arrays[indices]
    sizes = np.broadcast_to(limits if len(limits) != 1 else limits[0], array.shape)
    drops_negative = op.name.startswith("UnsortedSegment")  # That is what a negative id is for.
    outside = (array >= sizes) | ((array < 0) & (not drops_negative))
    if not outside.any():
        return ""
    position = tuple(np.argwhere(outside)[0].tolist())
    name = _operand_names(op)[op.operands.index(indices)]
    entry = f"{name}{list(position)}" if position else name
    limit = sizes[position]
    return f"was given {entry} = {array[position]}, which is out of range for a size of {limit}"
