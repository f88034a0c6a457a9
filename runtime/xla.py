"""Every call into JAX that is not part of its stable interface."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.extend.backend
import jaxlib.version
import numpy as np
from jax._src import config, core, dispatch, distributed, tree_util, xla_bridge
from jax._src.interpreters import pxla
from jax.experimental.layout import Layout
from jax.interpreters import mlir
from jaxlib import _jax, lapack
from jaxlib.mlir import ir

from ..compiler.errors import Error, warn
from ..compiler.types import TensorType
from .memory import Memory

_CPU_OPTIONS = {
    # Each op runs as soon as it can, which is the order that `workspace_plan.py` counts on.
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_CONCURRENCY_OPTIMIZED",
    "xla_backend_optimization_level": 1,  # The loops are simple: more only slows compilation.
}
_QUICK_OPTIONS = {
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_parallel_codegen_split_count": 1,
}
if jaxlib.version.__version_info__ < (0, 11):
    _QUICK_OPTIONS["xla_cpu_use_fusion_emitters"] = False


def default_device() -> Any:
    chosen = config.default_device.value  # A device, a platform's name or None.
    return chosen if isinstance(chosen, jax.Device) else jax.local_devices(backend=chosen)[0]


def ask_for_cpu_devices(count: int) -> None:
    """Sets the number of CPU devices of a command's own process, unless JAX has started."""
    if not xla_bridge.backends_are_initialized():
        jax.config.update("jax_num_cpu_devices", count)


def bind_cpu_collectives(address: str) -> None:
    """Makes Gloo listen at an address. JAX's own choice is the one that the host's name has."""

    def make_client() -> Any:
        gloo = _jax.make_gloo_tcp_collectives(distributed.global_state.client, hostname=address)
        return xla_bridge.make_cpu_client(gloo)

    xla_bridge.register_backend_factory("cpu", make_client, priority=0, fail_quietly=False)


def _compile_options(device: Any) -> Any:
    return jax.extend.backend.get_compile_options(
        num_replicas=1, num_partitions=1, device_assignment=np.array([[device.id]])
    )


def prepare_custom_calls(text: str) -> None:
    """Binds LAPACK's routines if the text calls one. Until then, such a call crashes."""
    if "@lapack_" in text:
        lapack.prepare_lapack_call("potrf_ffi", np.dtype(np.float32))


def compile_stablehlo(text: str, device: Any, quick: bool = False) -> Any:
    """Compiles the text. With `quick`, that takes less time and the code is slower."""

    def compile(overrides: dict[str, Any]) -> Any:
        options = _compile_options(device)
        options.env_option_overrides = list(overrides.items())
        return device.client.compile_and_load(text, [device], options)

    return with_options(compile, device.platform, quick)


def with_options(
    compile: Callable[[dict[str, Any]], Any], platform: str, quick: bool = False
) -> Any:
    """What `compile` makes with those of gradc's options for a platform that XLA accepts."""
    wanted = _CPU_OPTIONS | (_QUICK_OPTIONS if quick else {}) if platform == "cpu" else {}
    try:
        with contextlib.suppress(jax.errors.JaxRuntimeError):
            return compile(wanted)
        accepted = {name: value for name, value in wanted.items() if _is_accepted(name, value)}
        for name in wanted.keys() - accepted.keys():
            warn(f"this release of XLA rejects {name}={wanted[name]}, so gradc does without it")
        return compile(accepted)
    except jax.errors.JaxRuntimeError as error:
        raise Error(f"XLA could not compile the module: {str(error).splitlines()[0]}") from error


def _is_accepted(name: str, value: Any) -> bool:
    """Whether XLA compiles an empty module with the option. They change between releases."""
    device = jax.local_devices(backend="cpu")[0]
    options = _compile_options(device)
    options.env_option_overrides = [(name, value)]
    try:
        device.client.compile_and_load("func.func @main() { return }", [device], options)
    except jax.errors.JaxRuntimeError:
        return False
    return True


def compiler_facts(device: Any) -> list[str]:
    """What decides the code that XLA makes, apart from the module and the host's processor."""
    return [
        jax.__version__,
        jaxlib.version.__version__,
        device.client.platform_version,
        f"{device.platform} {device.device_kind} {device.id}",
        _compile_options(device).SerializeAsString().hex(),
        repr(_CPU_OPTIONS),
        os.environ.get("XLA_FLAGS", ""),
        os.environ.get("LIBTPU_INIT_ARGS", ""),
    ]


def serialized(executable: Any) -> bytes | None:
    """The executable's bytes, or None if this backend cannot store one."""
    try:
        return bytes(executable.serialize())
    except jax.errors.JaxRuntimeError:
        return None


def deserialized(data: bytes, device: Any) -> Any | None:
    """The executable, or None if XLA refuses the bytes."""
    try:
        return device.client.deserialize_executable(data, [device], _compile_options(device))
    except jax.errors.JaxRuntimeError:
        return None


def is_plain(array: Any) -> bool:
    """Whether an array lies as an executable reads it: in its device's own memory and layout."""
    if not isinstance(array, jax.Array):
        return True
    device = next(iter(array.devices()))
    if array.sharding.memory_kind != device.default_memory().kind:
        return False
    shape = array.sharding.shard_shape(array.shape)
    default = Layout.from_pjrt_layout(device.client.get_default_layout(array.dtype, shape, device))
    return array.format.layout in (None, default)  # type: ignore[attr-defined]


