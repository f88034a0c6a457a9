"""`train_step`: a module that takes a model's whole state and a batch to the next state."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from ..autodiff.zero_gradients import warn_of_zero_gradients
from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location
from ..compiler.ir import Value
from ..compiler.module import Module, Parameter, Role, canonical_name, require_module, unique_name
from ..compiler.types import TensorType
from ..lowering import hlo
from ..lowering.builder import Builder
from ..passes.padding.pad_sizes import with_flag_as_check
from ..passes.pipeline import Options, Stage, run_pipeline
from ..transforms.gradients import ModuleBuilder
from .accumulation import accumulate_over, backpropagate
from .descent import apply_updates
from .losses import label_count
from .mixed_precision import with_compute_dtype
from .notes import note_what_stays_fixed
from .optimizers import Named, Optax, Optimizer, Point, clipped, optimizer_for
from .selection import trained_parameters, with_constants_to_train

SEED, LEARNING_RATE = "seed", "learning_rate"


def train_step(
    module: Module,
    wrt: str | Sequence[str] = "trainable",
    of: str | None = None,
    optimizer: Any = "sgd",
    *,
    remat: bool = False,
    clip_norm: float | None = None,
    accumulate: int = 1,
    compute_dtype: str = "f32",
    **hyperparameters: Any,
) -> Module:
    """One step of an optimizer on the output `of`, by default the first:

        (*variables, *optimizer state, seed, learning_rate, *batch)
            -> (*variables, *optimizer state, seed, loss)

    The step's `donated` names that state, and its `initial` holds the values to start from. The
    optimizer is "sgd", "momentum", "adam" or "adamw", with optax's hyperparameters and defaults,
    or an optax transformation, whose updates `learning_rate` multiplies.

    `clip_norm` bounds the norm of all gradients together. With `accumulate`, each tensor of the
    batch has a first axis of that many micro-batches. A `compute_dtype` of "bf16" rounds the
    products and convolutions. `remat` is as in `grad`.
    """
    require_module(module)
    rule = optimizer_for(optimizer, hyperparameters)
    if not isinstance(accumulate, numbers.Integral) or not 1 <= accumulate < 2**31:
        raise Error(f"accumulate is a count of micro-batches, so it cannot be {accumulate!r:.40}")
    if clip_norm is not None and not (isinstance(clip_norm, numbers.Real) and 0 < clip_norm < inf):
        raise Error(f"clip_norm must be a finite number above 0, not {clip_norm!r:.40}")
    patterns = [wrt] if isinstance(wrt, str) else list(wrt)
    module = with_compute_dtype(with_constants_to_train(module, patterns), compute_dtype)
    backprop, trained = _backprop(module, patterns, of, remat)
    note_what_stays_fixed(module)
    return _Step(backprop, trained, int(accumulate)).finish(rule, clip_norm)


def _backprop(
    module: Module, patterns: Sequence[str], of: str | None, remat: bool
) -> tuple[Module, list[str]]:
    """The module with the outputs that `backpropagate` reads; and whose gradients they are."""
    extended = ModuleBuilder(module)
    xs = trained_parameters(extended, patterns)
    trained = [extended.parameters[x].name for x in xs]
    loss = extended.output(of)
    warn_of_zero_gradients(extended.builder.ops, [loss], xs, extended.where)
    if (weight := label_count(loss)) is None:
        weight = extended.builder.constant(1.0)
    extended.outputs = [(module.output_names[0] if of is None else of, loss)]
    extended.add_outputs("weight", ["loss"], [weight])
    extended.add_outputs("grad", trained, extended.derivative("grad", [loss], xs))
    # The update depends on the form that a gradient has, so the derivative is taken now. Layers are
    # fused as for a CPU, which leaves every target its own forms of them.
    backprop = extended.finish(remat)
    return with_flag_as_check(run_pipeline(backprop, Options("cpu"), Stage.GRAD), backprop), trained


@dataclass(frozen=True)
class _Slot:
    """A part of the step's state."""

    parameter: Parameter
    old: Value
    new: Value


