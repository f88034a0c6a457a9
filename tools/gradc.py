"""The `gradc` command. It hands over to the module of the subcommand."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

from .. import __version__
from .plugins import add_plugin_flag, load_plugins
from .progress import stages_shown
from .terminal import guarded

# Each has a module `<name>_command` with `add_flags(parser)` and `run(flags)`.
_SUBCOMMANDS = {
    "run": "run a graph and print or save its results",
    "check": "compare a graph's derivatives with finite differences",
    "info": "describe a file, and how to compile it",
    "update": "write a copy of a model with new weights",
    "ops": "list the supported ops, or describe one",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    return guarded(lambda: _dispatch(arguments))


def _dispatch(arguments: list[str]) -> int:
    load_plugins(arguments, "gradc")
    if arguments and arguments[0] in _SUBCOMMANDS:
        name = arguments.pop(0)
        parser = argparse.ArgumentParser(
            f"gradc {name}", description=_SUBCOMMANDS[name], allow_abbrev=False
        )
    else:
        name = "compile"
        others = "".join(
            f"  gradc {subcommand:6} {summary}\n" for subcommand, summary in _SUBCOMMANDS.items()
        )
        parser = argparse.ArgumentParser(
            "gradc",
            description="Compile a graph and its gradients to StableHLO.",
            epilog=f"other commands:\n{others}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        parser.add_argument("--version", action="version", version=f"gradc {__version__}")
    command = importlib.import_module(f"{__package__}.{name}_command")
    command.add_flags(parser)
    add_plugin_flag(parser)
    flags = parser.parse_args(arguments)
    with stages_shown(timing=getattr(flags, "timing", False)):
        return int(command.run(flags))