def _needs_no_conversion(argument: Any, type: TensorType) -> bool:
    is_array = isinstance(argument, np.ndarray | np.generic | jax.Array)
    return is_array and argument.dtype == type.dtype and is_plain(argument)


def once_read(results: tuple[Any, ...]) -> tuple[Any, ...]:
    """Waits for a call, since XLA reads a NumPy argument where it lies, and may do so late."""
    if results:
        results[0].block_until_ready()
    return results


def dispatcher(
    executable: Any, device: Any, types: Sequence[TensorType], transfer: Callable[[int, Any], Any]
) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
    """Runs an executable through the C++ dispatch that `jax.jit` uses.

    `transfer(index, argument)` checks an argument and puts it on the device. Later calls with
    arrays of the same types and places skip it, and all other Python code. Where that
    dispatch cannot be built, every call is like the first.
    """
    sharding = jax.sharding.make_single_device_sharding(device)

    def first_call(*arguments: Any) -> tuple[Any, Any, bool]:
        buffers = [transfer(index, argument) for index, argument in enumerate(arguments)]
        is_direct = all(map(_needs_no_conversion, arguments, types))  # Before any is donated.
        results = tuple(executable.execute(buffers))
        if not is_direct:
            return results, None, False
        try:
            return results, shortcut_to(results), False
        except (AttributeError, TypeError):  # Another release of JAX describes it otherwise.
            return results, None, False

    def shortcut_to(results: tuple[Any, ...]) -> Any:
        return pxla.MeshExecutableFastpathData(
            xla_executable=executable,
            out_pytree_def=tree_util.dispatch_registry.flatten(results)[1],
            in_shardings=[sharding] * len(types),
            out_shardings=[sharding] * len(results),
            out_avals=[result.aval for result in results],
            out_committed=[result.committed for result in results],
            kept_var_bitvec=[True] * len(types),
            in_device_local_layouts=[None] * len(types),
            const_args=(),
        )

    def slowly(arguments: Sequence[Any]) -> tuple[Any, ...]:
        return once_read(first_call(*arguments)[0])

    try:
        keys, registry = pxla.JitGlobalCppCacheKeys(), tree_util.dispatch_registry
        call = _jax.pjit("gradc", None, first_call, [], [], keys, registry, pxla.cc_shard_arg)
    except (AttributeError, TypeError):
        return slowly
    x64 = config.enable_x64

    def run(arguments: Sequence[Any]) -> tuple[Any, ...]:
        may_change = False
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                if not argument.dtype.isnative:  # The shortcut would ignore its byte order.
                    return slowly(arguments)
                may_change = True
        # What `jax.enable_x64` does for this thread, without the cost of a context manager.
        before = x64.swap_local(True)
        try:
            results: tuple[Any, ...] = call(*arguments)
        finally:
            x64.set_local(before)
        return once_read(results) if may_change else results

    return run


def hlo_text(stablehlo: str) -> str:
    """The module as XLA receives it."""
    return str(_jax.mlir.mlir_module_to_xla_computation(stablehlo).as_hlo_text())


def optimized_hlo_text(executable: Any) -> str:
    return str(executable.hlo_modules()[0].to_string())


def memory_of(executable: Any) -> Memory:
    stats = executable.get_compiled_memory_stats()
    return Memory(
        arguments=stats.argument_size_in_bytes,
        outputs=stats.output_size_in_bytes,
        aliased=stats.alias_size_in_bytes,
        temporaries=stats.temp_size_in_bytes,
    )


def is_tracing() -> bool:
    return not core.trace_state_clean()


def apply_primitive(primitive: Any, *operands: Any, **params: Any) -> Any:
    """Compiles and runs one primitive, with JAX's cache."""
    return dispatch.apply_primitive(primitive, *operands, **params)


def varying_alike(operands: Sequence[Any]) -> Sequence[Any]:
    """Under `shard_map`, the operands marked as varying over every axis that one of them does."""
    return list(core.auto_insert_reshard(*operands))


def abstract_value(type: TensorType, operands: Sequence[Any]) -> Any:
    """The abstract value of a result. It is on its operands' mesh, and varies as they do."""
    if not operands:
        return core.ShapedArray(type.shape, type.dtype)
    like = max(operands, key=lambda aval: not aval.sharding.mesh.empty)
    whole = like.sharding.update(spec=jax.sharding.PartitionSpec(*[None] * type.rank))
    return like.update(shape=type.shape, dtype=type.dtype, weak_type=False, sharding=whole)


def sharded_like(array: Any, aval: Any) -> Any:
    """Shards a cotangent like its primal, as a mesh with explicit axes demands."""
    return jax.sharding.reshard(array, aval.sharding) if any(aval.sharding.spec) else array


def call_stablehlo(context: Any, text: str, operands: Sequence[Any]) -> Sequence[Any]:
    """In a primitive's lowering: copies a module into JAX's, and calls its function `main`."""
    prepare_custom_calls(text)
    outer = context.module_context
    module = ir.Module.parse(text)
    types = ir.TypeAttr(module.body.operations[0].attributes["function_type"]).value.results
    name = mlir.merge_mlir_modules(outer.module, "gradc", module, outer.symbol_table)
    callee = {"callee": ir.FlatSymbolRefAttr.get(name)}
    return list(ir.Operation.create("func.call", types, list(operands), callee).results)
