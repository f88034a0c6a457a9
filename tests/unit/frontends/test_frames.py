"""TensorFlow 1's graphs: frames, switches, stacks, gradient arrays and ref variables."""

import pytest
from harness import assert_close, run

import gradc

SCALAR = "shape { }"


def node(name, op, *inputs, **attrs):
    fields = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{item}"' for item in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f"node {{ {' '.join(fields)} }}\n"


def placeholder(name, dtype="FLOAT", op="Placeholder"):
    return node(name, op, dtype=f"type: DT_{dtype}", shape=SCALAR)


def const(name, number, *controls):
    dtype, field = ("FLOAT", "float_val") if isinstance(number, float) else ("INT32", "int_val")
    return node(name, "Const", *controls, value=f"tensor {{ dtype: DT_{dtype} {field}: {number} }}")


def enter(name, source, frame, is_constant=True):
    constant = f"b: {str(is_constant).lower()}"
    return node(name, "Enter", source, frame_name=f's: "{frame}"', is_constant=constant)


def loop_variable(name, first, following, frame):
    """Defines `name` inside the body and `name_out` after the loop."""
    return (
        enter(f"{name}_in", first, frame, is_constant=False)
        + node(f"{name}_merge", "Merge", f"{name}_in", f"{name}_next")
        + node(f"{name}_switch", "Switch", f"{name}_merge", f"{frame}_cond")
        + node(name, "Identity", f"{name}_switch:1")
        + node(f"{name}_next", "NextIteration", *following)
        + node(f"{name}_out", "Exit", f"{name}_switch")
    )


def load(graph, *outputs, **options):
    return gradc.parse(graph + "versions { producer: 2000 }", outputs=outputs, **options)


# y = x ** (n + 1), and beside it a backward loop over a stack, as tf.gradients writes one.
POWER = (
    placeholder("x")
    + placeholder("n", "INT32")
    + const("zero", 0)
    + const("limit", 10)
    + const("no_limit", -1)
    + node("iterations", "Minimum", "n", "limit")
    + node("stack", "StackV2", "no_limit", elem_type="type: DT_FLOAT")
    + "".join(enter(f"f_{name}", name, "f") for name in ("x", "iterations", "stack"))
    + node("f_test", "Less", "i_merge", "f_iterations")
    + node("f_cond", "LoopCond", "f_test")
    + const("f_one", 1, "^i")
    + node("i_plus", "Add", "i", "f_one")
    + node("push", "StackPushV2", "f_stack", "y")
    + node("product", "Mul", "y", "f_x")
    + loop_variable("i", "zero", ["i_plus", "^push"], "f")
    + loop_variable("y", "x", ["product"], "f")
    + "".join(enter(f"b_{name}", name, "b") for name in ("zero", "stack"))
    + node("b_test", "Greater", "j_merge", "b_zero")
    + node("b_cond", "LoopCond", "b_test")
    + const("b_one", 1, "^j")
    + const("ten", 10.0, "^j")
    + const("nothing", 0.0)
    + node("j_minus", "Sub", "j", "b_one")
    + node("pop", "StackPopV2", "b_stack", "^j", elem_type="type: DT_FLOAT")
    + node("shifted", "Mul", "digits", "ten")
    + node("appended", "Add", "shifted", "pop")
    + loop_variable("j", "i_out", ["j_minus"], "b")
    + loop_variable("digits", "nothing", ["appended"], "b")
)


def test_a_frame_becomes_a_loop_that_differentiates():
    assert run(gradc.grad(load(POWER, "y_out"), "x"), 2.0, 3) == [16, 32]


def test_a_stack_gives_back_the_forward_values_in_reverse():
    assert run(load(POWER, "digits_out"), 2.0, 3) == [842]


def test_a_value_inside_a_frame_is_not_an_output():
    with pytest.raises(gradc.Error, match="inside a loop"):
        load(POWER, "product")


# A second group of nodes under the same predicate reads the first one's value after the Merge.
BRANCHES = (
    placeholder("x")
    + placeholder("p", "BOOL")
    + node("pred", "Identity", "p")
    + node("split", "Switch", "x", "pred")
    + node("root", "Sqrt", "split:1")
    + node("negated", "Neg", "split")
    + node("y", "Merge", "negated", "root")
    + node("twice", "Add", "y", "y")
    + node("again", "Switch", "twice", "p")
    + node("mixed", "Mul", "again:1", "root")
    + node("z", "Merge", "again", "mixed")
)


