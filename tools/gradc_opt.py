"""The `gradc-opt` command: runs chosen passes, for tests and for looking inside."""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from ..backends.stablehlo.lower import emit, without_unreturned_state
from ..compiler.errors import Diagnostic, Error, GraphWarning
from ..compiler.files import opened, refuse_collisions
from ..compiler.module import Module
from ..frontends import formats
from ..frontends.source.entries import is_typed, select_entry
from ..frontends.source.graph import Source
from ..frontends.text.printer import print_module
from ..lowering import mlir
from ..passes.pipeline import (
    IMPORT_STAGES,
    PASSES,
    PLUGIN_PASSES,
    Pass,
    run_passes,
    with_prerequisites,
)
from .expectations import mismatches
from .plugins import add_plugin_flag, load_plugins
from .progress import add_timing_flag, stages_shown
from .reading import (
    STANDARD_INPUT,
    add_reading_flags,
    files_named,
    read_module,
    read_options,
    read_source,
)
from .terminal import DONE, REFUSED, guarded, output_path, report, write_output
from .transforming import add_gradient_flags, transformed

_SEPARATOR = "// -----"
# The flags of 0.1.0. A later one gives way to a plug-in's pass of the same name.
_TAKEN_FLAGS = """
    b1 b2 checkpoint emit eps eps-root help input learning-rate list-passes momentum nesterov of
    optimizer output plugin print-after-all remat signature split-input-file state strict timing
    training verify-diagnostics wrt
"""


def _summaries() -> dict[str, str]:
    always = {name: f"always runs: {summary}" for name, summary in IMPORT_STAGES.items()}
    return always | {name: step.summary for name, step in (PASSES | PLUGIN_PASSES).items()}


class _ListPasses(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: object) -> None:
        for name, summary in _summaries().items():
            print(f"--{name:22} {summary}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "gradc-opt",
        description="Run the named passes, and those they need.",
        allow_abbrev=False,
        conflict_handler="resolve",
    )
    add_reading_flags(parser)
    add_gradient_flags(parser)
    add_plugin_flag(parser)
    add_timing_flag(parser)
    parser.add_argument("--emit", choices=("graph", "hlo", "stablehlo", "mhlo"), default="graph")
    parser.add_argument("-o", dest="out", metavar="OUT", help="write to a file")
    parser.add_argument("--list-passes", action=_ListPasses, nargs=0, help="list the passes")
    for flag, summary in (
        ("--print-after-all", "print the graph after each pass, to standard error"),
        ("--verify-each", "check types, scopes and legal ops after each pass"),
        ("--split-input-file", f"treat the pieces between '{_SEPARATOR}' lines apart"),
        ("--verify-diagnostics", "compare messages with the file's expected-error comments"),
    ):
        parser.add_argument(flag, action="store_true", help=summary)
    parser.set_defaults(**vars(parser.parse_known_args(["-"])[0]))  # They outlast their flags.
    group = parser.add_argument_group("passes")
    for name, summary in _summaries().items():
        if name in PLUGIN_PASSES and name in _TAKEN_FLAGS.split():
            raise Error(f"a plug-in's pass cannot be named {name}: that flag is taken")
        escaped = summary.replace("%", "%%")
        group.add_argument(
            f"--{name}", dest="passes", action="append_const", const=name, help=escaped
        )
    return parser


def _flags(arguments: Sequence[str]) -> argparse.Namespace:
    load_plugins(arguments, "gradc-opt")
    return _parser().parse_args(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    def command() -> int:
        flags = _flags(sys.argv[1:] if argv is None else argv)
        with stages_shown(flags.timing):
            return _run(flags)

    return guarded(command)


def _run(flags: argparse.Namespace) -> int:
    if not (flags.split_input_file or flags.verify_diagnostics):
        write_output(_convert(read_source(flags, [output_path(flags.out)]), flags), flags.out)
        return DONE
    refuse_collisions([output_path(flags.out)], files_named(flags))
    file = STANDARD_INPUT if flags.file == "-" else flags.file
    with nullcontext(sys.stdin.buffer) if flags.file == "-" else opened(Path(file)) as stream:
        text = formats.decoded(formats.read_stream(stream, file))
    if text is None:
        raise Error("--split-input-file and --verify-diagnostics need a text file")
    outputs, failed = [], False
    for piece in _pieces(text) if flags.split_input_file else [text]:
        output, diagnostics = _convert_piece(piece, file, flags)
        if flags.verify_diagnostics:
            diagnostics = mismatches(piece, file, diagnostics)
        for diagnostic in diagnostics:
            report(diagnostic)
            failed |= diagnostic.severity == "error"
        outputs.append(output)
    if not (failed and flags.out):
        write_output(f"{_SEPARATOR}\n".join(outputs), flags.out)
    return REFUSED if failed else DONE


def _pieces(text: str) -> Iterator[str]:
    """Each piece, after enough blank lines to keep its line numbers."""
    lines_before = 0
    for piece in re.split(rf"(?m)^{_SEPARATOR}[^\S\n]*$", text):
        yield "\n" * lines_before + piece
        lines_before += piece.count("\n")


def _convert_piece(text: str, file: str, flags: argparse.Namespace) -> tuple[str, list[Diagnostic]]:
    output, errors = "", []
    with warnings.catch_warnings(record=True) as caught:
        try:
            output = _convert(formats.read_text(text, file, read_options(flags)), flags)
        except Error as error:
            errors = list(error.diagnostics)
    noted = [
        warning.message.diagnostic
        for warning in caught
        if isinstance(warning.message, GraphWarning)
    ]
    return output, noted + errors


def _convert(source: Source, flags: argparse.Namespace) -> str:
    modules = {
        name: _run_passes(transformed(read_module(flags, entry), flags), flags)
        for name, entry in _functions(source, flags).items()
    }
    if flags.emit == "graph":
        heading = "# Function {}\n" if source.is_library else ""
        return "\n".join(heading.format(name) + print_module(m) for name, m in modules.items())
    texts = {name: emit(without_unreturned_state(m)).as_text() for name, m in modules.items()}
    stablehlo = mlir.combined(texts) if source.is_library else texts["main"]
    return mlir.to_mhlo(stablehlo) if flags.emit == "mhlo" else stablehlo


def _functions(source: Source, flags: argparse.Namespace) -> dict[str, Source]:
    """What to convert, by name. A function that only its callers can type is inlined into them."""
    if not source.is_library:
        return {"main": source}
    if source.entry and (flags.signature or flags.input or flags.output):
        return {source.entry: source}
    nodes = [node for graph in source.functions.values() for node in graph.nodes.values()]
    called = {closure.function for node in nodes for closure in node.closures()}
    return {
        name: select_entry(source, name)
        for name, entry in source.entries.items()
        if name not in called or all(is_typed(entry.graph.nodes[p]) for p in entry.graph.params)
    }


def _run_passes(module: Module, flags: argparse.Namespace) -> Module:
    def show(step: Pass, result: Module) -> None:
        print(f"# After {step.name}\n{print_module(result)}", file=sys.stderr)

    known = PASSES | PLUGIN_PASSES
    passes = with_prerequisites(known[name] for name in flags.passes or () if name in known)
    if flags.emit != "graph" and PASSES["legalize"] not in passes:
        passes = with_prerequisites([*passes, PASSES["legalize"]])
    return run_passes(module, passes, flags.verify_each, show if flags.print_after_all else None)
