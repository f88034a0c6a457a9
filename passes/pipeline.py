"""The named passes, and the order in which they take a module to primitives."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from ..compiler.errors import Error
from ..compiler.ir import Function
from ..compiler.module import Module
from ..compiler.stages import collector_paused, stage
from ..lowering.precision import PRECISIONS
from ..lowering.primitives.control import types_of
from .cpu.arrange_products import arrange_products, call_products
from .cpu.fuse_kernels import fuse_kernels
from .cpu.fuse_small_loops import fuse_small_loops
from .cpu.guard_reductions import guard_reductions
from .cpu.move_filters import move_filters
from .cpu.share_slices import share_slices
from .cpu.sink_transposes import sink_transposes
from .cse import eliminate_common_subexpressions
from .differentiate import differentiate
from .drop_shifts import drop_shifts
from .exact_division import exact_division, exact_division_everywhere
from .fast_math import fast_math
from .fix_sizes import size_names
from .fold_constants import fold_constants
from .fold_multipliers import fold_multipliers
from .legalize import legalize
from .loops.batch_loops import batch_loops
from .loops.checkpoint_loops import checkpoint_loops
from .loops.hoist_invariants import hoist_invariants
from .loops.lower_loops import lower_loops
from .loops.prune_loops import prune_loops
from .loops.slice_loops import slice_loops
from .loops.update_in_place import update_in_place
from .mark_stops import mark_stops
from .padding.pad_sizes import pad_sizes
from .recognition.merge_products import merge_products
from .recognition.recognize import recognize
from .share_losses import share_losses
from .simplify import simplify
from .space_to_depth import space_to_depth
from .tune import tune
from .verifier import Stage as Stage
from .verifier import verify

TARGETS = ("cpu", "gpu", "tpu")

# These make a typed module out of a source graph, and give it static shapes, so they always run.
IMPORT_STAGES = {
    "prune": "keep the nodes that the outputs need",
    "functionalize": "turn Switch, Merge and frames into branches and loops",
    "specialize": "find types, shapes and constants, and inline calls",
    "thread-state": "turn variables, lists, stacks and random state into plain values",
    "pad-sizes": "pad tensors of bounded size to their bounds, and mask the padding",
}


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Function], Function]
    summary: str
    needs: tuple[str, ...] = ()
    reaches: Stage = Stage.GRAPH  # What it leaves is at this stage or a later one.
    # It chooses by the sizes of tensors, so it leaves a module with named sizes as it is.
    needs_numbers: bool = False
    is_plugin: bool = False


def _on_ops(name: str, run: Callable[[Function], Function], summary: str) -> Pass:
    return Pass(name, run, summary, ("checkpoint-loops",), Stage.GRAD, needs_numbers=True)


def _on_primitives(name: str, run: Callable[[Function], Function], summary: str) -> Pass:
    return Pass(name, run, summary, ("legalize",), Stage.HLO)


_DIFFERENTIATED = ("differentiate",)
_FINAL = ("checkpoint-loops",)  # After it, no derivative is left to take.
_BUILT_IN = (
    Pass("slice-loops", slice_loops, "scan over what a loop reads or writes at its counter"),
    Pass("recognize", recognize, "make attention, norms, GELU, SiLU and a loss one op each"),
    Pass("drop-shifts", drop_shifts, "drop a bias that a normalization takes out again"),
    Pass("merge-products", merge_products, "make one product of those that share an operand"),
    Pass("differentiate", differentiate, "expand grad and jvp", ("slice-loops",), Stage.GRAD),
    Pass("prune-loops", prune_loops, "drop what loops and branches compute in vain"),
    Pass(
        "checkpoint-loops",
        checkpoint_loops,
        "expand loop_vjp, fixed_point and vmap",
        _DIFFERENTIATED,
    ),
    _on_ops("fold-multipliers", fold_multipliers, "scale a filter, not its result"),
    _on_ops("space-to-depth", space_to_depth, "regroup a strided first convolution"),
    Pass("share-losses", share_losses, "take a fused loss from its gradient op", _DIFFERENTIATED),
    _on_ops("tune-cpu", partial(tune, targets=["cpu"]), "use the forms that are fast on a CPU"),
    _on_ops("tune-gpu", partial(tune, targets=["gpu"]), "use the forms that are fast on a GPU"),
    _on_ops("tune-native", partial(tune, targets=["native", "cpu"]), "call gradc's own kernels"),
    _on_ops("hoist-invariants", hoist_invariants, "move loop-invariant work out of loops"),
    _on_ops("batch-loops", batch_loops, "make one product for all iterations of a scan"),
    Pass("lower-loops", lower_loops, "turn scan into while", _FINAL, Stage.LOOPS_LOWERED),
    Pass("mark-stops", mark_stops, "keep StopGradient for whoever reads the output", _FINAL),
    Pass("legalize", legalize, "replace every op by primitives", ("lower-loops",), Stage.HLO),
    Pass("fold-constants", fold_constants, "compute what is constant", _DIFFERENTIATED),
    _on_primitives("simplify", simplify, "remove neutral and cancelling primitives"),
    _on_primitives("fast-math", fast_math, "simplify as if there were no NaN or -0"),
    replace(
        _on_primitives("update-in-place", update_in_place, "add rows to a buffer in place"),
        needs_numbers=True,
    ),
    _on_primitives("sink-transposes", sink_transposes, "keep channels last between layers"),
    _on_primitives("move-filters", move_filters, "let a kernel transpose PyTorch's filters"),
    _on_primitives("call-products", call_products, "give products to gradc's own kernel"),
    _on_primitives("fuse-kernels", fuse_kernels, "let a kernel add a bias and do a Relu"),
    _on_primitives("arrange-products", arrange_products, "lay out products for a CPU"),
    _on_primitives("exact-division", exact_division, "round a quotient that decides a jump"),
    _on_primitives("exact-division-cpu", exact_division_everywhere, "round every quotient"),
    _on_primitives("guard-reductions", guard_reductions, "keep NaN in a CPU's large reductions"),
    replace(
        _on_primitives("share-slices", share_slices, "compile many equal slices once"),
        needs_numbers=True,
    ),
    replace(
        _on_primitives("fuse-small-loops", fuse_small_loops, "compile a small loop as one kernel"),
        needs_numbers=True,
    ),
    Pass("cse", eliminate_common_subexpressions, "merge equal ops", _DIFFERENTIATED),
)
PASSES = {built_in.name: built_in for built_in in _BUILT_IN}
# A CPU gains nothing from merged products: it has no launches to save.
_FUSING: dict[str | None, list[str]] = {
    "cpu": ["recognize", "drop-shifts"],
    "gpu": ["recognize", "drop-shifts", "merge-products"],
}
# For each target, the passes that tune ops, and those that then arrange primitives.
_TUNING = {
    None: ([], []),
    "cpu": (["share-losses", "tune-cpu"], ["sink-transposes", "arrange-products", "share-slices"]),
    "native": (
        ["share-losses", "tune-native"],
        [
            "sink-transposes",
            "call-products",
            "move-filters",
            "fuse-kernels",
            "arrange-products",
            "share-slices",
        ],
    ),
    "gpu": (["share-losses", "tune-gpu"], []),
    "tpu": (["space-to-depth"], []),
}
PLUGIN_PASSES: dict[str, Pass] = {}  # Each runs as soon as the pass that it needs has.


@dataclass(frozen=True)
class Options:
    """How to lower. With no target, the result uses the standard op for everything."""

    target: str | None = None
    opt_level: int = 1
    fast_math: bool = False
    precision: str = "f32"
    plugins: bool = True
    tuned: bool = True  # Or else ops keep their standard forms, as with no target.
    native: bool = False  # Whether code for a CPU may call the kernels of this process.
    on_one_device: bool = False  # Whether it is sure that XLA will not partition the code.

    def __post_init__(self) -> None:
        if self.target not in (None, *TARGETS):
            raise Error(f"unknown target {self.target!r}; the targets are {', '.join(TARGETS)}")
        if self.precision not in PRECISIONS:
            raise Error(f"the precision is one of {', '.join(PRECISIONS)}, not {self.precision!r}")
        if self.opt_level not in (0, 1, 2):
            raise Error(f"the optimization level is 0, 1 or 2, not {self.opt_level!r}")


def run_pipeline(
    module: Module, options: Options | None = None, until: Stage = Stage.HLO
) -> Module:
    """Takes a module to a stage, through the plug-ins' passes of all stages up to that one."""
    return run_passes(module, pipeline(options or Options(), until))


