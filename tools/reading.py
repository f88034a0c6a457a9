"""The flags that say which graph to read, and how to read it."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..compiler import formats
from ..compiler.errors import Error
from ..compiler.module import Module
from ..compiler.source import Source
from ..compiler.types import parse_type
from ..passes.loading import module_from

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


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the graph, or - for standard input")
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        type=_typed_name,
        metavar="NAME=TYPE",
        help="feed a tensor, such as x=f32[8,3] (repeatable; gives the order of the arguments)",
    )
    parser.add_argument(
        "--output", action="append", metavar="NAME", help="a tensor to compute (repeatable)"
    )
    parser.add_argument(
        "--state", action="store_true", help="also return the variables that the graph assigns"
    )


def read_source(flags: argparse.Namespace) -> Source:
    if flags.file == "-":
        return formats.read_bytes(sys.stdin.buffer.read(), STANDARD_INPUT)
    return formats.read_file(Path(flags.file))


def read_module(
    flags: argparse.Namespace, source: Source, more_inputs: Mapping[str, Any] | None = None
) -> Module:
    return module_from(
        source, {**dict(flags.input), **(more_inputs or {})}, flags.output, flags.state
    )
