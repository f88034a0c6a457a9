"""`gradc info --memory`: compiles a graph and prints the memory that XLA plans for it."""

from __future__ import annotations

import argparse

from ..compiler.errors import Error, Location
from ..passes.fix_sizes import size_names
from .reading import read_module, read_source
from .training import refuse_optimizer_flags
from .transforming import add_gradient_flags, add_lowering_flags, transformed

_COMPILING_FLAGS = (
    "input output state strict wrt of remat vmap vmap-size optimizer loss compute-dtype"
)


def add_memory_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--memory", action="store_true", help="compile it, and print XLA's figures for one call"
    )
    add_gradient_flags(parser)
    add_lowering_flags(parser)


def refuse_memory_flags(flags: argparse.Namespace) -> None:
    for name in _COMPILING_FLAGS.split():
        if getattr(flags, name.replace("-", "_")):
            raise Error(f"--{name} says what to compile, so in gradc info it needs --memory")
    refuse_optimizer_flags(flags)


def memory_report(flags: argparse.Namespace) -> str:
    from ..runtime.executable import Executable

    module = transformed(read_module(flags, read_source(flags)), flags)
    if names := size_names(module):
        advice = "give the inputs' types in numbers, with --input"
        raise Error(f"the memory depends on the size {names[0]!r}; {advice}", Location(module.file))
    memory = Executable(
        module, flags.opt_level, fast_math=flags.fast_math, precision=flags.precision
    ).memory()
    rows = {
        "arguments": memory.arguments,
        "outputs": memory.outputs,
        "outputs in donated arguments": memory.aliased,
        "temporaries": memory.temporaries,
        "total": memory.total,
    }
    lines = [
        f"  {name:28} {size:15,} bytes {size / 2**20:10,.1f} MiB" for name, size in rows.items()
    ]
    return "\n".join([f"{module.file}: memory of one call, by XLA", *lines, ""])
