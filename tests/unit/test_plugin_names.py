"""A plug-in keeps its names when a release gives them to ops and passes of gradc's own."""

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc import ops
from gradc.compiler.signatures import Declaration
from gradc.extending import reserved_names
from gradc.frontends.importer import supported_ops
from gradc.frontends.text.printer import print_module
from gradc.lowering import ops as built_in_ops
from gradc.lowering.registry import legalizes
from gradc.lowering.traits import EXPANDS
from gradc.passes.pipeline import IMPORT_STAGES, PASSES

pytestmark = pytest.mark.usefixtures("scratch_registries")
X = np.float32([1, -2])
GRAPH_DEF = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Scale" input: "x" attr { key: "by" value { f: 5 } } }
"""
MLIR = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.Scale"(%x) {by = 5.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
"""


@pytest.fixture
def both_scales(scratch_registries):
    """A newer release's Scale, which doubles; its op that uses that; and a plug-in's Scale."""
    built_in = {"signature": Declaration(["y"], "f32"), "derivative": EXPANDS}
    legalizes("Scale", **built_in)(lambda x: x + x)
    legalizes("Quadruple", **built_in)(lambda x: built_in_ops.Scale(built_in_ops.Scale(x)))
    assert_close(ops.Scale(X), 2 * X)
    gradc.register_op("Scale", lambda x, *, by=3.0: by * x)


def parsed(expression):
    return gradc.parse(f"input x: f32[2]\ny = {expression}\noutput y")


@pytest.mark.usefixtures("both_scales")
def test_the_plugins_op_wins_wherever_a_user_names_it():
    assert_close(ops.Scale(X, by=5.0), 5 * X)
    assert_close(run(parsed("Scale(x, by=5)"), X)[0], 5 * X)
    assert_close(run(gradc.parse(GRAPH_DEF, {"x": X}, ["y"]), X)[0], 5 * X)
    assert_close(run(MLIR, X)[0], 5 * X)
    with pytest.raises(gradc.Error, match="already an op named Scale"):
        gradc.register_op("Scale", abs)


@pytest.mark.usefixtures("both_scales")
def test_gradc_keeps_its_own_op_and_gradient():
    gradc.register_gradient("Scale", lambda op, dy: dy * len(op.name))
    assert_close(run(parsed("grad(Scale(x), x)"), X)[0], [5, 5])
    assert_close(run(parsed("Quadruple(x) + grad(Quadruple(x), x)"), X)[0], 4 * X + 4)


@pytest.mark.usefixtures("both_scales")
def test_a_printed_module_parses_back():
    printed = print_module(parsed("Scale(x) + gradc.Scale(x)"))
    assert "= Scale(x)" in printed
    assert_close(run(printed, X)[0], 5 * X)


@pytest.mark.usefixtures("both_scales")
def test_a_plugins_pass_knows_the_op_by_its_name():
    def visit(op, operands):
        return [ops.Scale(*operands, by=10.0)] if op.name == "Scale" else None

    gradc.register_pass("rescale", lambda function: gradc.rewrite(function, visit))
    assert_close(run(parsed("Scale(x) + gradc.Scale(x)"), X)[0], 12 * X)


def test_every_op_added_since_the_first_release_gives_way():
    assert reserved_names() <= {*supported_ops(), *PASSES, *IMPORT_STAGES}
    added = sorted(supported_ops() - reserved_names())
    for name in added:
        gradc.register_op(name, lambda x: x + 1)
    nested = "".join(f"y = {name}(y)\n" for name in added)
    assert_close(run(f"input x: f32[2]\ny = x\n{nested}output y", X)[0], X + len(added))


@pytest.mark.parametrize("name", ["recognize", "verify-each"])
def test_a_plugins_pass_takes_a_newer_flag(name, shell):
    def visit(op, operands):
        return [ops.Softplus(*operands)] if op.name == "Relu" else None

    gradc.register_pass(name, lambda function: gradc.rewrite(function, visit))
    assert "Softplus" in shell(f"gradc-opt model.txt --{name}").out
    assert "Softplus" in shell("gradc model.txt --emit=grad").out
