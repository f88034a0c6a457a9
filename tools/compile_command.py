"""`gradc FILE`: compiles a graph and prints one of its forms."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from ..compiler.errors import Error
from ..compiler.module import Module, Role
from ..compiler.stages import stage
from ..frontends.text.printer import print_module
from ..lowering import mlir, traits
from ..passes.fix_sizes import require_numbers
from ..passes.pipeline import TARGETS, Stage, run_pipeline
from ..passes.rewriting import contains
from ..runtime.lowered import Lowered, lower
from .progress import add_timing_flag
from .reading import add_reading_flags, read_module, read_source
from .terminal import DONE, output_path, write_output
from .transforming import add_gradient_flags, add_lowering_flags, transformed
from .weights import add_writing_flags, weights_file, with_weights_placed

_BACKPROP_FORMS = ("grad",)
_GRAPH_FORMS = ("graph", "grad", "graphdef", "dot", "svg")


def _graph(module: Module, flags: argparse.Namespace) -> str:
    return print_module(run_pipeline(module, until=Stage.GRAPH), flags.elide_weights)


def _grad(module: Module, flags: argparse.Namespace) -> str:
    return print_module(run_pipeline(module, until=Stage.GRAD), flags.elide_weights)


def _lowered(module: Module, flags: argparse.Namespace) -> Lowered:
    return lower(
        module,
        target=flags.target,
        opt_level=flags.opt_level,
        fast_math=flags.fast_math,
        precision=flags.precision,
        locations=flags.locations,
    )


def _stablehlo(module: Module, flags: argparse.Namespace) -> str:
    return _lowered(module, flags).as_text()


def _bytecode(module: Module, flags: argparse.Namespace) -> bytes:
    return _lowered(module, flags).as_bytecode(flags.stablehlo_version)


def _mhlo(module: Module, flags: argparse.Namespace) -> str:
    return mlir.to_mhlo(_stablehlo(module, flags), flags.locations)


def _xla_hlo(module: Module, flags: argparse.Namespace) -> str:
    from ..runtime import xla

    require_numbers(module, "XLA")
    return xla.hlo_text(_stablehlo(module, flags))


def _optimized_hlo(module: Module, flags: argparse.Namespace) -> str:
    from ..runtime import xla
    from ..runtime.devices import find_device

    require_numbers(module, "XLA")
    device = find_device(flags.target)
    flags.target = device.platform
    text = _stablehlo(module, flags)
    with stage("compile"):
        return xla.optimized_hlo_text(xla.compile_stablehlo(text, device))


def _graphdef(module: Module, flags: argparse.Namespace) -> bytes:
    from ..backends.graphdef.export import to_graph_def

    return to_graph_def(module, flags.v1_control_flow)


def _dot(module: Module, flags: argparse.Namespace) -> str:
    from ..reports.drawing import to_dot

    return to_dot(run_pipeline(module, until=Stage.GRAD))


def _svg(module: Module, flags: argparse.Namespace) -> bytes:
    from .graphviz import to_svg

    return to_svg(_dot(module, flags))


_FORMS: dict[str, Callable[[Module, argparse.Namespace], str | bytes]] = {
    "graph": _graph,
    "grad": _grad,
    "hlo": _stablehlo,
    "stablehlo": _stablehlo,
    "bytecode": _bytecode,
    "mhlo": _mhlo,
    "xla-hlo": _xla_hlo,
    "optimized-hlo": _optimized_hlo,
    "graphdef": _graphdef,
    "dot": _dot,
    "svg": _svg,
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_reading_flags(parser)
    add_gradient_flags(parser)
    add_lowering_flags(parser)
    add_timing_flag(parser)
    add_writing_flags(parser)
    parser.add_argument("--target", choices=TARGETS, help="tune for this kind of device")
    parser.add_argument(
        "--emit",
        choices=_FORMS,
        default="hlo",
        metavar="FORM",
        help=f"{', '.join(_FORMS)} (default: hlo, which is StableHLO)",
    )
    parser.add_argument(
        "--v1-control-flow",
        action="store_true",
        help="with --emit=graphdef, write loops and branches as Switch and Merge",
    )
    parser.add_argument(
        "--stablehlo-version",
        metavar="X.Y.Z",
        help="with --emit=bytecode, the version to write (default: one that is 12 weeks old)",
    )
    parser.add_argument(
        "--locations", action="store_true", help="say where in the source each op came from"
    )
    parser.add_argument(
        "--elide-weights",
        action="store_true",
        help="with --emit=graph or grad, print ... for the values of large constants and variables",
    )
    parser.add_argument("-o", dest="out", metavar="OUT", help="write to a file")


def run(flags: argparse.Namespace) -> int:
    if flags.v1_control_flow and flags.emit != "graphdef":
        raise Error("--v1-control-flow says how to write a GraphDef, so it needs --emit=graphdef")
    if flags.stablehlo_version and flags.emit != "bytecode":
        raise Error("only bytecode has a version, so --stablehlo-version needs --emit=bytecode")
    if flags.elide_weights and flags.emit not in ("graph", "grad"):
        raise Error(
            "--elide-weights needs --emit=graph or --emit=grad; for StableHLO, use --weights"
        )
    outputs = [output_path(flags.out), *([flags.weights] if flags.weights else [])]
    module = read_module(flags, read_source(flags, outputs))
    has_derivative = contains(module.main, *traits.DERIVATIVE_REQUEST)
    has_trainable = any(parameter.role is Role.TRAINABLE for parameter in module.parameters)
    is_backprop = flags.emit in _BACKPROP_FORMS or (flags.emit == "graphdef" and has_trainable)
    if is_backprop and not flags.wrt and not has_derivative:
        flags.wrt = ["trainable"]
    is_lowered = flags.emit not in _GRAPH_FORMS
    if flags.weights and not is_lowered:
        raise Error(f"--emit={flags.emit} holds its values, so it takes no --weights")
    if not flags.optimizer:
        module = with_weights_placed(transformed(module, flags), flags, is_lowered)
    elif flags.freeze:
        raise Error("a training step changes its variables, so it takes no --freeze")
    else:  # Large constants join the step's variables.
        module = transformed(with_weights_placed(module, flags, is_lowered), flags)
    output = _FORMS[flags.emit](module, flags)
    write_output(output, flags.out, weights_file(module, flags) if is_lowered else {})
    return DONE
