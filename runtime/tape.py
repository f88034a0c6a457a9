"""`GradientTape` and `ForwardAccumulator`: the compiler's two modes, on ops that have run."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self

import jax
import numpy as np

from ..autodiff.derivatives import Seeds
from ..autodiff.forward_mode import push_forward
from ..autodiff.reverse_mode import or_zeros, pull_back
from ..compiler import dtypes
from ..compiler.errors import Error
from ..compiler.ir import Op, Value
from ..compiler.module import Parameter, Role, unique_name
from ..lowering import ops
from ..lowering.builder import current
from .eager import Eager, Recorder, Step, TensorReader, current_eager, running_at_once
from .tensors import Tensor


class _Replay:
    """Steps as one graph, in which each tensor has a value of its own."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.builder = TensorReader()
        self._values: dict[Tensor, Value] = {}
        self._saved: dict[Value, Tensor] = {}
        with self.builder:
            for step in steps:
                results = self.builder.inline(step.function, self.values(step.operands))
                for tensor, result in zip(step.results, results, strict=True):
                    value = self._values[tensor] = ops.Identity(result)
                    self._saved[value] = tensor
                    if dtypes.is_inexact(result.dtype):
                        self._saved.setdefault(result, tensor)
        self.forward = list(self.builder.ops)

    def values(self, tensors: Sequence[Tensor]) -> list[Value]:
        return [self.builder.local(self._values.get(tensor, tensor)) for tensor in tensors]

    def run(self, eager: Eager, derive: Callable[[], Sequence[Value]]) -> Sequence[Tensor]:
        """Runs the ops that `derive` adds. They read tensors, so other tapes see what they use."""
        with self.builder:
            results = derive()
        saved = self._saved | {param: tensor for tensor, param in self.builder.read.items()}
        return eager.together(lambda: _copied(self.builder.ops, results, saved))


def _copied(
    graph: Sequence[Op], results: Sequence[Value], saved: Mapping[Value, Tensor]
) -> list[Value]:
    """Copies into the current builder the ops that lead from the saved values to the results."""
    missing, needed = set(results) - saved.keys(), []
    for op in reversed(graph):
        if not missing.isdisjoint(op.results):
            needed.append(op)
            missing.update(operand for operand in op.operands if operand not in saved)
    copies: dict[Value, Value] = dict(saved)

    def keep_saved(op: Op, operands: Sequence[Value]) -> list[Value]:
        pairs = zip(op.results, current().copy(op, operands), strict=True)
        return [saved.get(old, new) for old, new in pairs]

    current().replay(reversed(needed), copies, keep_saved)
    return [copies[result] for result in results]