def pipeline(options: Options, until: Stage = Stage.HLO) -> list[Pass]:
    plugins = PLUGIN_PASSES.values() if options.plugins else ()
    passes = [plugin for plugin in plugins if not plugin.needs]
    for built_in in with_prerequisites(PASSES[name] for name in _pass_names(options, until)):
        passes += [built_in, *(plugin for plugin in plugins if built_in.name in plugin.needs)]
    return passes


def _pass_names(options: Options, until: Stage) -> list[str]:
    """The built-in passes. Short of the last stage, only those that the stage demands."""
    tuned_for = options.target if options.tuned and options.opt_level else None
    # A plug-in that reads the backprop graph is shown the ops that the model was written with.
    shows_parts = any("differentiate" in plugin.needs for plugin in PLUGIN_PASSES.values())
    fusing = [] if shows_parts else _FUSING.get(tuned_for, [])
    if until < Stage.HLO:
        last = {Stage.GRAD: ["differentiate"], Stage.LOOPS_LOWERED: ["lower-loops"]}
        return [*fusing, *last[until]] if until in last else []
    inexact = ["fast-math"] if options.fast_math else []
    # Code for no target in particular may be read back and differentiated.
    legalizing = ["legalize"] if options.target else ["mark-stops", "legalize"]
    guards = ["exact-division"]
    if options.target == "cpu" and options.tuned:
        guards = ["exact-division-cpu", "guard-reductions"]
    if options.opt_level == 0:
        return [*legalizing, *inexact, *guards]
    tuning, arranging = _TUNING["native" if tuned_for == "cpu" and options.native else tuned_for]
    on_ops = ["prune-loops", "fold-multipliers", *tuning, "hoist-invariants", "batch-loops"]
    on_primitives = ["fold-constants", "simplify", "update-in-place", "cse", *inexact, *arranging]
    kernels = ["fuse-small-loops"] if options.target == "cpu" and options.on_one_device else []
    return [*fusing, "checkpoint-loops", *on_ops, *legalizing, *on_primitives, *guards, *kernels]


