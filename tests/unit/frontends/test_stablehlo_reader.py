"""Names, constants and faults in the StableHLO that gradc reads."""

from pathlib import Path

import numpy as np
import pytest
from harness import assert_close

import gradc
from gradc.compiler import dtypes
from gradc.compiler.module import Module
from gradc.frontends.stablehlo.reader import read_stablehlo
from gradc.lowering.builder import Builder

NAMED = gradc.lower(gradc.parse("input x: f32[2]\ninput w: f32[2]\ny = x * w\noutput y")).as_text()
COMPOSITE = """
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.composite "my.cube" %x {decomposition = @cube} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @cube(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.multiply %x, %x : tensor<f32>
  %1 = stablehlo.multiply %0, %x : tensor<f32>
  return %1 : tensor<f32>
}
"""
FIRST_OP = "stablehlo.multiply %x, %x : tensor<f32>"


def test_gradcs_names_are_kept_and_places_work_too():
    module = gradc.parse(NAMED, inputs={"arg1": "f32[2]"}, outputs=["result0"])
    assert (list(module.inputs), list(module.outputs)) == (["w", "x"], ["y"])
    gradient = gradc.grad(module, "arg0", of="result0")
    assert list(gradient.outputs) == ["y", "grad_x"]
    assert_close(gradc.compile(gradient)(arg0=[1, 2], w=[3, 4])[1], np.float32([3, 4]))


def test_named_sizes_are_kept():
    program = "input x: f32[rows, 2]\ninput w: f32[n]\ny = Mean(x, [0]) * Sum(w[1:], [0])\noutput y"
    module = gradc.parse(gradc.lower(gradc.parse(program)).as_text())
    assert [*map(str, module.inputs.values())] == ["f32[rows,2]", "f32[n]"]
    _, dx = gradc.compile(gradc.grad(module, "x"))(np.ones((4, 2), np.float32), [1.0, 2.0, 6.0])
    assert_close(dx, np.full((4, 2), 2, np.float32))


def test_a_stopped_gradient_stays_stopped(tmp_path):
    module = gradc.parse("input x: f32[]\ny = x * StopGradient(x)\noutput y")
    (tmp_path / "f").write_bytes(gradc.lower(module).as_bytecode())
    assert float(gradc.compile(gradc.grad(gradc.load(tmp_path / "f"), "x"))(3.0)[1]) == 3


def test_a_composite_is_differentiated_as_its_decomposition():
    assert float(gradc.compile(gradc.grad(gradc.parse(COMPOSITE), "arg0"))(2.0)[1]) == 12


@pytest.mark.parametrize("dtype", dtypes.BY_NAME.values(), ids=dtypes.name_of)
def test_constants_keep_their_bits(dtype):
    arrays = [(np.arange(size) / 3).astype(dtype) for size in (0, 1, 5, 200)]
    arrays.append(np.full((2, 3), 1 / 3).astype(dtype))
    with Builder() as builder:
        main = builder.finish([builder.constant(array) for array in arrays])
    text = gradc.lower(Module(main, (), tuple("abcde")), opt_level=0).as_text()
    nodes = read_stablehlo(text, "f.mlir", None).graph.nodes.values()
    for node, array in zip(nodes, arrays, strict=True):
        np.testing.assert_array_equal(node.attrs["value"].array, array, strict=True)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("stablehlo.multiply %x, %z : tensor<f32>", "7:31: error: use of undeclared SSA value"),
        ("stablehlo.and %x, %x : tensor<f32>", "7:8: error: 'stablehlo.and' op operand #0 must"),
        (
            '"stablehlo.collective_broadcast"(%x) {replica_groups = dense<0> : tensor<1x1xi64>}'
            " : (tensor<f32>) -> tensor<f32>",
            "7:8: error: unsupported op stablehlo.collective_broadcast",
        ),
        (
            "stablehlo.custom_call @mystery(%x) : (tensor<f32>) -> tensor<f32>",
            "7:8: error: cannot differentiate the custom call @mystery",
        ),
        (
            "stablehlo.convert %x : (tensor<f32>) -> tensor<f8E5M2>\n"
            "%2 = stablehlo.convert %0 : (tensor<f8E5M2>) -> tensor<f32>",
            "f8E5M2 is not supported",
        ),
    ],
)
def test_faults_have_a_place(shell, op, message):
    text = COMPOSITE.replace(FIRST_OP, op)
    Path("f.mlir").write_text(text.replace("%0, %x", "%2, %x") if "%2" in op else text)
    code, _, err = shell("gradc f.mlir --wrt arg0")
    assert code == 1 and message in err


def test_a_custom_call_that_xla_lacks_is_named_when_it_is_compiled():
    unknown = "stablehlo.custom_call @mystery(%x) : (tensor<f32>) -> tensor<f32>"
    with pytest.raises(gradc.Error, match="mystery"):
        gradc.compile(gradc.parse(COMPOSITE.replace(FIRST_OP, unknown)))(1.0)


def test_damaged_and_newer_artifacts(shell):
    artifact = gradc.lower(gradc.parse(NAMED)).as_bytecode("1.0.0")
    Path("short").write_bytes(artifact[:-20])
    Path("newer").write_bytes(artifact[:-20].replace(b"v1.0.0", b"v9.0.0"))
    assert shell("gradc short").err.startswith("short: error: the MLIR artifact is damaged")
    assert "is StableHLO 9.0.0, and the installed jaxlib reads up to" in shell("gradc newer").err


def test_info_finds_nothing_unsupported(shell):
    Path("f.mlir").write_text(COMPOSITE)
    code, out, _ = shell("gradc info f.mlir")
    assert code == 0 and "stablehlo.multiply 2" in out and "unsupported ops:\n  none" in out
