"""The named passes, and the order in which they take a module to primitives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..compiler.errors import Error
from ..compiler.ir import Function
from ..compiler.module import Module
from ..compiler.stages import collector_paused, stage
from ..lowering.precision import PRECISIONS
from .arrange_products import arrange_products
from .cse import eliminate_common_subexpressions
from .differentiate import differentiate
from .fast_math import fast_math
from .fix_sizes import size_names
from .fold_constants import fold_constants
from .fold_multipliers import fold_multipliers
from .legalize import legalize
from .loops.batch_loops import batch_loops
from .loops.hoist_invariants import hoist_invariants
from .loops.lower_loops import checkpoint_loops, lower_loops
from .loops.prune_loops import prune_loops
from .loops.slice_loops import slice_loops
from .loops.update_in_place import update_in_place
from .mark_stops import mark_stops
from .simplify import simplify
from .space_to_depth import space_to_depth
from .tune import tune_for_cpu

TARGETS = ("cpu", "gpu", "tpu")

# These make a typed module out of a source graph, so they run whenever a file is read.
IMPORT_STAGES = {
    "prune": "keep the nodes that the outputs need",
    "functionalize": "turn Switch, Merge and frames into branches and loops",
    "specialize": "find types, shapes and constants, and inline calls",
    "thread-state": "turn variables, lists, stacks and random state into plain values",
}


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Function], Function]
    summary: str
    needs: tuple[str, ...] = ()


_FINAL = ("checkpoint-loops",)  # After it, no derivative is left to take.
# These choose by the sizes of tensors, so they leave a module with named sizes as it is.
_NEED_NUMBERS = frozenset(
    {
        "fold-multipliers",
        "space-to-depth",
        "tune-cpu",
        "hoist-invariants",
        "batch-loops",
        "update-in-place",
    }
)

PASSES = {
    each.name: each
    for each in (
        Pass("slice-loops", slice_loops, "scan over what a loop reads or writes at its counter"),
        Pass(
            "differentiate",
            differentiate,
            "expand grad and jvp into the backprop graph",
            ("slice-loops",),
        ),
        Pass("prune-loops", prune_loops, "drop what loops and branches compute in vain"),
        Pass("checkpoint-loops", checkpoint_loops, "turn loop_vjp into loops", ("differentiate",)),
        Pass("fold-multipliers", fold_multipliers, "scale a filter, not its result", _FINAL),
        Pass("space-to-depth", space_to_depth, "regroup a strided first convolution", _FINAL),
        Pass("tune-cpu", tune_for_cpu, "use the forms that are fast on a CPU", _FINAL),
        Pass("hoist-invariants", hoist_invariants, "move steady work out of loops", _FINAL),
        Pass("batch-loops", batch_loops, "make one product for all trips of a scan", _FINAL),
        Pass("lower-loops", lower_loops, "turn scan into while", _FINAL),
        Pass("mark-stops", mark_stops, "keep StopGradient for whoever reads the output", _FINAL),
        Pass("legalize", legalize, "replace every op by primitives", ("lower-loops",)),
        Pass("fold-constants", fold_constants, "compute what is constant", ("differentiate",)),
        Pass("simplify", simplify, "remove neutral and cancelling primitives", ("legalize",)),
        Pass("fast-math", fast_math, "simplify as if there were no NaN or -0", ("legalize",)),
        Pass("update-in-place", update_in_place, "add rows to a buffer in place", ("legalize",)),
        Pass("arrange-products", arrange_products, "lay out products for a CPU", ("legalize",)),
        Pass("cse", eliminate_common_subexpressions, "merge equal ops", ("differentiate",)),
    )
}
ADDED_PASSES: dict[str, str | None] = {}  # Each with the pass that it follows, if it is not first.


@dataclass(frozen=True)
class Options:
    """How to lower. With no target, the result uses the standard op for everything."""

    target: str | None = None
    opt_level: int = 1
    fast_math: bool = False
    precision: str = "f32"

    def __post_init__(self) -> None:
        if self.target not in (None, *TARGETS):
            raise Error(f"unknown target {self.target!r}; the targets are {', '.join(TARGETS)}")
        if self.precision not in PRECISIONS:
            raise Error(f"the precision is one of {', '.join(PRECISIONS)}, not {self.precision!r}")
        if self.opt_level not in (0, 1):
            raise Error(f"the optimization level is 0 or 1, not {self.opt_level!r}")


def pipeline(options: Options) -> list[str]:
    """The passes that leave nothing but StableHLO's primitives."""
    inexact = ["fast-math"] if options.fast_math else []
    # Code for no target in particular may be read back and differentiated.
    legalizing = ["legalize"] if options.target else ["mark-stops", "legalize"]
    if options.opt_level == 0:
        return with_added(with_prerequisites([*legalizing, *inexact]))
    tuning = {"cpu": ["tune-cpu"], "tpu": ["space-to-depth"]}.get(options.target or "", [])
    on_ops = ["prune-loops", "fold-multipliers", *tuning, "hoist-invariants", "batch-loops"]
    on_primitives = ["fold-constants", "simplify", "update-in-place", "cse", *inexact]
    if options.target == "cpu":
        on_primitives.append("arrange-products")
    return with_added(with_prerequisites(["differentiate", *on_ops, *legalizing, *on_primitives]))


def with_added(names: Sequence[str]) -> list[str]:
    """The passes, and among them those from `register_pass`."""

    def following(name: str | None) -> list[str]:
        return [each for each, predecessor in ADDED_PASSES.items() if predecessor == name]

    return [*following(None), *(each for name in names for each in (name, *following(name)))]


def with_prerequisites(names: Sequence[str]) -> list[str]:
    """The passes, each after those that it needs."""
    ordered: list[str] = []

    def add(name: str) -> None:
        for needed in PASSES[name].needs:
            if needed not in ordered:
                add(needed)
        ordered.append(name)

    for name in names:
        add(name)
    return ordered


@collector_paused()
def run_passes(module: Module, names: Sequence[str]) -> Module:
    skipped = _NEED_NUMBERS if size_names(module) else ()
    for name in (each for each in names if each not in skipped):
        with stage(name):
            module = replace(module, main=PASSES[name].run(module.main))
    return module
