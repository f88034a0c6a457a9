"""Reading a GraphDef: its order, defaults, old forms and edges, and choosing inputs and outputs."""

import itertools

import numpy as np
import pytest
from harness import assert_close, run

import gradc

FLOAT = "attr { key: 'dtype' value { type: DT_FLOAT } }"
CURRENT = "versions { producer: 27 }"


def node(name, op, *inputs, attrs=""):
    edges = " ".join(f"input: '{item}'" for item in inputs)
    return f"node {{ name: '{name}' op: '{op}' {edges} {attrs} }}\n"


def shape(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def placeholder(name, *sizes):
    attr = f"attr {{ key: 'shape' value {{ shape {{ {shape(*sizes)} }} }} }}"
    return node(name, "Placeholder", attrs=f"{FLOAT} {attr}")


def const(name, contents, *sizes):
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {shape(*sizes)} }} {contents} }}"
    return node(name, "Const", attrs=f"{FLOAT} attr {{ key: 'value' value {{ {tensor} }} }}")


NODES = [
    placeholder("x", 2),
    const("c", "float_val: 2 float_val: 3", 2),
    node("scaled", "Mul", "x", "c:0"),
    node("y", "Neg", "scaled"),
]
GRAPH = "".join(NODES)


def test_nodes_come_in_any_order():
    for order in itertools.permutations(NODES):
        module = gradc.parse("".join(order), outputs=["y"])
        assert [op.name for op in module.main.ops] == ["Const", "Mul", "Neg"]
    assert_close(run(module, [1, 1])[0], [-2, -3])


def test_ops_that_the_outputs_do_not_need_are_ignored():
    text = GRAPH + placeholder("unused", -1) + node("log", "NoSuchOp", "y", "unused")
    assert list(gradc.parse(text, outputs=["y:0"]).inputs) == ["x"]


def test_feeding_an_inner_tensor_cuts_off_what_it_came_from():
    module = gradc.parse(GRAPH, {"scaled:0": "f64[3]"}, ["y"])
    assert list(module.inputs) == ["scaled:0"]
    assert_close(run(module, scaled=[1, 2, 3])[0], [-1, -2, -3])


def test_inputs_give_the_order_and_may_feed_a_constant():
    module = gradc.parse(GRAPH, {"c": np.zeros((), np.float32), "x": "f32[3]"}, ["y"])
    assert_close(run(module, 10, [1, 2, 3])[0], [-10, -20, -30])


def test_one_result_of_a_node_can_be_fed():
    unpack = node("parts", "Unpack", "x", attrs="attr { key: 'num' value { i: 2 } }")
    text = placeholder("x", 2) + unpack + node("y", "Sub", "parts", "parts:1")
    module = gradc.parse(text, {"parts:1": "f32[]"}, ["y"])
    assert_close(run(module, 1, [5, 7])[0], 4)


def test_attributes_left_out_take_their_defaults():
    module = gradc.parse(placeholder("x", 2) + node("y", "LeakyRelu", "x"), outputs=["y"])
    assert_close(run(module, [-1, 1])[0], [-0.2, 1])


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ("", [0, 0, 0]),
        ("float_val: 1 float_val: 2", [1, 2, 2]),
        (r"tensor_content: '\000\000\200?\000\000\000@\000\000@@'", [1, 2, 3]),
    ],
)
def test_the_forms_of_a_constant(contents, expected):
    assert_close(run(gradc.parse(const("c", contents, 3), outputs=["c"]))[0], expected)


def test_an_old_file_writes_an_unknown_shape_as_a_scalar():
    text = placeholder("x") + node("y", "Neg", "x")
    assert gradc.parse(text + CURRENT, outputs=["y"]).outputs["y"].shape == ()
    assert gradc.parse(text, {"x": "f32[4]"}, ["y"]).outputs["y"].shape == (4,)
    with pytest.raises(gradc.Error, match="the shape of input 'x' is of unknown rank; give it"):
        gradc.parse(text, outputs=["y"])


def test_a_control_edge_carries_no_data_and_no_gradient():
    text = GRAPH + node("wait", "NoOp", "^y") + node("z", "Square", "x", "^wait", "^scaled")
    module = gradc.grad(gradc.parse(text, outputs=["z"]), "x")
    assert_close(run(module, [1, 2])[1], [2, 4])


