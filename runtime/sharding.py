"""Runs a module on many devices. XLA's SPMD partitioner splits it and adds the communication."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from ..compiler.errors import Error, counted, suggestion
from ..compiler.module import Module, canonical_name
from ..compiler.types import TensorType
from ..passes.arguments import Arguments
from ..passes.padding.pad_sizes import REPORT
from . import xla
from .devices import checked_argument, could_not_run
from .exporting import as_traceable
from .lowered import Lowered, lower

# One for all, one for each by position, or some by name.
Shardings = NamedSharding | Sequence[NamedSharding | None] | Mapping[str, NamedSharding | None]


class ShardedExecutable:
    """A module that is compiled for a mesh. It is called as an `Executable` is."""

    def __init__(
        self,
        module: Module,
        in_shardings: Shardings | None,
        out_shardings: Shardings | None,
        **lowering: Any,
    ) -> None:
        self._arguments = Arguments(module)
        self._types = [param.type for param in module.main.params]
        results = [*module.output_names, *(module.updated if module.returns_state else ())]
        ins = _one_for_each(in_shardings, self._arguments.names, len(module.inputs), "input")
        asked = [name for name in results if name != REPORT]
        outs = _one_for_each(out_shardings, asked, len(asked), "output")
        if REPORT in results:
            outs.insert(results.index(REPORT), None)
        mesh = _common_mesh([*ins, *outs])
        self._shardings = [
            _fitted(sharding or NamedSharding(mesh, PartitionSpec()), mesh, name, type)
            for sharding, name, type in zip(ins, self._arguments.names, self._types, strict=True)
        ]
        # A step's state comes back as it went in, so that it can keep its buffers.
        pairs = zip(module.inputs, self._shardings, strict=False)
        donated = {name: sharding for name, sharding in pairs if name in module.donated}
        outs = [
            _fitted(sharding, mesh, name, result.type) if sharding else donated.get(name)
            for sharding, name, result in zip(outs, results, module.main.results, strict=False)
        ]
        lowered = lower(module, target=mesh.devices.flat[0].platform, **lowering)
        self._compiled = _partitioned(lowered, mesh, self._shardings, outs)
        stored = enumerate(module.variables.values(), len(module.inputs))
        self._stored = [self._on_mesh(index, value) for index, value in stored]

    def __call__(self, /, *inputs: Any, **named: Any) -> tuple[jax.Array, ...]:
        given = self._arguments.in_order(inputs, named, self._stored)
        try:
            with jax.enable_x64(True):  # For this thread and this call.
                results = tuple(
                    self._compiled(*(self._on_mesh(*pair) for pair in enumerate(given)))
                )
            may_change = any(isinstance(argument, np.ndarray) for argument in given)
            return xla.once_read(results) if may_change else results
        except jax.errors.JaxRuntimeError as error:
            raise could_not_run(error) from error

    def as_text(self) -> str:
        """XLA's optimized code for one device, which shows what the devices exchange."""
        return str(self._compiled.as_text())

    def _on_mesh(self, index: int, value: Any) -> Any:
        value = checked_argument(self._arguments.names[index], value, self._types[index])
        sharding = self._shardings[index]
        with jax.enable_x64(True):
            if isinstance(value, jax.Array):
                return value if value.sharding == sharding else jax.device_put(value, sharding)
            # Each process copies the parts that its own devices hold.
            return jax.make_array_from_callback(value.shape, sharding, value.__getitem__)


def _one_for_each(
    given: Shardings | None, names: Sequence[str], positional: int, noun: str
) -> list[NamedSharding | None]:
    """A sharding or None for each name. The first few can be given by position."""
    shardings: list[Any] = [None] * len(names)
    if isinstance(given, Mapping):
        for name, sharding in given.items():
            key = canonical_name(name)
            indices = [index for index, other in enumerate(names) if canonical_name(other) == key]
            if not indices:
                raise Error(f"there is no {noun} named {name!r} to shard{suggestion(name, names)}")
            for position in indices:
                shardings[position] = sharding
    elif isinstance(given, list | tuple):
        if len(given) != positional:
            expected = f"{counted(positional, noun)} ({', '.join(names[:positional])})"
            raise Error(f"the module has {expected}, but {counted(len(given), 'sharding')}")
        shardings[:positional] = given
    else:
        shardings[:positional] = [given] * positional
    for name, sharding in zip(names, shardings, strict=True):
        if not (sharding is None or isinstance(sharding, NamedSharding)):
            kind = type(sharding).__name__
            raise Error(f"the sharding of {name!r} must be a jax.NamedSharding, not a {kind}")
    return shardings


def _common_mesh(shardings: Sequence[NamedSharding | None]) -> Mesh:
    """The mesh, with automatic axes: XLA chooses how the values inside the module are split."""
    meshes = set()
    for mesh in (sharding.mesh for sharding in shardings if sharding):
        if not isinstance(mesh, Mesh):
            raise Error("a sharding needs a mesh of devices, not an abstract mesh")
        meshes.add(Mesh(mesh.devices, mesh.axis_names, (AxisType.Auto,) * len(mesh.axis_names)))
    if len(meshes) != 1:
        raise Error(f"the shardings must be on one mesh, but they are on {len(meshes)}")
    return meshes.pop()


def _fitted(sharding: NamedSharding, mesh: Mesh, name: str, type: TensorType) -> NamedSharding:
    """The sharding on the mesh, if it cuts a value of the type into equal parts."""
    if len(sharding.spec) > type.rank:
        raise Error(f"{name!r} is {type}, which has too few axes for {sharding.spec}")
    for axis, over in enumerate(sharding.spec):
        axes = over if isinstance(over, tuple) else (over,)
        parts = math.prod(mesh.shape.get(axis, 1) for axis in axes)
        if type.shape[axis] % parts:
            raise Error(
                f"cannot split {name!r}, which is {type}, over {parts} devices: "
                f"the size {type.shape[axis]} of its axis {axis} is not a multiple of {parts}"
            )
    return NamedSharding(mesh, sharding.spec)


def _partitioned(
    lowered: Lowered,
    mesh: Mesh,
    ins: Sequence[NamedSharding],
    outs: Sequence[NamedSharding | None],
) -> Any:
    module, main = lowered.legalized, lowered.legalized.main
    donated = [position for position, name in enumerate(module.inputs) if name in module.donated]
    function = jax.jit(
        as_traceable(lowered.as_text(), main),
        in_shardings=tuple(ins),
        out_shardings=tuple(outs),
        keep_unused=True,
        donate_argnums=donated,
    )
    with jax.enable_x64(True), jax.set_mesh(mesh):
        traced = function.lower(*(jax.ShapeDtypeStruct(x.shape, x.dtype) for x in main.params))
        return xla.with_options(traced.compile, mesh.devices.flat[0].platform)
