"""`lower`: runs the pipeline and emits StableHLO."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ...compiler import dtypes
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Function, live_ops, walk
from ...compiler.mlir_context import ir
from ...compiler.module import Module
from ...compiler.stages import collector_paused, stage
from ...lowering import mlir
from ...lowering.artifacts import to_artifact
from ...lowering.emitter import emit_function
from ...passes.pipeline import Options, run_pipeline


@dataclass(frozen=True, eq=False, repr=False)
class Lowered:
    """A verified StableHLO module, whose function `main` takes the inputs and then the state."""

    mlir_module: Any  # A `jaxlib.mlir.ir.Module`.
    legalized: Module  # The primitives that it was emitted from.
    target: str | None = None
    locations: bool = False

    def as_text(self) -> str:
        with stage("print"):
            return mlir.to_text(self.mlir_module, self.locations)

    def as_bytecode(self, version: str | None = None) -> bytes:
        """A portable artifact for a version of StableHLO; by default, one that is 12 weeks old."""
        return to_artifact(self.as_text(), version)


def emit(
    module: Module, target: str | None = None, precision: str = "f32", locations: bool = False
) -> Lowered:
    """Emits and verifies the StableHLO of a module that has been legalized."""
    inputs = [parameter.name for parameter in module.parameters]
    outputs = [*module.output_names, *module.updated]
    asked = None if target == "cpu" else precision  # A CPU rounds no operand.
    donated = module.inputs.keys() & module.donated  # A stored value has to outlive the call.
    with stage("emit"):
        text = emit_function(
            module.main,
            "main",
            inputs,
            outputs,
            precision=asked,
            locations=locations,
            donated=donated,
        )
    with stage("verify"):
        return Lowered(_verified(text, module.main), module, target, locations)


def _verified(text: str, main: Function) -> Any:
    try:
        return mlir.parse_stablehlo(text)
    except ir.MLIRError as error:
        # Such an op is emitted as the program spelled it. Any other rejection is gradc's fault.
        opaque = next((op for op in walk(main) if op.name == "gradc.opaque"), None)
        if opaque is None:
            raise
        cause = "".join(diagnostic.message for diagnostic in error.error_diagnostics[:1])
        raise Error(
            f"MLIR rejects this or a later gradc.opaque: {cause}", opaque.location
        ) from None


def without_unreturned_state(module: Module) -> Module:
    if module.returns_state or not module.updated:
        return module
    results = module.main.results[: len(module.output_names)]
    main = Function(module.main.params, live_ops(module.main.ops, results), results)
    return replace(module, main=main, updated=())


def _refuse_c128(function: Function) -> None:
    """Refuses ops on c128, on some of which the TPU compiler aborts the whole process."""
    for op in walk(function):
        if any(result.dtype == dtypes.C128 for result in op.results):
            raise UnsupportedError("a TPU cannot compute in c128; use c64", op.location)


@collector_paused()
def lower(module: Module, options: Options, locations: bool = False) -> Lowered:
    legalized = run_pipeline(without_unreturned_state(module), options)
    if options.target == "tpu":
        _refuse_c128(legalized.main)
    return emit(legalized, options.target, options.precision, locations)
