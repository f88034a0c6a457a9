"""Parses, verifies and converts MLIR with jaxlib's bindings, without importing jax."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..compiler.mlir_context import ir, new_context, run_passes


def parse_stablehlo(text: str) -> Any:
    """The verified module, with any CHLO ops turned into StableHLO."""
    module = ir.Module.parse(text, new_context())
    if '= "chlo.' in text:
        run_passes(module, "func.func(chlo-legalize-to-stablehlo)")
        if "gradc.shape" in text:  # On symbolic sizes, that pass leaves ops of the shape dialect.
            run_passes(module, "func.func(shape-legalize-to-stablehlo,canonicalize,cse)")
    return module


def to_text(module: Any, locations: bool = False) -> str:
    # In a local scope, each location stands beside its op and not in a table at the end.
    options = {"enable_debug_info": locations, "use_local_scope": locations}
    return str(module.operation.get_asm(assume_verified=True, **options)).rstrip() + "\n"


def to_mhlo(stablehlo: str, locations: bool = False) -> str:
    module = parse_stablehlo(stablehlo)
    run_passes(module, "stablehlo-legalize-to-hlo")
    return to_text(module, locations)


def combined(texts: Mapping[str, str]) -> str:
    """One module of the function that each text holds, under the text's name."""
    context = new_context()
    whole = ir.Module.parse("module {}", context)
    for name, text in texts.items():
        part = ir.Module.parse(text, context)
        function = part.body.operations[0]
        function.attributes["sym_name"] = ir.StringAttr.get(name, context)
        whole.body.append(function)
    return to_text(whole)


def alias_last_results(module: Any, count: int) -> None:
    """Lets the function write its last results over its last arguments, which a call uses up."""
    with module.context:
        attributes = module.body.operations[0].attributes
        results = len(ir.ArrayAttr(attributes["res_attrs"]))
        aliases = [f"{{tf.aliasing_output = {at} : i32}}" for at in range(results - count, results)]
        others = list(ir.ArrayAttr(attributes["arg_attrs"]))[:-count]
        attributes["arg_attrs"] = ir.ArrayAttr.get([*others, *map(ir.Attribute.parse, aliases)])
