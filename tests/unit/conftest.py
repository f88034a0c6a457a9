"""Fixtures that several test files use."""

from dataclasses import replace

import pytest

from gradc.passes.derivatives import DERIVATIVES, load_rules


@pytest.fixture
def miswrite(monkeypatch):
    """Gives an op of one operand another rule."""
    load_rules()

    def change(name, rule):
        def reverse(op, dys, wanted):
            return [rule(op.operands[0], dys[0])]

        monkeypatch.setitem(DERIVATIVES, name, replace(DERIVATIVES[name], reverse=reverse))

    return change
