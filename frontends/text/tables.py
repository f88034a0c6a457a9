"""The grammar's LALR tables. They are stored, since making them takes longer than most parses.

`scripts/generate_parser_tables.py` writes them. They are JSON: lark's own cache is a pickle.
"""

from __future__ import annotations

import json
import zlib
from pathlib import Path
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

GRAMMAR = Path(__file__).with_name("grammar.lark")
TABLES = Path(__file__).with_name("tables.json")


def grammar_checksum() -> int:
    return zlib.crc32(GRAMMAR.read_text(encoding="utf-8").encode())


def built_parser(postlex: Any) -> lark.Lark:
    grammar = GRAMMAR.read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", postlex=postlex, propagate_positions=True)


def tables_of(parser: lark.Lark) -> dict[str, Any]:
    data, memo = parser.memo_serialize([TerminalDef, Rule])
    data["options"] = {**data["options"], "postlex": None}
    return {"lark": lark.__version__, "grammar": grammar_checksum(), "data": data, "memo": memo}


def current_tables() -> dict[str, Any] | None:
    tables: dict[str, Any] = json.loads(TABLES.read_bytes(), object_hook=_with_integer_keys)
    is_current = (tables["lark"], tables["grammar"]) == (lark.__version__, grammar_checksum())
    return tables if is_current else None


def load_parser(postlex: Any) -> lark.Lark:
    """Loads the parser from the stored tables, or builds it if they are out of date."""
    if (tables := current_tables()) is None:
        return built_parser(postlex)
    tables["data"]["options"]["postlex"] = postlex
    return lark.Lark.load(tables)


def _with_integer_keys(table: dict[str, Any]) -> dict[Any, Any]:
    return {int(key) if key.isdecimal() else key: value for key, value in table.items()}
