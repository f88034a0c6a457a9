"""Every call into JAX that is not part of its stable interface."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.extend.backend
from jax._src import core, dispatch
from jax.interpreters import mlir
from jaxlib import _jax
from jaxlib.mlir import ir

from ..compiler.errors import Error
from ..compiler.types import TensorType

_QUICK_OPTIONS = {
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
}


def default_device() -> Any:
    return jax.local_devices()[0]


def compile_stablehlo(text: str, device: Any, quick: bool = False) -> Any:
    """With `quick`, compiling takes less time and the code that it makes is slower."""
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    if quick:
        options.env_option_overrides = list(_QUICK_OPTIONS.items())
    try:
        return device.client.compile_and_load(text, [device], options)
    except jax.errors.JaxRuntimeError as error:
        if quick:  # XLA's options come and go between releases.
            return compile_stablehlo(text, device)
        raise Error(f"XLA could not compile the module: {str(error).splitlines()[0]}") from error


def hlo_text(stablehlo: str) -> str:
    """The module as XLA receives it."""
    return str(_jax.mlir.mlir_module_to_xla_computation(stablehlo).as_hlo_text())


def optimized_hlo_text(executable: Any) -> str:
    return str(executable.hlo_modules()[0].to_string())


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
    """On a mesh with explicit axes, a cotangent has to be sharded as its primal is."""
    return jax.sharding.reshard(array, aval.sharding) if any(aval.sharding.spec) else array


def call_stablehlo(context: Any, text: str, operands: Sequence[Any]) -> Sequence[Any]:
    """In a primitive's lowering: copies a module into JAX's, and calls its function `main`."""
    outer = context.module_context
    module = ir.Module.parse(text)
    types = ir.TypeAttr(module.body.operations[0].attributes["function_type"]).value.results
    name = mlir.merge_mlir_modules(outer.module, "gradc", module, outer.symbol_table)
    callee = {"callee": ir.FlatSymbolRefAttr.get(name)}
    return list(ir.Operation.create("func.call", types, list(operands), callee).results)