class _Step:
    """The step while it is built around a backprop graph."""

    def __init__(self, backprop: Module, trained: Sequence[str], micro_batches: int) -> None:
        self.backprop = backprop
        self.builder = Builder()
        self.builder.location = Location(backprop.file)
        self.taken = {canonical_name(parameter.name) for parameter in backprop.parameters}
        self.batch = [
            p for p in backprop.parameters if p.role is Role.INPUT and p.name not in trained
        ]
        self.old: dict[str, Value] = {}
        for parameter, x in zip(backprop.parameters, backprop.main.params, strict=True):
            is_stack = micro_batches > 1 and parameter in self.batch
            type = TensorType(x.dtype, (micro_batches, *x.shape)) if is_stack else x.type
            self.old[parameter.name] = self.builder.parameter(type, parameter.name)
        with self.builder:
            if micro_batches == 1:
                outcome = backpropagate(backprop, self.old)
            else:
                stacked = [parameter.name for parameter in self.batch]
                outcome = accumulate_over(backprop, self.old, stacked, micro_batches)
        self.gradients: Named = dict(zip(trained, outcome.gradients, strict=True))
        self.loss_name = unique_name(backprop.output_names[0], self.taken)
        self.new = {**self.old, **outcome.assigned, self.loss_name: outcome.loss}

    def finish(self, optimizer: Optimizer, clip_norm: float | None) -> Module:
        rate = self._learning_rate(optimizer)
        with self.builder:
            if clip_norm is not None:
                self.gradients = clipped(self.gradients, float(clip_norm))
            optimizer_state = self._optimize(optimizer, rate.old)
            seed = self._seed()
        variables = [
            self._slot(parameter)
            for parameter in self.backprop.parameters
            if parameter not in self.batch and not parameter.is_seed
        ]
        slots = [*variables, *optimizer_state, seed]
        arguments = [*slots, rate]

        names = tuple(slot.parameter.name for slot in slots)
        parameters = [*(slot.parameter for slot in arguments), *self.batch]
        self.builder.params = [slot.old for slot in arguments]
        self.builder.params += [self.old[parameter.name] for parameter in self.batch]
        return Module(
            self.builder.finish([*(slot.new for slot in slots), self.new[self.loss_name]]),
            tuple(replace(parameter, value=None) for parameter in parameters),
            (*names, self.loss_name),
            file=self.backprop.file,
            donated=names,
            initial=_values(parameters),
            plugin_passes_run=self.backprop.plugin_passes_run,
        )

    def _learning_rate(self, optimizer: Optimizer) -> _Slot:
        is_double = any(dtypes.real_part(x.dtype) == dtypes.F64 for x in self.gradients.values())
        dtype = dtypes.F64 if is_double else dtypes.F32
        rate = self.builder.parameter(TensorType(dtype, ()), unique_name(LEARNING_RATE, self.taken))
        usual = np.ones((), dtype) if isinstance(optimizer, Optax) else None
        return _Slot(Parameter(rate.name, value=usual), rate, rate)

    def _optimize(self, optimizer: Optimizer, rate: Value) -> list[_Slot]:
        """Updates the trained variables. Half-precision ones get their state and sums in f32."""
        types = {name: gradient.type for name, gradient in self.gradients.items()}
        initial = optimizer.initial_state(types, self.backprop.variables)
        state = {key: self._add_state(key, value) for key, value in initial.items()}
        variables = {name: hlo.widen(self.new[name]) for name in self.gradients}
        point = Point(variables, self.gradients, self.new[self.loss_name])
        directions, new_state = optimizer.directions(point, {k: s.old for k, s in state.items()})
        self.new = apply_updates(self.new, directions, rate)
        return [replace(slot, new=new_state[key]) for key, slot in state.items()]

    def _seed(self) -> _Slot:
        """The slot of the seed. A graph with no random op gets one too, so all steps are called
        alike.
        """
        for parameter in self.backprop.parameters:
            if parameter.is_seed:
                return self._slot(parameter)
        slot = self._add_state(SEED, np.zeros((), dtypes.I64))
        return replace(slot, new=slot.old + 1)

    def _slot(self, parameter: Parameter) -> _Slot:
        if parameter.role is Role.INPUT:
            parameter = replace(parameter, role=Role.TRAINABLE)
        return _Slot(parameter, self.old[parameter.name], self.new[parameter.name])

    def _add_state(self, name: str, initial: Array) -> _Slot:
        type = TensorType(initial.dtype, initial.shape)
        param = self.builder.parameter(type, unique_name(name, self.taken))
        return _Slot(Parameter(param.name, Role.STATE, initial), param, param)


def _values(parameters: Sequence[Parameter]) -> Mapping[str, Array]:
    return {
        parameter.name: parameter.value for parameter in parameters if parameter.value is not None
    }