def with_prerequisites(passes: Iterable[Pass]) -> list[Pass]:
    """The passes, each after those that it needs."""
    ordered: list[Pass] = []

    def add(wanted: Pass) -> None:
        for name in wanted.needs:
            if PASSES[name] not in ordered:
                add(PASSES[name])
        ordered.append(wanted)

    for wanted in passes:
        add(wanted)
    return ordered


@collector_paused()
def run_passes(
    module: Module,
    passes: Iterable[Pass],
    verify_each: bool = False,
    after_each: Callable[[Pass, Module], None] | None = None,
) -> Module:
    """Runs the passes in order, but for the plug-ins' that the module has been through."""
    verify_each = verify_each or bool(os.environ.get("GRADC_VERIFY_EACH"))
    module = pad_sizes(module)
    has_named_sizes = bool(size_names(module))
    reached = Stage.GRAPH
    for step in passes:
        has_run = step.is_plugin and step.name in module.plugin_passes_run
        if not (has_run or (step.needs_numbers and has_named_sizes)):
            reached = max(reached, step.reaches)
            with stage(step.name):
                main = step.run(module.main)
            if step.is_plugin or (verify_each and main is not module.main):
                _verify_after(step, module.main, main, reached)
            ran = {step.name} if step.is_plugin else set()
            module = replace(module, main=main, plugin_passes_run=module.plugin_passes_run | ran)
        if after_each is not None:
            after_each(step, module)
    return module


def _verify_after(step: Pass, before: Function, after: Function, reached: Stage) -> None:
    try:
        verify(after, reached)
        for side in ("params", "results"):
            if types_of(getattr(after, side)) != types_of(getattr(before, side)):
                raise Error(f"it changed the types of the function's {side}")
    except Error as error:
        culprit = f"pass {step.name}" if step.is_plugin else f"internal error: pass {step.name}"
        error.rephrase(f"{culprit} left invalid IR: {error.message}")
        raise
