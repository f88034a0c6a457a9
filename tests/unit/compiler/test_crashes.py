"""An exception that nothing foresaw is a bug in gradc or in a plug-in, and never bad input."""

from pathlib import Path

import pytest

import gradc
from gradc.lowering.registry import LEGALIZATIONS, Legalization

pytestmark = pytest.mark.usefixtures("scratch_registries")
PLUGIN = """\
import gradc

def broken(*arguments):
    return [][0]

gradc.{}
"""


@pytest.fixture(autouse=True)
def _as_users_run_it(monkeypatch):
    monkeypatch.delenv("GRADC_TRACEBACK")


def test_a_crash_in_a_legalization_is_gradc_s(monkeypatch):
    LEGALIZATIONS["Sin"] = Legalization(lambda x: [][0], {})
    program = "input x: f32[7, 11]\ny = Sin(x)\noutput y"
    with pytest.raises(gradc.Error, match=r"2:5: error: internal error in Sin\(f32\[7,11\]\)"):
        gradc.parse(program)
    monkeypatch.setenv("GRADC_TRACEBACK", "1")
    with pytest.raises(IndexError):
        gradc.parse(program)


@pytest.mark.parametrize(
    "registration",
    [
        "register_op('Broken', broken)",
        "register_gradient('Relu', broken)",
        "register_pass('broken', broken)",
        "register_pass('broken', lambda function: gradc.rewrite(function, broken))",
        "register_op('Broken', gradc.custom_gradient(broken))",
        "register_op('Broken', broken())",
    ],
)
def test_a_crash_in_a_plugin_has_its_line(shell, registration):
    Path("plugin.py").write_text(PLUGIN.format(registration))
    op = "Broken" if "Broken" in registration else "Relu"
    outcome = shell("gradc - --wrt x --plugin plugin.py", f"input x: f32[]\ny = {op}(x)\noutput y")
    assert outcome.code == 1
    assert "plugin.py:4:1: error: the plug-in failed: IndexError" in outcome.err
    assert "bug in gradc" not in outcome.err