def test_switches_become_branches():
    module = gradc.grad(load(BRANCHES, "z", "y:1"), "x")
    assert "stablehlo.case" in gradc.lower(module).as_text()
    assert run(module, 4.0, True) == [8, 1, 2]
    assert run(module, -4.0, False) == [8, 0, -2]


def test_writes_to_a_gradient_array_add_up():
    dtype = "type: DT_FLOAT"
    graph = (
        placeholder("x")
        + const("two", 2)
        + const("one", 1)
        + node("array", "TensorArrayV3", "two", dtype=dtype)
        + node("written", "TensorArrayWriteV3", "array", "one", "x", "array:1")
        + node("gradient", "TensorArrayGradV3", "array", "written", source='s: "g"')
        + node("first", "TensorArrayWriteV3", "gradient", "one", "x", "gradient:1")
        + node("second", "TensorArrayWriteV3", "gradient", "one", "x", "first")
        + node("y", "TensorArrayReadV3", "gradient", "one", "second", dtype=dtype)
        + node("unwritten", "TensorArrayReadV3", "gradient", "zero", "second", dtype=dtype)
        + const("zero", 0)
    )
    assert run(load(graph, "y", "unwritten"), 3.0) == [6, 0]


TRAINING = (
    placeholder("v", op="VariableV2")
    + placeholder("w", op="VariableV2")
    + const("rate", 1.0)
    + node("step_v", "ApplyGradientDescent", "v", "rate", "w_read")
    + node("w_read", "Identity", "w")
    + node("step_w", "ApplyGradientDescent", "w", "rate", "v_read")
    + node("v_read", "Identity", "v")
    + node("summary", "ScalarSummary", "tag", "v_read")
    + node("tag", "Const", value='tensor { dtype: DT_STRING string_val: "v" }')
    + node("train", "NoOp", "^step_v", "^step_w", "^summary")
    + node("after", "Identity", "v", "^train")
)


def test_every_update_sees_the_values_from_before_the_step():
    module = load(TRAINING, "after", state=True)
    assert_close(run(module, v=5.0, w=2.0), [3.0, 3, -3])


def test_a_train_op_is_a_step_that_returns_the_new_state():
    assert_close(run(load(TRAINING, "train", state=True), v=5.0, w=2.0), [3.0, -3])


def test_an_unsupported_write_is_not_ignored():
    graph = TRAINING + node("odd", "ApplyMagic", "v") + node("y", "Identity", "v", "^odd")
    with pytest.raises(gradc.UnsupportedError, match="ApplyMagic"):
        load(graph, "y")


def test_an_optional_holds_a_tensor_of_each_branchs_type():
    program = """
    input x: f32[2]
    def keep_all(x) { return OptionalFromValue([x]) }
    def keep_sum(x) { return OptionalFromValue([Sum(x, [0])]) }
    kept = If(x[0] > 0, [x], then_branch=keep_all, else_branch=keep_sum)
    whole = OptionalGetValue(kept, output_types=[f32], output_shapes=[[-1]])
    total = OptionalGetValue(kept, output_types=[f32], output_shapes=[[]])
    output whole, total
    """
    assert_close(run(program, [1, 2])[0], [1.0, 2])
    assert run(program, [-1, 5])[1] == 4


def test_a_switch_with_many_ports_takes_the_last_for_any_other_index():
    graph = (
        placeholder("x")
        + placeholder("index", "INT32")
        + node("ports", "_SwitchN", "x", "index", num_outs="i: 3")
        + node("square", "Square", "ports:0")
        + node("negative", "Neg", "ports:1")
        + node("y", "Merge", "square", "negative", "ports:2")
    )
    mlir = """
    func.func @main(%x: tensor<f32>, %index: tensor<i32>) -> tensor<f32> {
      %0 = tf_executor.graph {
        %ports:4 = tf_executor._SwitchN %x, %index of 3 : tensor<f32>
        %a:2 = tf_executor.island wraps "tf.Square"(%ports#0) : (tensor<f32>) -> tensor<f32>
        %b:2 = tf_executor.island wraps "tf.Neg"(%ports#1) : (tensor<f32>) -> tensor<f32>
        %y:3 = tf_executor.Merge %a#0, %b#0, %ports#2 : tensor<f32>
        tf_executor.fetch %y#0 : tensor<f32>
      }
      return %0 : tensor<f32>
    }
    """
    for module in (gradc.parse(graph, {"x": 0.0, "index": 0}, ["y"]), gradc.parse(mlir)):
        compiled = gradc.compile(gradc.grad(module, next(iter(module.inputs))))
        found = [compiled(3.0, index) for index in (0, 1, 2, -1)]
        assert found == [(9, 6), (-3, -1), (3, 1), (3, 1)]
