"""`gradc ops [NAME]`: lists the supported ops, or describes one."""

from __future__ import annotations

import argparse

from ..reports.reference import Entry, all_entries, describe
from .terminal import DONE, write_output


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="an op, such as Conv2D")


def _in_full(entry: Entry) -> list[str]:
    facts = [*entry.choices, f"derivative: {entry.derivative}"]
    if entry.limits:
        facts.append(f"limits: {'; '.join(entry.limits)}")
    return [entry.signature, *(f"  {fact}" for fact in facts)]


def run(flags: argparse.Namespace) -> int:
    if flags.name is None:
        entries = all_entries()
        width = max(len(entry.name) for entry in entries)
        lines = [f"{entry.name:{width}}  {entry.derivative}" for entry in entries]
    else:
        lines = _in_full(describe(flags.name))
    write_output("".join(f"{line}\n" for line in lines), None)
    return DONE
