"""Checks diagnostics against comments such as `expected-error@+1 {{text}}`, as MLIR's tools do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..compiler.errors import Diagnostic, Location

_EXPECTATION = re.compile(
    r"expected-(error|warning|note)\s*(?:@([-+]\d+|above|below))?\s*\{\{(.*)\}\}"
)
_OFFSETS = {"above": "-1", "below": "+1", None: "0"}


def _expected(text: str, file: str) -> Iterator[Diagnostic]:
    for number, line in enumerate(text.split("\n"), 1):
        if match := _EXPECTATION.search(line):
            offset = int(_OFFSETS.get(match[2], match[2]))
            yield Diagnostic(match[3], Location(file, number + offset, 1), match[1])


def _meets(actual: Diagnostic, expected: Diagnostic) -> bool:
    is_there = actual.location.line in (0, expected.location.line)  # A node has no line.
    return is_there and actual.severity == expected.severity and expected.message in actual.message


def mismatches(text: str, file: str, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """An error for each expectation not met, and for each error or warning not expected."""
    unexplained = list(diagnostics)
    problems = []
    for expected in _expected(text, file):
        actual = next(
            (diagnostic for diagnostic in unexplained if _meets(diagnostic, expected)), None
        )
        if actual is None:
            message = f'expected {expected.severity} "{expected.message}" was not produced'
            problems.append(Diagnostic(message, expected.location))
        else:
            unexplained.remove(actual)
    for diagnostic in unexplained:
        if diagnostic.severity != "note":
            problems.append(
                Diagnostic(
                    f"unexpected {diagnostic.severity}: {diagnostic.message}", diagnostic.location
                )
            )
    return problems
