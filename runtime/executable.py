"""`compile`: a module as a function on arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import jax

from ..backends.stablehlo.lower import lower
from ..compiler.errors import Error
from ..compiler.module import Module
from ..lowering.targets.choices import judged_by
from ..passes.arguments import Arguments
from ..passes.pipeline import Options
from . import kernels, xla
from .autotune import Timer
from .compiling import executable_for
from .devices import checked_argument, could_not_run, find_device, refuse_deleted
from .memory import Memory
from .resizable import for_any_sizes
from .sharding import ShardedExecutable, Shardings
from .trimming import with_true_sizes
from .workspace import dispatcher
from .workspace_plan import with_workspace


class Executable:
    """A compiled module. Inputs go by position or by name, and variables by name only."""

    def __init__(
        self,
        module: Module,
        opt_level: int,
        quick: bool = False,
        fast_math: bool = False,
        cache: bool = True,
        device: Any = None,
        precision: str = "f32",
    ) -> None:
        self._device = find_device(device)
        target = self._device.platform
        native = target == "cpu" and kernels.instruction_set() != "none"
        options = Options(
            target, opt_level, fast_math, precision, native=native, on_one_device=True
        )
        with judged_by(Timer(self._device, cache, native) if opt_level == 2 else None):
            lowered = lower(module, options)
        lowered, buffers = with_workspace(lowered) if opt_level else (lowered, [])
        executable = executable_for(lowered.as_text(), self._device, quick=quick, cached=cache)
        self._executable, self._workspace = executable, buffers
        self._arguments = Arguments(module)
        self._types = [param.type for param in module.main.params]
        stored = enumerate(module.variables.values(), len(module.inputs))
        self._stored = [self._on_device(index, value) for index, value in stored]
        self._run = dispatcher(executable, self._device, self._types, self._on_device, buffers)

    def __call__(self, /, *inputs: Any, **named: Any) -> tuple[jax.Array, ...]:
        try:
            return self._run(self._arguments.in_order(inputs, named, self._stored))
        except (ValueError, RuntimeError, MemoryError) as error:
            given = self._arguments.in_order(inputs, named, self._stored)
            for name, value in zip(self._arguments.names, given, strict=True):
                refuse_deleted(name, value)
            raise could_not_run(error) from error

    def memory(self) -> Memory:
        """XLA's figures for one call."""
        workspace = sum(type.size * type.dtype.itemsize for type in self._workspace)
        return xla.memory_of(self._executable).with_workspace(workspace)

    def _on_device(self, index: int, value: Any) -> Any:
        value = checked_argument(self._arguments.names[index], value, self._types[index])
        # For this thread and this call: 64-bit inputs stay 64-bit, and nothing is traced.
        with jax.enable_x64(True), jax.ensure_compile_time_eval():
            return jax.device_put(value, self._device)


def compile(
    module: Module,
    *,
    opt_level: int = 1,
    fast_math: bool = False,
    cache: bool = True,
    device: Any = None,
    precision: str = "f32",
    in_shardings: Shardings | None = None,
    out_shardings: Shardings | None = None,
) -> Callable[..., tuple[jax.Array, ...]]:
    """Compiles a module for a `device`: "cpu", "gpu", "tpu", one of JAX's, or its default.

    With `cache`, XLA's work is kept on disk for the next process that compiles the same module.
    A module with named sizes is compiled when it is called, once for each set of sizes.
    Results of bounded size are trimmed, and data that exceeds a bound raises an `Error`.
    With shardings it runs on their mesh. Each argument is one `jax.NamedSharding` for all, a list
    by position, or a dict by name. An input or variable that has none is copied to every device.
    """
    prepare: Callable[..., Callable[..., tuple[jax.Array, ...]]]
    if in_shardings is None and out_shardings is None:
        prepare = functools.partial(Executable, cache=cache, device=find_device(device))
    elif device is None:
        prepare = functools.partial(
            ShardedExecutable, in_shardings=in_shardings, out_shardings=out_shardings
        )
    else:
        raise Error("shardings name their own devices, so they cannot be given with a device")
    lowering = {"opt_level": opt_level, "fast_math": fast_math, "precision": precision}
    prepare = functools.partial(prepare, **lowering)
    return for_any_sizes(module, functools.partial(with_true_sizes, prepare=prepare))
