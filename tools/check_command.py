"""`gradc check FILE`: compares a graph's derivatives with finite differences."""

from __future__ import annotations

import argparse

from ..compiler.errors import printable
from ..runtime.checking import check_gradients
from .reading import add_reading_flags
from .run_command import add_data_flags, read_module_and_data
from .terminal import DONE, report, write_output


def _order(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_reading_flags(parser)
    add_data_flags(parser)
    parser.add_argument(
        "--wrt",
        action="append",
        metavar="NAME",
        help="a tensor or a pattern (repeatable; default: the inputs and trainable variables)",
    )
    parser.add_argument(
        "--order", type=_order, default=1, help="the highest derivative to check (default: 1)"
    )
    parser.add_argument(
        "--tolerance", type=float, help="relative; by default it follows the graph's dtypes"
    )


def run(flags: argparse.Namespace) -> int:
    module, arrays = read_module_and_data(flags)
    checked = check_gradients(
        module, arrays, wrt=flags.wrt, order=flags.order, seed=flags.seed, tolerance=flags.tolerance
    )
    for finding in checked.findings:
        report(finding.diagnostic)
    write_output(f"{printable(str(checked))}\n", None)
    return DONE
