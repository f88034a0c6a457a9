"""The text language: its parser and its printer."""

from __future__ import annotations

from ...compiler.errors import Error, Location
from ...compiler.limits import LARGEST_PROGRAM, past_limit
from ...compiler.other_formats import OPENING_BYTES, other_format
from ..source.entries import select_entry
from ..source.frontend import Contents, Frontend, ReadOptions
from ..source.graph import Source


def _read(contents: Contents, options: ReadOptions) -> Source:
    from .parser import parse_program

    text, where = contents.text or "", Location(contents.file)
    if len(text) > LARGEST_PROGRAM:
        raise Error(past_limit(f"the program has {len(text):,} characters", LARGEST_PROGRAM), where)
    try:
        source = parse_program(text, contents.file)
    except Error:
        if description := other_format(text[:OPENING_BYTES].encode(errors="replace")):
            raise Error(description, where) from None
        raise
    return source if options.signature is None else select_entry(source, options.signature)


FRONTEND = Frontend(lambda contents: contents.text is not None, _read)
