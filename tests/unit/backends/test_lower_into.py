"""`lower_into`: StableHLO in the middle of a caller's MLIR."""

import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from jaxlib.mlir import ir
from numpy.testing import assert_allclose

import gradc
from gradc.compiler.mlir_context import new_context
from gradc.runtime import xla

HOST = """
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %axis = stablehlo.constant dense<0> : tensor<i32>
  return %x : tensor<3xf32>
}
"""
X = np.array([0.5, 1.0, 2.0], np.float32)


def spliced(build, host=HOST):
    """The host, returning what `build(x, axis)` gives."""
    module = ir.Module.parse(host, new_context())
    block = module.body.operations[0].regions[0].blocks[0]
    axis, terminator = block.operations
    with module.context, ir.InsertionPoint(terminator), ir.Location.name("caller"):
        terminator.operands[0] = build(block.arguments[0], axis.result)
    assert module.operation.verify()
    return module


def result_of(module):
    executable = xla.compile_stablehlo(str(module), xla.default_device(), quick=True)
    return executable.execute([jax.device_put(X)])[0]


def test_ops_take_constants_literals_and_lists():
    def build(x, axis):
        (total,) = gradc.lower_into("Sum", [x, axis], keep_dims=True)
        (last,) = gradc.lower_into("Max", [x, [0]], keep_dims=True)
        (same,) = gradc.lower_into("Identity", [last])
        return gradc.lower_into("ConcatV2", [[total, same, [7.0]], 0])[0]

    module = spliced(build)
    assert_allclose(result_of(module), [3.5, 2, 7])
    reduce = next(op for op in module.body.operations[0].regions[0].blocks[0] if op.regions)
    assert str(reduce.regions[0].blocks[0].operations[0].location) == 'loc("caller")'


def test_a_module_goes_in_twice_with_its_variables():
    layer = gradc.parse("input x: f32[3]\nparam w: f32[3] = 2\ny = x * w + 1\noutput y")
    module = spliced(lambda x, _: gradc.lower_into(layer, gradc.lower_into(layer, [x]), w=x)[0])
    assert len(module.body.operations) == 1
    assert_allclose(result_of(module), (2 * X + 1) * X + 1)


def test_a_target_chooses_its_forms_unless_an_input_has_that_name():
    def erfc(**settings):
        return spliced(lambda x, _: gradc.lower_into("Erfc", [x], **settings)[0])

    assert str(erfc(target="cpu")) != str(erfc())
    assert_allclose(result_of(erfc(target="cpu")), result_of(erfc()), 1e-5)
    with pytest.raises(gradc.Error, match="unknown target 'fpga'"):
        erfc(target="fpga")
    error = gradc.parse("input x: f32[3]\ninput target: f32[3]\ny = 2 * x - target\noutput y")
    assert_allclose(result_of(spliced(lambda x, _: gradc.lower_into(error, [x], target=x)[0])), X)


def test_mistakes_are_explained():
    with pytest.raises(gradc.Error, match="InsertionPoint"):
        gradc.lower_into("Exp", [1.0])
    with pytest.raises(gradc.Error, match="the operands in a list"):
        spliced(lambda x, _: gradc.lower_into("Exp", x))
    with pytest.raises(gradc.Error, match="did you mean 'Exp'"):
        spliced(lambda x, _: gradc.lower_into("Expp", [x]))
    with pytest.raises(gradc.Error, match=r"fixed sizes, not tensor<\?xf32>"):
        spliced(lambda x, _: gradc.lower_into("Exp", [x]), HOST.replace("<3x", "<?x"))


def test_jax_is_not_imported():
    example = Path(__file__).parents[3] / "examples" / "lower_into.py"
    script = f"import runpy, sys; runpy.run_path({str(example)!r}); assert 'jax' not in sys.modules"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"stablehlo.rsqrt" in printed.stdout
