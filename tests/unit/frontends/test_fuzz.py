"""A short run of the fuzzer, and the faults that longer ones found."""

import subprocess
import sys
from pathlib import Path

import pytest
from model_files import call, declaration, encoded, function, graph, node, signature

import gradc


@pytest.mark.slow
def test_no_mutation_crashes_or_hangs():
    script = Path(__file__).parents[3] / "scripts" / "fuzz.py"
    done = subprocess.run([sys.executable, script, "--cases=2000"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # Each reader's mutations get all the way through at times, and are refused at others.
    assert done.stdout.count(" lowered") == done.stdout.count(" refused") == 11


X = declaration("x", "Placeholder", 2)
AGAIN = function("again", ["a"], [call("inner", "again", "a")], ["inner:output:0"])
CONVOLUTION = """
func.func @main(%x: tensor<1x2x1xf32>) {
  %y = stablehlo.convolution(%x, %x) dim_numbers = [b, 0, f]x[2147483647, i, o]->[b, 0, f]
}"""


def graph_def(*nodes):
    return encoded("GraphDef", **graph([X, *nodes], [AGAIN]))


def with_signature(inputs, outputs):
    signatures = {"serving_default": signature(inputs, outputs)}
    return encoded(
        "MetaGraphDef", graph_def=graph([X, node("y", "Exp", "x")]), signature_def=signatures
    )


def program(expression):
    return f"input x: f32[2,3]\ny = {expression}\noutput y".encode()


DAMAGED = {
    "node 'y': error: this node depends on its own result": graph_def(node("y", "Exp", "y")),
    "node 'y': error: its input 'z' does not exist": graph_def(node("y", "Exp", "z")),
    "node 'x': error: two nodes have this name": graph_def(X),
    "node 'inner' in function 'again': error: .* calls itself": graph_def(call("y", "again", "x")),
    "node 'y': error: Exit takes 1 operand, but was given 0": graph_def(node("y", "Exit")),
    "node 'y': error: Pack needs at least one tensor in 'values'": graph_def(node("y", "Pack")),
    "'y' is node 'z', which does not exist": with_signature({"x": "x:0"}, {"y": "z:0"}),
    ":2:5: error: Const needs a dtype": program('Const(1, dtype="string")'),
    ":2:5: .* kind list.int. for attribute 'dimensions'": program(
        'stablehlo.reduce(x, dimensions=[0.5], body="add")'
    ),
    "needs operand 'item' to have shape": program("gradc.write_at(x, 0, x[0, :2])"),
    "needs an order from 1 to 100": program('gradc.bessel_over_power(x, kind="J", order=70000)'),
    "resizes 2 pixels to 2000000000": program(
        "ResizeBilinear(Reshape(x, [1, 2, 3, 1]), [2000000000, 1])"
    ),
    "would unroll a window of 70000": program(
        "MaxPoolWithArgmax(Reshape(x, [1, 2, 3, 1]), ksize=[1, 1, 70000, 1], "
        'strides=[1, 1, 1, 1], padding="SAME")[0]'
    ),
    ":3:38: error: a convolution has no axis": CONVOLUTION.encode(),
    ":1:30: error: no op has a result": b"func.func @main() { return %y#2147483647 } {gradc.name}",
    "line 102 holds the control character": b"\n" * 100 + program("x\0"),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_damage_is_refused_with_its_place_and_cause(message):
    with pytest.raises(gradc.Error, match=message):
        gradc.load(DAMAGED[message], outputs=["y"])


def test_an_opaque_op_that_mlir_rejects():
    text = program('gradc.opaque(x, mlir_op="", element_types=[f32], shapes=[[2]], attributes="")')
    with pytest.raises(gradc.Error, match=":2:5: error: MLIR rejects"):
        gradc.lower(gradc.load(text))
