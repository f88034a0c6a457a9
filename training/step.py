"""`train_step`: a module that takes a model's whole state and a batch to the next state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..autodiff.zero_gradients import warn_of_zero_gradients
from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location
from ..compiler.ir import Value
from ..compiler.module import Module, Parameter, Role, canonical_name, unique_name
from ..compiler.types import TensorType
from ..lowering.builder import Builder
from ..lowering.shortcuts import cast
from ..passes.pipeline import Options, Stage, run_pipeline
from ..transforms.gradients import ModuleBuilder
from .descent import apply_updates
from .notes import note_what_stays_fixed
from .optimizers import Optimizer, optimizer_named

LEARNING_RATE = "learning_rate"


def train_step(
    module: Module,
    wrt: str | Sequence[str] = "trainable",
    of: str | None = None,
    optimizer: str = "sgd",
    *,
    remat: bool = False,
    **hyperparameters: Any,
) -> Module:
    """One step of "sgd", "momentum" or "adam" on the output `of`, by default the first:

        (*variables, *optimizer state, seed, learning_rate, *batch)
            -> (*variables, *optimizer state, seed, loss)

    The step's `donated` names that state, and its `initial` holds the values to start from. The
    hyperparameters have optax's names and defaults. `remat` is as in `grad`.
    """
    rule = optimizer_named(optimizer, hyperparameters)
    backprop, trained = _backprop(module, wrt, of, remat)
    note_what_stays_fixed(module)
    return _Step(backprop, trained, rule).finish()


def _backprop(
    module: Module, wrt: str | Sequence[str], of: str | None, remat: bool
) -> tuple[Module, list[str]]:
    """The module with the loss and the gradients as its outputs; and whose gradients they are."""
    extended = ModuleBuilder(module)
    selected = {value: name for name, value in extended.select(wrt)}
    for value, name in selected.items():
        if value not in extended.parameters:
            message = f"cannot train {name!r}: it is neither a variable nor an input"
            raise Error(f"{message}; feed it, as --input does", extended.where)
    xs = [param for param in extended.parameters if param in selected]
    trained = [extended.parameters[x].name for x in xs]
    loss = extended.output(of)
    warn_of_zero_gradients(extended.builder.ops, [loss], xs, extended.where)
    extended.outputs = [(module.output_names[0] if of is None else of, loss)]
    extended.add_outputs("grad", trained, extended.derivative("grad", [loss], xs))
    # The update depends on the form that a gradient has, so the derivative is taken now. Layers are
    # fused as for a CPU, which leaves every target its own forms of them.
    return run_pipeline(extended.finish(remat), Options("cpu"), Stage.GRAD), trained


@dataclass(frozen=True)
class _Slot:
    """A part of the step's state."""

    parameter: Parameter
    old: Value
    new: Value


class _Step:
    """The step while it is built around a backprop graph."""

    def __init__(self, backprop: Module, trained: Sequence[str], optimizer: Optimizer) -> None:
        self.backprop, self.trained, self.optimizer = backprop, trained, optimizer
        self.builder = Builder()
        self.taken = {canonical_name(parameter.name) for parameter in backprop.parameters}
        pairs = zip(backprop.parameters, backprop.main.params, strict=True)
        self.old = {
            parameter.name: self.builder.parameter(x.type, parameter.name) for parameter, x in pairs
        }
        self.builder.location = Location(backprop.file)
        loss, *results = self.builder.inline(backprop.main, list(self.old.values()))
        self.gradients = dict(zip(trained, results, strict=False))
        self.new = self.old | dict(zip(backprop.updated, results[len(trained) :], strict=True))
        self.loss_name = unique_name(backprop.output_names[0], self.taken)
        self.new[self.loss_name] = loss

    def finish(self) -> Module:
        is_double = any(dtypes.real_part(x.dtype) == dtypes.F64 for x in self.gradients.values())
        rate_type = TensorType(dtypes.F64 if is_double else dtypes.F32, ())
        rate = self.builder.parameter(rate_type, unique_name(LEARNING_RATE, self.taken))
        with self.builder:
            optimizer_state = self._optimize(rate)
            seed = self._seed()
        others = [
            parameter
            for parameter in self.backprop.parameters
            if parameter.name != seed.parameter.name
        ]
        batch = [p for p in others if p.role is Role.INPUT and p.name not in self.trained]
        variables = [self._slot(other) for other in others if other not in batch]
        slots = [*variables, *optimizer_state, seed]

        names = tuple(slot.parameter.name for slot in slots)
        parameters = [*(slot.parameter for slot in slots), Parameter(rate.name), *batch]
        self.builder.params = [slot.old for slot in slots]
        self.builder.params += [rate, *(self.old[parameter.name] for parameter in batch)]
        return Module(
            self.builder.finish([*(slot.new for slot in slots), self.new[self.loss_name]]),
            tuple(replace(parameter, value=None) for parameter in parameters),
            (*names, self.loss_name),
            file=self.backprop.file,
            donated=names,
            initial=_values(parameters),
            plugin_passes_run=self.backprop.plugin_passes_run,
        )

    def _optimize(self, rate: Value) -> list[_Slot]:
        """Updates the trained variables. Half-precision ones get their state and sums in f32."""
        wide = {name: cast(x, dtypes.accumulator(x.dtype)) for name, x in self.gradients.items()}
        types = self.optimizer.state_types({name: x.type for name, x in wide.items()})
        state = {key: self._add_zeros(key, type) for key, type in types.items()}
        old_state = {key: slot.old for key, slot in state.items()}
        directions, new_state = self.optimizer.directions(wide, old_state)
        self.new = apply_updates(self.new, directions, rate)
        return [replace(slot, new=new_state[key]) for key, slot in state.items()]

    def _seed(self) -> _Slot:
        """The slot of the seed. A graph with no random op gets one too, so all steps are called
        alike.
        """
        for parameter in self.backprop.parameters:
            if parameter.is_seed:
                return self._slot(parameter)
        slot = self._add_zeros("seed", TensorType(dtypes.I64, ()))
        return replace(slot, new=slot.old + 1)

    def _slot(self, parameter: Parameter) -> _Slot:
        if parameter.role is Role.INPUT:
            parameter = replace(parameter, role=Role.TRAINABLE)
        return _Slot(parameter, self.old[parameter.name], self.new[parameter.name])

    def _add_zeros(self, name: str, type: TensorType) -> _Slot:
        param = self.builder.parameter(type, unique_name(name, self.taken))
        zeros = np.zeros(type.shape, type.dtype)
        return _Slot(Parameter(param.name, Role.STATE, zeros), param, param)


def _values(parameters: Sequence[Parameter]) -> Mapping[str, Array]:
    return {
        parameter.name: parameter.value for parameter in parameters if parameter.value is not None
    }
