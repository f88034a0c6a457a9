"""Locations, diagnostics, and the exceptions and warnings that carry them."""

from __future__ import annotations

import difflib
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple


class Location(NamedTuple):
    """Where an op came from: a span of a text file, or a node of a graph."""

    file: str = ""
    line: int = 0
    column: int = 0
    width: int = 1
    text: str = ""
    node: str = ""
    function: str = ""
    gradient_of: str = ""  # For a backward op, the forward op that stands at this place.

    def __str__(self) -> str:
        parts = [f"{self.file}:{self.line}:{self.column}" if self.line else self.file]
        if self.node:
            holder = f" in function {self.function!r}" if self.function else ""
            parts.append(f"node {self.node!r}{holder}")
        return ": ".join(part for part in parts if part)


NOWHERE = Location()
_LONGEST_EXCERPT = 200
_WORD = re.compile(r"[A-Z][a-z]*")  # Of a name in camel case.


@dataclass(frozen=True)
class Diagnostic:
    """One message about one place."""

    message: str
    location: Location = NOWHERE
    severity: str = "error"

    def __str__(self) -> str:
        place = str(self.location)
        heading = f"{self.severity}: {self.message}"
        # A message's own further lines are indented. Any other line break came with a name.
        lines = re.split(r"\n(?= )", f"{place}: {heading}" if place else heading)
        lines = list(map(printable, lines))
        text = self.location.text
        if text and self.severity != "note" and len(text) <= _LONGEST_EXCERPT:
            start = self.location.column - 1
            width = min(self.location.width, len(text) - start)
            shown = "".join(letter if letter.isprintable() else " " for letter in text)
            lines += [f"    {shown}", f"    {' ' * start}^{'~' * (width - 1)}"]
        return "\n".join(lines)


class Error(Exception):
    """gradc refuses its input. `diagnostics` holds every message with its location."""

    # An op's own message starts with a verb. Its subject is added by the code that built the op.
    has_subject = False
    sizes: Sequence[int] = ()  # Those that did not match, if that is the cause.
    needs_bounded_sizes = False  # Whether it would not arise if sizes could depend on data.

    def __init__(
        self, message: str, location: Location = NOWHERE, more: Sequence[Diagnostic] = ()
    ) -> None:
        super().__init__(message)
        self.diagnostics = (Diagnostic(message, location), *more)

    @property
    def message(self) -> str:
        return self.diagnostics[0].message

    @property
    def location(self) -> Location:
        return self.diagnostics[0].location

    def rephrase(self, message: str) -> None:
        self.diagnostics = (replace(self.diagnostics[0], message=message), *self.diagnostics[1:])

    def add_subject(self, subject: str) -> None:
        self.rephrase(f"{subject}{': ' if self.has_subject else ' '}{self.message}")
        self.has_subject = True

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class SizeMismatchError(Error):
    """Sizes that have to be equal are not, or are not known to be."""

    def __init__(self, message: str, *sizes: int) -> None:
        super().__init__(message)
        self.sizes = sizes


class DTypeMismatchError(Error):
    """Values that have to share a dtype do not."""

    def __init__(self, message: str, *dtypes: object) -> None:
        super().__init__(message)
        self.dtypes = dtypes


class UnsupportedError(Error):
    """The input is valid, but uses an op or a derivative that gradc does not have."""


class GraphWarning(UserWarning):
    """gradc went on, but made a choice or saw something that the user should know about."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def warn(message: str, location: Location = NOWHERE, severity: str = "warning") -> None:
    warnings.warn(GraphWarning(Diagnostic(message, location, severity)), stacklevel=2)


def note(message: str, location: Location = NOWHERE) -> Diagnostic:
    return Diagnostic(message, location, "note")


def located(error: Error, location: Location, notes: Sequence[Diagnostic] = ()) -> Error:
    """The same error, at `location` unless it already has a place."""
    first, *rest = error.diagnostics
    if first.location == NOWHERE:
        first = replace(first, location=location)
    kind = UnsupportedError if isinstance(error, UnsupportedError) else Error
    placed = kind(first.message, first.location, [*rest, *notes])
    placed.has_subject, placed.sizes = error.has_subject, error.sizes
    placed.needs_bounded_sizes = error.needs_bounded_sizes
    return placed


def combined(errors: Sequence[Error]) -> Error:
    """One error that reports all of `errors`."""
    first, *rest = (diagnostic for error in errors for diagnostic in error.diagnostics)
    all_unsupported = all(isinstance(error, UnsupportedError) for error in errors)
    kind = UnsupportedError if all_unsupported else Error
    together = kind(first.message, first.location, rest)
    together.needs_bounded_sizes = any(error.needs_bounded_sizes for error in errors)
    return together


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """A clause that proposes the closest candidate, or nothing if none is close."""
    by_lowercase = {candidate.lower(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(name.lower(), by_lowercase, n=10, cutoff=0.65)
    close = [by_lowercase[match] for match in matches]
    # A word left out, as in RandomNormal, is likelier than a word mistaken for another.
    first_word, *other_words = _WORD.findall(name) or [""]
    fuller = [
        candidate
        for candidate in close
        if other_words and candidate.startswith(first_word)
        if {*other_words} <= {*_WORD.findall(candidate)}
    ]
    return f"; did you mean {(fuller or close)[0]!r}?" if close else ""


def printable(text: str) -> str:
    """The text with its line breaks and control codes escaped, so a terminal only shows them."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
