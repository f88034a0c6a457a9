"""MLIR in TensorFlow's dialect: constants, regions, `tf_executor`, variables and entries."""

import numpy as np
import pytest
from harness import assert_close, run

import gradc

F, B, I32 = "tensor<f32>", "tensor<i1>", "tensor<i32>"
BINARY = f"({F}, {F}) -> {F}"
THREE = np.float32(3)


@pytest.mark.parametrize(
    ("elements", "type", "expected"),
    [
        ("[[1, -2]]", "1x2xi64", np.int64([[1, -2]])),
        ("255", "2xi8", np.int8([-1, -1])),
        ("18446744073709551615", "ui64", np.uint64(2**64 - 1)),
        ("[0xFC00, 1.5e+00]", "2xf16", np.float16([-np.inf, 1.5])),
        ('"0x0000803F000000C0"', "2xf32", np.float32([1, -2])),
        ("[(0.0,1.0), (2.0,0.0)]", "2xcomplex<f32>", np.complex64([1j, 2])),
        ("[true, false]", "2xi1", np.array([True, False])),
        ('"0x05"', "3xi1", np.array([True, False, True])),
        ("", "0x3xf32", np.zeros((0, 3), np.float32)),
    ],
)
def test_constants(elements, type, expected):
    module = gradc.parse(f"""func.func @main() -> tensor<{type}> {{
      %0 = "tf.Const"() <{{value = dense<{elements}> : tensor<{type}>}}> : () -> tensor<{type}>
      return %0 : tensor<{type}>
    }}""")
    np.testing.assert_array_equal(run(module)[0], expected, strict=True)


def test_result_types_give_attributes():
    module = gradc.parse("""func.func @f(%x: tensor<2x?xf32>) -> tensor<*xi64> {
      %rows:2 = "tf.Unpack"(%x) : (tensor<2x?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
      %0 = "tf.Cast"(%rows#1) : (tensor<?xf32>) -> tensor<*xi64> loc("somewhere":1:2)
      func.return %0 : tensor<*xi64>
    }""", {"arg0": "f32[2,3]"})  # fmt: skip
    assert str(module.outputs["result0"]) == "i64[3]"


def test_regions_capture_values_and_differentiate():
    module = gradc.parse(f"""func.func @main(%x: {F}, %k: {I32}) -> {F} {{
      %limit = arith.constant dense<20.0> : {F}
      %power = "tf.WhileRegion"(%x) ({{
      ^bb0(%p: {F}):
        %0 = "tf.Less"(%p, %limit) : ({F}, {F}) -> {B}
        "tf.Yield"(%0) : ({B}) -> ()
      }}, {{
      ^bb0(%p: {F}):
        %0 = "tf.CaseRegion"(%k) ({{
          "tf.Yield"(%limit) : ({F}) -> ()
        }}, {{
          %1 = "tf.Mul"(%p, %x) : {BINARY}
          "tf.Yield"(%1) : ({F}) -> ()
        }}) {{is_stateless = true}} : ({I32}) -> {F}
        "tf.Yield"(%0) : ({F}) -> ()
      }}) {{is_stateless = true}} : ({F}) -> {F}
      return %power : {F}
    }}""")
    assert_close(run(gradc.grad(module, "arg0"), THREE, np.int32(1)), [27, 27])


def test_frames_of_the_executor():
    module = gradc.parse(f"""func.func @main(%x: {F}) -> {F} {{
      %result = tf_executor.graph {{
        %next, %token, %c0 = tf_executor.NextIteration.Source : {F}
        %in:2 = tf_executor.Enter %x frame "loop" : {F}
        %factor:2 = tf_executor.Enter %x frame "loop" parallel_iterations 4 constant : {F}
        %head:3 = tf_executor.Merge %in#0, %next : {F} {{N = 2 : i64}}
        %less, %c1 = tf_executor.island(%head#2) {{
          %0 = "tf.Const"() {{value = dense<20.0> : {F}}} : () -> {F}
          %1 = "tf.Less"(%head#0, %0) : ({F}, {F}) -> {B}
          tf_executor.yield %1 : {B}
        }}
        %go:2 = tf_executor.LoopCond %less : ({B}) -> ({B}, !tf_executor.control)
        %done, %again, %c2 = tf_executor.Switch %head#0, %go#0 : {F}
        %product:2 = tf_executor.island wraps "tf.Mul"(%again, %factor#0) : {BINARY}
        tf_executor.NextIteration.Sink [%token] %product#0 : {F}
        %out:2 = tf_executor.Exit %done : {F}
        tf_executor.fetch %out#0 : {F}
      }}
      return %result : {F}
    }}""")
    assert_close(run(gradc.grad(module, "arg0"), THREE), [27, 27])


def test_ops_on_a_variable_run_in_order():
    text = f"""!handle = tensor<!tf_type.resource<{F}>>
    func.func @main(%v: !handle, %x: {F}) -> ({F}, {F}) {{
      %old = "tf.ReadVariableOp"(%v) : (!handle) -> {F}
      "tf.AssignVariableOp"(%v, %x) : (!handle, {F}) -> ()
      %new = "tf.ReadVariableOp"(%v) : (!handle) -> {F}
      "tf.AssignAddVariableOp"(%v, %x) : (!handle, {F}) -> ()
      return %old, %new : {F}, {F}
    }}"""
    assert_close(run(gradc.parse(text, state=True), np.float32(1), THREE), [1, 3, 6])


def unary(header, op):
    body = f'%0 = "tf.{op}"(%x) : ({F}) -> {F}\n return %0 : {F}'
    return f"func.func {header}(%x: {F}) -> {F} {{ {body} }}\n"


@pytest.mark.parametrize(
    ("first", "second", "signature"),
    [("@f", "@main", None), ("private @f", "@g", None), ("@main", "private @g", "g")],
)
def test_which_function_is_taken(first, second, signature):
    text = unary(first, "Neg") + unary(second, "Square")
    assert_close(run(gradc.parse(text, signature=signature), THREE), [9])


def test_several_public_functions_need_a_choice():
    with pytest.raises(gradc.Error, match="choose a signature with --signature; the file has f, g"):
        gradc.parse(unary("@f", "Neg") + unary("@g", "Neg"))


def test_every_beginning_of_a_file_is_refused_with_a_place():
    text = f"module attributes {{a = [1 : i32, #tf_type.shape<2>]}} {{ {unary('@f', 'Neg')} }}"
    for end in range(1, len(text)):
        with pytest.raises(gradc.Error) as raised:
            gradc.parse(text[:end])
        assert raised.value.location.file