class _Watcher(Recorder):
    """Records inside `with`. It may be entered again later."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: weakref.WeakSet[Tensor] = weakref.WeakSet()
        self._entered = ExitStack()

    def __enter__(self) -> Self:
        recorders = current_eager().recorders
        if self in recorders:
            raise Error(f"this {type(self).__name__} is already recording")
        self._entered.enter_context(running_at_once(self._joined(recorders)))
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.close()

    def _joined(self, recorders: Sequence[Recorder]) -> Sequence[Recorder]:
        return [*recorders, self]

    def _tensor(self, given: Any) -> Tensor:
        return Eager([self, *current_eager().recorders]).value_of(given)

    def _watched(self, given: Any, tensor: Tensor) -> Tensor:
        if not dtypes.is_inexact(tensor.dtype):
            raise Error(f"cannot watch {tensor.type}: it is not floating point")
        if isinstance(given, np.ndarray | np.generic | jax.Array):
            self.stand_ins[id(given)] = given, tensor
        self._seen.add(tensor)
        return tensor

    def _target(self, given: Any) -> Tensor:
        tensor = self._tensor(given)
        if tensor not in self._seen:
            raise Error(
                f"this {tensor.type} was not computed by gradc.ops inside the `with` block, "
                "so its derivative is not known"
            )
        if not dtypes.is_inexact(tensor.dtype):
            raise Error(f"cannot differentiate {tensor.type}: it is not floating point")
        return tensor

    def _seeds(self, what: str, given: Any, like: Sequence[Tensor]) -> list[Tensor]:
        seeds = [given] if len(like) == 1 and like[0].rank and _is_literal(given) else None
        seeds = seeds or jax.tree.leaves(given)
        if len(seeds) != len(like):
            raise Error(f"{what} must hold one array for each of {len(like)}, not {len(seeds)}")
        eager = Eager([self, *current_eager().recorders])
        pairs = zip(seeds, like, strict=True)
        return [eager.value_of(eager.argument(what, seed, tensor.type)) for seed, tensor in pairs]


def _is_literal(given: Any) -> bool:
    return all(isinstance(leaf, int | float | complex) for leaf in jax.tree.leaves(given))


class GradientTape(_Watcher):
    """Records the ops that run inside `with`, to give gradients afterwards.

    A tape that is not `persistent` gives one gradient, and then lets go of what it recorded.
    """

    def __init__(self, persistent: bool = False) -> None:
        super().__init__()
        self.variables: dict[str, Tensor] = {}  # Those of the modules that were called.
        self.trainable_variables: dict[str, Tensor] = {}
        self._persistent = persistent
        self._steps: list[Step] | None = []
        self._tracked: set[Tensor] = set()

    def _joined(self, recorders: Sequence[Recorder]) -> Sequence[Recorder]:
        # A tape computes nothing as it records, so it can see every accumulator's tangents.
        return [self, *recorders]

    def watch(self, arrays: Any) -> Any:
        """Tracks an array, or a list or dict of them. Gives tensors, whose operators record."""

        def watch_one(given: Any) -> Tensor:
            tensor = self._watched(given, self._tensor(given))
            self._tracked.add(tensor)
            return tensor

        return jax.tree.map(watch_one, arrays)

    def adopt(self, parameter: Parameter, given: Any, tensor: Tensor) -> None:
        is_trainable = parameter.role is Role.TRAINABLE
        if is_trainable:
            self._tracked.add(self._watched(given, tensor))
        else:
            self.stand_ins[id(given)] = given, tensor
        if tensor not in set(self.variables.values()):
            name = unique_name(parameter.name, set(self.variables))
            self.variables[name] = tensor
            if is_trainable:
                self.trainable_variables[name] = tensor

    def record(self, step: Step, others: Eager) -> None:
        self._seen.update(step.results)
        if self._steps is not None and not self._tracked.isdisjoint(step.operands):
            self._steps.append(step)
            self._tracked.update(
                result for result in step.results if dtypes.is_inexact(result.dtype)
            )

    def gradient(self, ys: Any, xs: Any, output_gradients: Any = None) -> Any:
        """The gradient of the sum of `ys` for each of `xs`, in the structure that `xs` has.

        `output_gradients` weighs the elements of `ys`. What `ys` do not depend on gets zeros.
        """
        if self._steps is None:
            raise Error("this tape has given its gradient; for more, make it with persistent=True")
        targets = [self._target(leaf) for leaf in jax.tree.leaves(ys)]
        leaves, structure = jax.tree.flatten(xs)
        sources = [self._tensor(leaf) for leaf in leaves]
        for source in sources:
            if source not in self._tracked:
                raise Error(f"this {source.type} is not watched; call tape.watch before using it")
        seeds = []
        if output_gradients is not None:
            seeds = self._seeds("output_gradients", output_gradients, targets)
        replay = _Replay(self._steps)

        def derive() -> Sequence[Value]:
            wrt, outputs = replay.values(sources), replay.values(targets)
            dys = replay.values(seeds) or [ops.OnesLike(y) for y in outputs]
            return list(map(or_zeros, pull_back(replay.forward, wrt, outputs, dys), wrt))

        if not self._persistent:
            self._steps = None
            self._tracked.clear()
        return jax.tree.unflatten(structure, replay.run(current_eager(), derive))


class ForwardAccumulator(_Watcher):
    """Carries `tangents` of `primals` through the ops that run inside `with`.

    Both are an array, or a list or dict of them. `primals` has the primals as tensors.
    """

    def __init__(self, primals: Any, tangents: Any) -> None:
        super().__init__()
        self.primals = jax.tree.map(
            lambda primal: self._watched(primal, self._tensor(primal)), primals
        )
        watched = jax.tree.leaves(self.primals)
        if len(set(watched)) < len(watched):
            raise Error("a primal is given twice; give it once, with the sum of its tangents")
        pairs = zip(watched, self._seeds("tangents", tangents, watched), strict=True)
        self._tangents = weakref.WeakKeyDictionary(pairs)

    def adopt(self, parameter: Parameter, given: Any, tensor: Tensor) -> None:
        """A variable has a tangent only if it is among the primals."""

    def record(self, step: Step, others: Eager) -> None:
        self._seen.update(step.results)
        xs = [operand for operand in step.operands if operand in self._tangents]
        ys = [result for result in step.results if dtypes.is_inexact(result.dtype)]
        if not (xs and ys):
            return
        replay = _Replay([step])

        def derive() -> Sequence[Value]:
            dxs: Seeds = replay.values([self._tangents[x] for x in xs])
            outputs = replay.values(ys)
            pushed = push_forward(replay.forward, replay.values(xs), dxs, outputs)
            return list(map(or_zeros, pushed, outputs))

        self._tangents.update(zip(ys, replay.run(others, derive), strict=True))

    def jvp(self, ys: Any) -> Any:
        """The tangent of each of `ys`, in their structure. It is zero where no primal reaches."""

        def tangent(given: Any) -> Tensor:
            y = self._target(given)
            if y in self._tangents:
                return self._tangents[y]
            return current_eager().together(lambda: [ops.ZerosLike(y)])[0]

        return jax.tree.map(tangent, ys)
