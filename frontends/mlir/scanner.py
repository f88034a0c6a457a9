"""Steps through MLIR text, and tells the line and column of any place in it."""

from __future__ import annotations

import bisect
import functools
import re
from collections.abc import Callable
from typing import TypeVar

from ...compiler.errors import Error, Location
from ..source.strings import stored_string

T = TypeVar("T")

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
WORD = r"[A-Za-z_][\w$.]*"
_SPACE = re.compile(r"(?:\s++|//[^\n]*+)*+")
_BRACKETS = re.compile(rf"{STRING}|->|[<>()\[\]{{}}]")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t"}
_LONGEST_LINE_KEPT = 400

_compiled = functools.cache(re.compile)


def unquoted(text: str) -> str:
    """The contents of a string. Any other text stays as it is."""

    def unescaped(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else _ESCAPED.get(code, code)

    if not text.startswith('"'):
        return text
    return stored_string(_ESCAPE.sub(unescaped, text[1:-1].encode(errors="replace")))


class Scanner:
    """`position` is always at the start of a token, or at the end of the text."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._move_to(0)

    def _move_to(self, position: int) -> None:
        space = _SPACE.match(self.text, position)
        self.position = space.end() if space else position

    def location(self, width: int = 1) -> Location:
        line = bisect.bisect_right(self._line_starts, self.position)
        start = self._line_starts[line - 1]
        excerpt = self.text[start : start + _LONGEST_LINE_KEPT].partition("\n")[0]
        return Location(self.file, line, self.position - start + 1, width, excerpt)

    def unexpected(self, wanted: str) -> Error:
        found = self.text[self.position : self.position + 20].split()
        what = repr(found[0]) if found else "the end of the file"
        return Error(f"expected {wanted}, not {what}", self.location())

    def at_end(self) -> bool:
        return self.position == len(self.text)

    def at(self, *symbols: str) -> bool:
        return self.text.startswith(symbols, self.position)

    def accept(self, symbol: str) -> bool:
        found = self.at(symbol)
        if found:
            self._move_to(self.position + len(symbol))
        return found

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.unexpected(repr(symbol))

    def match(self, pattern: str) -> str:
        """Takes the text that matches, which may be none."""
        found = _compiled(pattern).match(self.text, self.position)
        if found is None:
            return ""
        self._move_to(found.end())
        return str(found[0])

    def take(self, pattern: str, wanted: str) -> str:
        if not (text := self.match(pattern)):
            raise self.unexpected(wanted)
        return text

    def bracketed(self) -> str:
        """Takes everything up to the bracket that closes the next one, and gives what is within."""
        start, depth = self.position, 0
        for token in _BRACKETS.finditer(self.text, start):
            depth += (token[0] in "<([{") - (token[0] in ">)]}")
            if depth == 0:
                self._move_to(token.end())
                return self.text[start + 1 : token.start()]
        raise Error("this bracket is never closed", self.location())

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def listed(self, brackets: str, item: Callable[[], T]) -> list[T]:
        self.expect(brackets[0])
        items = [] if self.at(brackets[1]) else self.separated(item)
        self.expect(brackets[1])
        return items
