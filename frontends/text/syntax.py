"""Text to a syntax tree, with located syntax errors; and how names are quoted."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Container, Iterator
from typing import Any, Protocol

import lark

from ...compiler import dtypes
from ...compiler.errors import Error, Location, note
from ...compiler.limits import DEEPEST_EXPRESSION, past_limit
from .tables import load_parser


class Tree(Protocol):
    """A piece of lark's tree. What its children are follows from the grammar."""

    data: str
    children: list[Any]

    @property
    def meta(self) -> Any: ...


CONSTANTS: dict[str, Any] = {
    "true": True,
    "false": False,
    "True": True,
    "False": False,
    "None": None,
    "inf": math.inf,
    "nan": math.nan,
}
_KEYWORDS = frozenset({"input", "param", "state", "output", "def", "return"})
_RESERVED = _KEYWORDS | CONSTANTS.keys() | dtypes.BY_NAME.keys()
_ESCAPE = re.compile(r"\\(U[0-9a-fA-F]{8}|u[0-9a-fA-F]{4}|.)")
# Comments and quotes match too, so that the brackets in them do not.
_BRACKETS = re.compile(r"""[][()]|(#|//).*|(["'`])(\\.|.)*?\2""")
_TWO_WORDS = re.compile(r"[\w)\]]\s+\w|[^-+*/%<>=&|\w\s.,()[\]]")  # Or other signs of prose.
_VARIABLE = re.compile(r"\b[^\W\d]\w*\b(?![(=])")
_OPERAND_ENDS = frozenset({"NAME", "NUMBER", "STRING", "RPAR", "RSQB"})
_DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a string",
    "_NEWLINE": "the end of the line",
    "$END": "the end of the file",
    **dict.fromkeys(("OR", "AND", "PLUS", "POWER", "TIMES", "COMPARE"), "an operator"),
}
_HABITS = (
    (r"^\s*(input|param|state|output)\s*[=,]", "a keyword goes in backquotes to be a name"),
    (r"^\s*(input|param|state)\s+\w+\s*:\s*\w+\s*$", "a scalar's type is written like f32[]"),
    (r"^\s*def\b[^{]*$", "a function is written `def f(x) { return x }`"),
    (r"^\s*output\b", "`output` lists names, so bind each result to one first"),
    (r"^[^#]*\b(and|or|not)\b", "the logical operators are &, | and ~"),
)


def quote(text: str, mark: str) -> str:
    def escape(letter: str) -> str:
        if letter in (mark, "\\"):
            return f"\\{letter}"
        return letter if letter.isprintable() else f"\\U{ord(letter):08x}"

    return mark + "".join(map(escape, text)) + mark


