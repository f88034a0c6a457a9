"""gradc compiles under a release of XLA that lacks one of the options that it sets."""

import numpy as np
import pytest

import gradc
from gradc.runtime import xla


@pytest.mark.parametrize(
    ("name", "value"), [("xla_cpu_no_such_option", True), ("xla_cpu_scheduler_type", "RETIRED")]
)
def test_an_option_that_xla_rejects_is_left_out(monkeypatch, name, value):
    monkeypatch.setitem(xla._CPU_OPTIONS, name, value)
    double = gradc.compile(gradc.parse("input x: f32[]\ny = x + x\noutput y"), cache=False)
    assert double(np.float32(2))[0] == 4
