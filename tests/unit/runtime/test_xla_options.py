"""XLA takes every option that gradc sets. Under a release that does not, gradc says so."""

import numpy as np
import pytest

import gradc
from gradc.runtime import xla


@pytest.mark.parametrize(
    ("name", "value"), [("xla_cpu_no_such_option", True), ("xla_cpu_scheduler_type", "RETIRED")]
)
def test_an_option_that_xla_rejects_is_left_out(monkeypatch, name, value):
    monkeypatch.setitem(xla._CPU_OPTIONS, name, value)
    with pytest.warns(gradc.GraphWarning, match=f"rejects {name}={value}"):
        double = gradc.compile(gradc.parse("input x: f32[]\ny = x + x\noutput y"), cache=False)
    assert double(np.float32(2))[0] == 4


@pytest.mark.parametrize("option", [*xla._CPU_OPTIONS.items(), *xla._QUICK_OPTIONS.items()])
def test_xla_takes_the_option(option):
    assert xla._is_accepted(*option)
