"""Writes frontends/text/tables.json. Run it after a change to the grammar, or a release of lark.

python scripts/generate_parser_tables.py
"""

from __future__ import annotations

import json

from gradc.compiler.files import write_together
from gradc.frontends.text.syntax import JoinBracketedLines
from gradc.frontends.text.tables import TABLES, built_parser, current_tables, tables_of

# lark numbers its states anew on each run, so tables that are current are left alone.
if __name__ == "__main__" and current_tables() is None:
    tables = tables_of(built_parser(JoinBracketedLines()))
    write_together({TABLES: json.dumps(tables, separators=(",", ":")).encode() + b"\n"})