def unquote(text: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        if len(match[1]) > 1:
            return chr(min(int(match[1][1:], 16), 0x10FFFF))
        return {"n": "\n", "t": "\t"}.get(match[1], match[1])

    return _ESCAPE.sub(unescape, text[1:-1])


def spell_name(name: str) -> str:
    is_plain = name.isidentifier() and name.isascii() and name not in _RESERVED
    return name if is_plain else quote(name, "`")


def read_name(token: str) -> str:
    return unquote(token) if token.startswith("`") else str(token)


class JoinBracketedLines:
    """Drops line breaks inside brackets, so that a call can span lines."""

    always_accept = ("_NEWLINE",)

    def process(self, stream: Iterator[lark.Token]) -> Iterator[lark.Token]:
        opened: list[lark.Token] = []
        for token in _within_nesting_limit(stream):
            if token.type in ("LPAR", "LSQB"):
                opened.append(token)
            elif token.type in ("RPAR", "RSQB") and opened:
                opened.pop()
            if token.type != "_NEWLINE" or not opened:
                yield token
        if opened:
            raise _TokenError(f"this '{opened[-1]}' is never closed", opened[-1])


def _within_nesting_limit(stream: Iterator[lark.Token]) -> Iterator[lark.Token]:
    """Passes the tokens on, and refuses deep nesting before the parser has spent time on it.

    A bracket, a sign and `**` each add a level, until the next comma or other operator. A
    parenthesis right after another adds none: `((a + b) + c) + d` is evaluated with a loop.
    """
    floors, depth, previous = [0], 0, ""
    for token in stream:
        kind = token.type
        is_sign = kind in ("PLUS", "MINUS", "NOT") and previous not in _OPERAND_ENDS
        if kind in ("LPAR", "LSQB"):
            depth += 0 if kind == previous == "LPAR" else 1
            floors.append(depth)
        elif kind in ("RPAR", "RSQB") and len(floors) > 1:
            floors.pop()
        elif is_sign or kind == "POWER":
            depth += 1
        elif kind not in _OPERAND_ENDS:
            depth = floors[-1]
        if depth > DEEPEST_EXPRESSION:
            cause = "an expression is nested too deeply"
            raise _TokenError(past_limit(cause, DEEPEST_EXPRESSION), token)
        previous = previous if kind == "_NEWLINE" and len(floors) > 1 else kind
        yield token


class _TokenError(Exception):
    def __init__(self, message: str, token: lark.Token) -> None:
        self.message = message
        self.token = token


@functools.cache
def _parser() -> lark.Lark:
    return load_parser(JoinBracketedLines())


class Document:
    """A text, which parses itself and knows the place of each piece of its tree."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self._lines = text.split("\n")

    def locate(self, piece: Tree | lark.Token) -> Location:
        span: Any = piece if isinstance(piece, lark.Token) else piece.meta
        return self._at(span.line, span.column, span.end_pos - span.start_pos)

    def _at(self, line: int, column: int, width: int = 1) -> Location:
        line = min(line, len(self._lines))
        return Location(self.file, line, column, width, self._lines[line - 1])

    def parse(self) -> Tree:
        try:
            return _parser().parse(self.text + "\n")
        except _TokenError as error:
            raise Error(error.message, self.locate(error.token)) from None
        except lark.UnexpectedCharacters as error:
            is_quote = error.char in "\"'`"
            cause = "this quote is never closed" if is_quote else f"unexpected {error.char!r}"
            raise Error(cause, self._at(error.line, error.column)) from None
        except lark.UnexpectedToken as error:
            found = error.token
            what = _DESCRIPTIONS[found.type] if found.type[0] in "_$" else f"'{found}'"
            expected = _describe(error.accepts or error.expected)
            width = 1 if found.type[0] in "_$" else len(found)
            location = self._at(error.line, error.column, width)
            message = f"expected {expected}, but found {what}"
            bracket = self._open_bracket(error.line)
            if bracket is None:
                raise Error(message + _advice(location.text), location) from None
            raise Error(message, location, [note("this bracket is still open", bracket)]) from None

    def refuse_floor_divisions(self, names: Container[str]) -> None:
        """Refuses a `//` comment that reads as a division, so that `x // 2` never means `x`."""
        for number, line in enumerate(self._lines, 1):
            for match in _BRACKETS.finditer(line) if "//" in line else ():
                code, comment = line[: match.start()], match[0][2:].partition("#")[0].strip()
                if match[1] != "//" or not re.search(r"[=(]|\breturn\b", code):
                    continue
                reads_as_operand = re.search(r"\w", comment) and not _TWO_WORDS.search(comment)
                if reads_as_operand and all(match in names for match in _VARIABLE.findall(comment)):
                    advice = "write FloorDiv(x, y) to divide, or start the comment with #"
                    where = self._at(number, match.start() + 1, 2)
                    raise Error(
                        f"// starts a comment, but this reads as a division; {advice}", where
                    )

    def _open_bracket(self, line: int) -> Location | None:
        """The innermost bracket that the lines before this one leave open."""
        opened = []
        for number, text in enumerate(self._lines[: line - 1], 1):
            for match in _BRACKETS.finditer(text):
                if match[0] in "([":
                    opened.append(self._at(number, match.start() + 1))
                elif match[0] in ")]" and opened:
                    opened.pop()
        return opened[-1] if opened else None


def _advice(line: str) -> str:
    """What to write instead, for a line that would be right in another language."""
    return next((f"; {advice}" for pattern, advice in _HABITS if re.search(pattern, line)), "")


def _describe(terminals: set[str]) -> str:
    if "NUMBER" in terminals and "LPAR" in terminals:
        return "an expression"
    if "DEF" in terminals:
        return "a statement"
    if "PLUS" in terminals:
        terminals = terminals - {"MINUS", "LPAR", "LSQB"}
    words = {
        _DESCRIPTIONS.get(name) or f"'{_parser().get_terminal(name).pattern.value}'"
        for name in terminals
    }
    *others, last = sorted(words)
    return f"{', '.join(others)} or {last}" if others else last
