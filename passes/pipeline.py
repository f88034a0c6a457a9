"""The named passes, and the order in which they take a module to primitives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..compiler.errors import Error
from ..compiler.ir import Function
from ..compiler.module import Module
from .cse import eliminate_common_subexpressions
from .differentiate import differentiate
from .fold_constants import fold_constants
from .legalize import legalize
from .simplify import simplify
from .tune import tune_for_cpu

TARGETS = ("cpu", "gpu", "tpu")

# These make a typed module out of a source graph, so they run whenever a file is read.
IMPORT_STAGES = {
    "prune": "keep the nodes that the outputs need",
    "specialize": "find types, shapes and constants, and inline calls",
}


@dataclass(frozen=True)
class Pass:
    name: str
    run: Callable[[Function], Function]
    summary: str
    needs: tuple[str, ...] = ()


PASSES = {
    each.name: each
    for each in (
        Pass("differentiate", differentiate, "expand grad and jvp into the backprop graph"),
        Pass("tune-cpu", tune_for_cpu, "use the forms that are fast on a CPU", ("differentiate",)),
        Pass("legalize", legalize, "replace every op by primitives", ("differentiate",)),
        Pass("fold-constants", fold_constants, "compute what is constant", ("differentiate",)),
        Pass("simplify", simplify, "remove neutral and cancelling primitives", ("legalize",)),
        Pass("cse", eliminate_common_subexpressions, "merge equal ops", ("differentiate",)),
    )
}


@dataclass(frozen=True)
class Options:
    """How to lower. With no target, the result uses the standard op for everything."""

    target: str | None = None
    opt_level: int = 1

    def __post_init__(self) -> None:
        if self.target not in (None, *TARGETS):
            raise Error(f"unknown target {self.target!r}; the targets are {', '.join(TARGETS)}")
        if self.opt_level not in (0, 1):
            raise Error(f"the optimization level is 0 or 1, not {self.opt_level!r}")


def pipeline(options: Options) -> list[str]:
    """The passes that leave nothing but StableHLO's primitives."""
    if options.opt_level == 0:
        return with_prerequisites(["legalize"])
    tuning = ["tune-cpu"] if options.target == "cpu" else []
    return with_prerequisites([*tuning, "legalize", "fold-constants", "simplify", "cse"])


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


def run_passes(module: Module, names: Sequence[str]) -> Module:
    for name in names:
        module = replace(module, main=PASSES[name].run(module.main))
    return module
