"""The flags that say which graph to read, and how to read it."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..compiler.errors import Error
from ..compiler.files import refuse_collisions
from ..compiler.module import Module
from ..compiler.types import parse_type
from ..frontends import formats
from ..frontends.loading import module_from
from ..frontends.source.calls import with_paths
from ..frontends.source.frontend import ReadOptions
from ..frontends.source.graph import Source

STANDARD_INPUT = "<stdin>"


def _typed_name(text: str) -> tuple[str, str]:
    name, equals, type = text.rpartition("=")
    if not equals or not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=TYPE, such as x=f32[8,3]")
    try:
        parse_type(type)
    except Error as error:
        raise argparse.ArgumentTypeError(error.message) from None
    return name, type


def _named_literal(text: str) -> tuple[str, Any]:
    name, _, literal = text.rpartition("=")
    with suppress(ValueError, RecursionError):
        if name:
            return name, json.loads(literal.lower())
    raise argparse.ArgumentTypeError(f"{text!r:.60} is not NAME=LITERAL, such as n=3 or n=[6,2]")


def add_file_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="the graph, a SavedModel's folder, or - for standard input"
    )
    parser.add_argument(
        "--signature", metavar="KEY", help="the signature of a SavedModel, or an MLIR function"
    )
    parser.add_argument(
        "--checkpoint",
        type=Path,
        metavar="PATH",
        help="the variables' values: a prefix, an .index file or a folder (default: beside FILE)",
    )
    parser.add_argument(
        "--training", action="store_true", help="take a Keras model's training=True function"
    )


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add_file_flags(parser)
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        type=_typed_name,
        metavar="NAME=TYPE",
        help="feed a tensor, such as x=f32[8,3] (repeatable; gives the order of the arguments)",
    )
    parser.add_argument(
        "--value",
        action="append",
        default=[],
        type=_named_literal,
        metavar="NAME=LITERAL",
        help="fix an input at a constant, such as natoms=[6,2] (repeatable)",
    )
    parser.add_argument(
        "--max-size",
        type=int,
        metavar="N",
        help="the bound of each size that depends on data and has no bound of its own",
    )
    parser.add_argument(
        "--output", action="append", metavar="NAME", help="a tensor to compute (repeatable)"
    )
    parser.add_argument(
        "--state", action="store_true", help="also return the variables that the graph assigns"
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="refuse an unknown attribute, a custom gradient that is not in the file, and the like",
    )


def read_options(flags: argparse.Namespace) -> ReadOptions:
    return ReadOptions(flags.signature, flags.checkpoint, flags.training)


def read_source(flags: argparse.Namespace, outputs: Sequence[Path] = ()) -> Source:
    """Reads the graph, and refuses outputs that would overwrite it or one another."""
    if flags.file == "-":
        data = formats.read_stream(sys.stdin.buffer, STANDARD_INPUT)
        source = formats.read_bytes(data, STANDARD_INPUT, read_options(flags))
    else:
        source = formats.read_file(Path(flags.file), read_options(flags))
    if outputs:
        refuse_collisions(outputs, [*files_named(flags), Path(source.file), *source.data_files()])
    return source


def files_named(flags: argparse.Namespace) -> list[Path]:
    """The graph's file and the plug-ins."""
    return [Path("/dev/stdin" if flags.file == "-" else flags.file), *map(Path, flags.plugin)]


def read_module(
    flags: argparse.Namespace, source: Source, more_inputs: Mapping[str, Any] | None = None
) -> Module:
    inputs = {**dict(flags.input), **(more_inputs or {})}
    source = with_paths(source, getattr(flags, "wrt", None) or ())
    return module_from(
        source, inputs, flags.output, flags.state, flags.strict, flags.max_size, dict(flags.value)
    )
