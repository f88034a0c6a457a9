"""Fixtures that several test files use."""

import io
import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from gradc.autodiff.derivatives import FORWARD_RULES, RULES
from gradc.compiler import plugin_names, signatures
from gradc.lowering import expansions, traits
from gradc.lowering.registry import LEGALIZATIONS
from gradc.passes.pipeline import PLUGIN_PASSES
from gradc.tools import gradc, gradc_opt

os.environ["GRADC_CACHE_MB"] = "0"  # No test may touch the user's cache of executables.

MODEL = "input x: f32[2]\nparam w: f32[2]\ny = Sum(Relu(x * w) * 1, [0])\nz = x + w\noutput y, z\n"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds model.txt and in.npz."""
    monkeypatch.chdir(tmp_path)
    Path("model.txt").write_text(MODEL)
    np.savez("in.npz", x=np.float32([0, 2]), w=np.float32([3, 4]))

    def run(line, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        command, *arguments = shlex.split(line)
        try:
            code = {"gradc": gradc, "gradc-opt": gradc_opt}[command].main(arguments)
        except SystemExit as exit:
            code = exit.code
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def miswrite(monkeypatch):
    """Gives an op of one operand another rule."""

    def change(name, rule):
        def reverse(op, dys, wanted):
            return [rule(op.operands[0], dys[0])]

        monkeypatch.setitem(RULES, name, replace(RULES[name], reverse=reverse))

    return change


@pytest.fixture
def scratch_registries():
    """Forgets what a test registers."""
    known_traits = [trait for trait in vars(traits).values() if isinstance(trait, set)]
    tables = [LEGALIZATIONS, RULES, FORWARD_RULES, PLUGIN_PASSES]
    tables += [plugin_names.IR_NAMES, signatures._DECLARED]
    sets = [*known_traits, plugin_names.PLUGIN_OPS]
    saved = [(table, dict(table)) for table in tables] + [(names, set(names)) for names in sets]
    yield
    for table, before in saved:
        table.clear()
        table.update(before)
    expansions.forget_all()
