"""`gradc info FILE`: says what a file holds, and gives a command that compiles it."""

from __future__ import annotations

import argparse
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from ..compiler.errors import Error, counted, printable
from ..compiler.module import Module
from ..compiler.types import format_declared
from ..frontends.source.entries import select_entry
from ..frontends.source.graph import Edge, Node, Source
from ..reports import survey
from ..reports.attempts import Attempt, best_attempt
from .memory import add_memory_flags, memory_report, refuse_memory_flags
from .reading import add_reading_flags, read_source
from .terminal import DONE, write_output

_MOST_ROWS = 40
_WIDTH = 100

Row = Sequence[str]


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_reading_flags(parser)
    parser.add_argument("--all", action="store_true", help="do not shorten long lists")
    add_memory_flags(parser)


def run(flags: argparse.Namespace) -> int:
    if flags.memory:
        write_output(memory_report(flags), None)
        return DONE
    refuse_memory_flags(flags)
    source = whole = read_source(flags)
    if whole.entries and not whole.entry:
        source = select_entry(whole, next(iter(whole.entries)))
    outputs = survey.likely_outputs(source)
    attempt = best_attempt(source, outputs)
    likely = "" if source.entry or source.is_program or source.output_names else "likely "
    sections: dict[str, Sequence[Row]] = {
        "signatures": list(_signatures(source)),
        f"{likely}inputs": list(_inputs(source)),
        f"{likely}outputs": list(_outputs(source, outputs, attempt)),
        "checkpoint": _checkpoint(source),
        "variables": list(_variables(source)),
        "tensors inside calls": _inner_tensors(source, outputs),
        "ops": _ops(source),
        "unsupported ops": _unsupported(source, outputs),
    }
    lines = [f"{printable(source.file)}: {source.format}"]
    for title, rows in sections.items():
        if rows:
            lines += ["", f"{title}:", *_table(rows, None if flags.all else _MOST_ROWS)]
    command = " ".join(map(_shell_word, _command(flags, whole, source, attempt)))
    lines += ["", "to compile it:", f"  {command}"]
    if isinstance(attempt.outcome, Error):
        first = attempt.outcome.diagnostics[0]
        lines += ["", "as it stands, that fails:", textwrap.indent(str(first), "  ")]
    write_output("\n".join(lines) + "\n", None)
    return DONE


def _shell_word(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + printable(re.sub(r"([\\'])", r"\\\1", word)) + "'"


def _table(rows: Sequence[Row], most: int | None) -> Iterator[str]:
    shown = [list(map(printable, row)) for row in rows[:most]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    for row in shown:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    if len(shown) < len(rows):
        yield f"  and {len(rows) - len(shown)} more, which --all shows"


def _type(node: Node, port: int = 0) -> str:
    return format_declared(*survey.declared_type(node, port))


def _signatures(source: Source) -> Iterator[Row]:
    for name, entry in source.entries.items():
        call = f"({', '.join(entry.inputs)}) -> ({', '.join(entry.outputs)})"
        yield name, call, "shown below" if name == source.entry else ""


def _inputs(source: Source) -> Iterator[Row]:
    synonyms = source.entries[source.entry].synonyms if source.entry else {}
    also = {name: f"also {synonym}" for synonym, name in synonyms.items()}
    for name, edge in survey.likely_inputs(source).items():
        yield name, _type(source.graph.nodes[edge.node], edge.port), also.get(name, "")


def _outputs(source: Source, outputs: Mapping[str, Edge], attempt: Attempt) -> Iterator[Row]:
    types = attempt.outcome.outputs if isinstance(attempt.outcome, Module) else {}
    for name, edge in outputs.items():
        node = source.graph.nodes.get(edge.node)
        yield name, str(types.get(name, "")), f"from {node.op}" if node else ""


def _checkpoint(source: Source) -> list[Row]:
    if source.find_checkpoint is None or not source.variables:
        return []
    try:
        return [[str(source.find_checkpoint() or "none, so the variables are arguments")]]
    except Error as error:
        return [[str(error)]]


def _variables(source: Source) -> Iterator[Row]:
    synonyms = {name: f"also {synonym}" for synonym, name in source.synonyms.items()}
    for node, variable in source.variables.items():
        role = "trainable" if variable.trainable else ""
        yield variable.name, _type(source.graph.nodes[node]), role, synonyms.get(variable.name, "")


def _inner_tensors(source: Source, outputs: Mapping[str, Edge]) -> list[Row]:
    nodes = [] if source.is_program else survey.inner_tensors(source, outputs.values())
    return [(node.name, node.op) for node in nodes]


def _ops(source: Source) -> list[Row]:
    counts = survey.op_counts(source)
    # The wrapping must not part an op from its count.
    listed = ", ".join(f"{op}\0{count}" for op, count in counts.most_common())
    text = f"{counted(counts.total(), 'op')} of {counted(len(counts), 'kind')}: {listed}"
    return [[line.replace("\0", " ")] for line in textwrap.wrap(text, _WIDTH)]


def _unsupported(source: Source, outputs: Mapping[str, Edge]) -> list[Row]:
    missing = survey.unsupported_ops(source, outputs.values())
    rows: list[Row] = [
        (op, "needed by the outputs" if missing[op] else "not needed")
        for op in sorted(missing, key=lambda op: not missing[op])
    ]
    return rows or [["none"]]


def _command(
    flags: argparse.Namespace, whole: Source, source: Source, attempt: Attempt
) -> list[str]:
    words = ["gradc", flags.file]
    for plugin in flags.plugin:
        words += ["--plugin", plugin]
    if flags.signature or source.entry != whole.entry:
        words += ["--signature", source.entry]
    if flags.checkpoint:
        words += ["--checkpoint", str(flags.checkpoint)]
    if flags.training:
        words += ["--training"]
    for name, type in attempt.inputs.items():
        words += ["--input", f"{name}={type}"]
    if tuple(attempt.outputs) != source.output_names:
        for name in attempt.outputs:
            words += ["--output", name]
    return words
