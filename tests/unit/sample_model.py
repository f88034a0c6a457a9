"""A small SavedModel with a variable, a training function and a saved gradient."""

import numpy as np
from model_files import (
    FLOAT,
    call,
    const,
    declaration,
    encoded,
    function,
    graph,
    node,
    shape_fields,
    signature,
    write_checkpoint,
)

X, W, SHIFT = np.float32([1, 2]), np.float32([3, 4]), np.float32([-5, 1])
SPEC = {"tensor_spec_value": {"name": "inputs", "dtype": FLOAT, "shape": shape_fields([2])}}


def listed(*values):
    return {"tuple_value": {"values": values}}


def trace(training):
    arguments = listed(listed(SPEC, {"bool_value": training}), {"dict_value": {}})
    return {
        "bound_inputs": [1, 2],
        "canonicalized_input_signature": arguments,
        "output_signature": SPEC,
    }


def layer(name, *last_nodes):
    nodes = [
        node("read", "ReadVariableOp", "w_handle"),
        node("dense/Mul", "Mul", "x", "read:value:0"),
        node("dense/Add", "AddV2", "dense/Mul:z:0", "shift"),
        *last_nodes,
    ]
    return function(name, ["x", "w_handle", "shift"], nodes, ["y:output:0"])


def write_model(folder, registered=True, key="serving_default", change_objects=None):
    """`relu(x * w + shift)`. Training has no Relu, and its gradient for x is `dy * w * x`."""
    total = "dense/Add:z:0"
    relu = node("relu", "Relu", total), node("y", "Identity", "relu:activations:0")
    products = [
        node("read", "ReadVariableOp", "w_handle"),
        node("first", "Mul", "dy", "read:value:0"),
        node("second", "Mul", "first:z:0", "x"),
    ]
    functions = [
        layer("infer", *relu),
        layer("train", node("y", "IdentityN", total, "x", _gradient_op_type="Custom-1")),
        function("backward", ["dy", "unused", "x", "w_handle"], products, ["second:z:0"]),
    ]
    names = listed(*({"string_value": name} for name in ("self", "inputs", "training")))
    spec = {"named_tuple_value": {"values": [{"key": "args", "value": names}]}}
    method = {"fullargspec": spec, "is_method": True}
    objects = [
        {
            "children": [
                {"node_id": 1, "local_name": "a.b"},
                {"node_id": 3, "local_name": "__call__"},
            ]
        },
        {"variable": {"trainable": True}},
        {"constant": {"operation": "shift"}},
        {"function": {"concrete_functions": ["infer", "train"], "function_spec": method}},
        {"captured_tensor": {"name": "x:0", "concrete_function": "train"}},
    ]
    if change_objects:
        change_objects(objects)
    backward = {"bound_inputs": [4, 1], "output_signature": listed({"none_value": {}}, SPEC)}
    traces = {"infer": trace(False), "train": trace(True), "backward": backward}
    nodes = [
        declaration("serving_x", "Placeholder", 2),
        declaration("kernel", "VarHandleOp", 2),
        const("shift", SHIFT),
        call("call", "infer", "serving_x", "kernel", "shift"),
    ]
    gradients = [{"gradient_func": "backward", "registered_op_type": "Custom-1"}] * registered
    serving = {key: signature({"x": "serving_x:0"}, {"y": "call:0"})} if key else {}
    meta_graph = {
        "graph_def": graph(nodes, functions, registered_gradients=gradients),
        "signature_def": serving,
        "object_graph_def": {"nodes": objects, "concrete_functions": traces},
    }
    write_checkpoint(folder / "variables/variables", {"a..b/.ATTRIBUTES/VARIABLE_VALUE": W})
    (folder / "saved_model.pb").write_bytes(encoded("SavedModel", meta_graphs=[meta_graph]))
    return folder
