"""The stored tables of the text language's parser."""

import json
from pathlib import Path

from gradc.frontends.text import tables
from gradc.frontends.text.syntax import JoinBracketedLines

EXAMPLE = (Path(__file__).parents[3] / "examples" / "classifier.txt").read_text()


def test_the_tables_are_of_this_grammar():
    stored = json.loads(tables.TABLES.read_text())
    assert stored["grammar"] == tables.grammar_checksum(), "run scripts/generate_parser_tables.py"
    loaded, built = (
        make(JoinBracketedLines()) for make in (tables.load_parser, tables.built_parser)
    )
    assert loaded.parse(EXAMPLE) == built.parse(EXAMPLE)


def test_another_release_of_lark_makes_its_own(monkeypatch):
    monkeypatch.setattr("lark.__version__", "0.0")
    monkeypatch.setattr(tables, "built_parser", lambda postlex: "built")
    assert tables.load_parser(None) == "built"