def test_with_no_outputs_the_sinks_are_used():
    text = GRAPH + node("z", "Exp", "x") + node("init", "NoOp")
    with pytest.warns(gradc.GraphWarning, match="sinks are used: y, z"):
        assert list(gradc.parse(text).outputs) == ["y", "z"]


@pytest.mark.parametrize("op", ["SaveV2", "WriteScalarSummary", "MergeV2Checkpoints"])
def test_an_unsupported_op_that_gives_no_tensor_is_not_a_sink(op):
    with pytest.warns(gradc.GraphWarning, match="sinks are used: y"):
        assert list(gradc.parse(GRAPH + node("effect", op, "x")).outputs) == ["y"]


def with_unsupported_op_in_a_function(first, second):
    return (
        GRAPH
        + 'node { name: "call" op: "f" input: "x" }'
        + f"""library {{ function {{
            signature {{
                name: "f"
                input_arg {{ name: "a" type: DT_FLOAT }}
                output_arg {{ name: "b" type: DT_FLOAT }}
            }}
            node_def {{ name: "odd" op: "Odd" input: "a" }}
            node_def {{ name: "sum" op: "AddV2" input: "odd:{first}:0" input: "odd:{second}:0" }}
            ret {{ key: "b" value: "sum:z:0" }}
        }} }}"""
    )


def test_the_one_result_of_an_unsupported_op_in_a_function_can_be_fed():
    text = with_unsupported_op_in_a_function("left", "left")
    assert_close(run(gradc.parse(text, {"call/odd": "f32[2]"}, ["call"]), [1, 2])[0], [2, 4])


def test_one_input_never_stands_for_two_results_of_an_unsupported_op():
    text = with_unsupported_op_in_a_function("left", "right")
    with pytest.raises(gradc.UnsupportedError, match="unsupported op Odd"):
        gradc.parse(text, {"call/odd": "f32[2]"}, ["call"])


def test_all_unsupported_ops_are_listed_at_once():
    text = GRAPH + node("a", "Odd", "y") + node("b", "Odder", "a") + node("d", "Odd", "b")
    with pytest.raises(gradc.UnsupportedError) as raised:
        gradc.parse(text, outputs=["d"])
    assert str(raised.value).splitlines() == [
        "<text>: node 'a': error: unsupported op Odd (used 2 times)",
        "<text>: node 'b': error: unsupported op Odder",
    ]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("", "there is no tensor named 'z'"),
        (node("z", "Neg", "lost"), "node 'z': error: its input 'lost' does not exist"),
        (node("z", "Neg", "y:1"), "'y:1' does not exist: its node has 1 result"),
        (node("z", "Neg", "w") + node("w", "Neg", "z"), "depends on its own result"),
        (node("y", "Neg", "x"), "two nodes have this name"),
        (node("z", "Mul", "x"), "node 'z': error: Mul takes 2 operands"),
        (const("z", r"tensor_content: '\000'", 3), "node 'z': error: "),
        ("node { name: ", r"<text>:5:\d+: error: "),
    ],
)
def test_broken_graphs(more, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.parse(GRAPH + more, outputs=["z"])


def field(number, payload):
    """A short length-delimited field of protobuf's wire format."""
    return bytes([number << 3 | 2, len(payload)]) + payload


def test_binary_files_are_told_by_content(tmp_path):
    dtype = field(5, field(1, b"dtype") + field(2, b"\x30\x01"))
    graph = field(1, field(1, b"x") + field(2, b"Placeholder") + dtype)
    graph += field(1, field(1, b"y") + field(2, b"Neg") + field(3, b"x"))
    path = tmp_path / "model.txt"
    for contents in (graph, field(2, graph)):  # A GraphDef, and a MetaGraphDef around it.
        path.write_bytes(contents)
        assert [op.name for op in gradc.load(path, {"x": "f32[]"}, ["y"]).main.ops] == ["Neg"]
    path.write_bytes(graph[:-3])
    with pytest.raises(gradc.Error, match="cut short"):
        gradc.load(path)
