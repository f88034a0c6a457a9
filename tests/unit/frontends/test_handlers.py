"""Each op that the importer handles itself gives the right values, and refuses a malformed node."""

import contextlib
import warnings
from dataclasses import replace

import numpy as np
import pytest
from handler_samples import all_programs
from harness import assert_close, run

import gradc
from gradc.compiler.signatures import find_signature
from gradc.compiler.types import Tensor
from gradc.frontends.importer.specializer import HANDLERS
from gradc.frontends.loading import module_from
from gradc.frontends.source.graph import CORE, LITERAL, Closure, Edge, Node
from gradc.frontends.text.parser import parse_program

PROGRAMS = all_programs()


def cases(programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.ops.split()[0])


def assert_expected(results, program):
    for actual, expected in zip(results, program.expected, strict=True):
        assert_close(actual, expected, program.tolerance)


def test_every_handler_has_a_sample():
    shown = {op for program in PROGRAMS for op in program.ops.split()}
    assert shown == {op for dialect, op in HANDLERS if dialect == CORE}


@pytest.fixture
def handled(monkeypatch):
    """The ops whose handlers have run."""
    ops = set()

    def recording(handler):
        def handle(specializer, node, inputs):
            ops.add(node.op)
            return handler(specializer, node, inputs)

        return handle

    for key, handling in list(HANDLERS.items()):
        monkeypatch.setitem(HANDLERS, key, handling._replace(handler=recording(handling.handler)))
    return ops


@cases(PROGRAMS)
@pytest.mark.filterwarnings("error::gradc.GraphWarning")
def test_values(program, handled):
    module = gradc.parse(program.text)
    # A variable that an op declares is an argument too, but these programs assign it first.
    types = list(module.inputs.values())[len(program.inputs) :]
    unread = [np.zeros(type.shape, type.dtype) for type in types]
    assert_expected(run(module, *program.inputs, *unread), program)
    assert handled >= set(program.ops.split())


@cases([program for program in PROGRAMS if program.has_kernels])
def test_tensorflow_gives_the_same_values(program):
    pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
    from tensorflow_oracle import run_on_tensorflow

    assert_expected(run_on_tensorflow(program.text, program.inputs), program)


def tensor(dtype, *shape):
    return Node("", "Placeholder", attrs={"dtype": np.dtype(dtype), "shape": shape})


def literal(value):
    return Node("", LITERAL, attrs={"value": value})


ODD_OPERANDS = [
    *(tensor("float32"), tensor("float64", 2), tensor("float32", 0), tensor("complex64", 1, 2, 3)),
    *(tensor("int32"), tensor("int32", 2), tensor("int64", 1, 1), tensor("bool"), tensor("uint8")),
    *(tensor("int32", -1), tensor("float32", -1, 2)),
    *map(literal, [-5, 0.5, True, 1j, [], [[0]], [1, -2], [0.5], 2**40]),
    Node("", "Stack", attrs={"elem_type": np.dtype("float32")}),
    Node("", "VarHandleOp", attrs={"dtype": np.dtype("bool"), "shape": ()}),
    Node("", "OptionalNone"),
    Node("", "EmptyTensorList", (Edge("-1"),) * 2, {"element_dtype": np.dtype("int32")}),
    Node("", "Unsupported"),
]
ODD_ATTRIBUTES = [
    *(None, True, -3, 0, 2**40, 0.5, "text", "resource", np.dtype("bool"), np.dtype("complex64")),
    *((), (-1,), (0.5,), ("text",), ((1,), (2,)), (np.dtype("int8"),)),
    *(Closure("missing"), (Closure("missing"),), Tensor(np.zeros(2))),
]


def malformed(node):
    """Yields the node with one thing wrong, and the further node that it may read as "odd"."""
    for index in range(len(node.inputs)):
        before, after = node.inputs[:index], node.inputs[index + 1 :]
        yield replace(node, inputs=before + after), ODD_OPERANDS[0]
        for operand in ODD_OPERANDS:
            yield replace(node, inputs=(*before, Edge("odd"), *after)), operand
    for inputs in ((), (*node.inputs, Edge("odd"))):
        yield replace(node, inputs=inputs), ODD_OPERANDS[0]
    signature = find_signature(node.op)
    for name in signature.attributes if signature else node.attrs:
        others = {key: value for key, value in node.attrs.items() if key != name}
        for attrs in (others, *({**others, name: value} for value in ODD_ATTRIBUTES)):
            yield replace(node, attrs=attrs), ODD_OPERANDS[0]


def with_node(source, node, odd):
    odd = replace(odd, name="odd", location=node.location)
    added = {"-1": replace(literal(-1), name="-1"), "odd": odd}
    nodes = added | source.graph.nodes | {node.name: node}
    return replace(source, graph=replace(source.graph, nodes=nodes))


def distinct_uses():
    """A source and a node of it, for each handler and each count of operands that it takes."""
    uses = {}
    for program in PROGRAMS:
        source = parse_program(program.text, "sample")
        for node in source.graph.nodes.values():
            if node.op in program.ops.split() and node.op != LITERAL:
                code = HANDLERS[CORE, node.op].handler.__code__
                uses[code, len(node.inputs)] = pytest.param(source, node, id=node.op)
    return list(uses.values())


@pytest.mark.slow
@pytest.mark.parametrize(("source", "node"), distinct_uses())
def test_a_malformed_node_is_refused_or_compiled_but_never_crashes(source, node):
    refusals = []
    for changed, odd in malformed(node):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = module_from(with_node(source, changed, odd), None, None)
        except gradc.Error as error:
            refusals.append(error)
        else:
            with contextlib.suppress(gradc.Error):
                gradc.lower(module, opt_level=0)
    assert refusals
    assert all(str(error.location) for error in refusals)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CountUpTo(n)", "CountUpTo needs the attribute 'limit'"),
        ("CountUpTo(n, limit=0.5)", "CountUpTo needs a value of kind int for attribute 'limit'"),
        ("If(true, [x])", "If needs the attributes 'then_branch' and 'else_branch'"),
        ("VariableShape(n, out_type=f32)", "VariableShape does not take f32 for attribute"),
        ("ScatterAdd(n, 0, 1)", r"ScatterAdd needs a variable with rows, not i32\[\]"),
        ('Conv2D(x, x, padding="SAME")', "Conv2D needs the attribute 'strides'"),
        ("MaxPool(x)", "MaxPool needs the attributes 'ksize', 'strides' and 'padding'"),
    ],
)
def test_a_malformed_node_is_refused_with_its_cause(statement, message):
    with pytest.raises(gradc.Error, match=f":3:1: error: {message}"):
        gradc.parse(f"input x: f32[1, 1, 1, 1]\nstate n: i32[] = 0\n{statement}\noutput n")


def test_attributes_that_the_first_release_did_without_stay_optional():
    program = """
    state w: f32[] = 1
    state velocity: f32[] = 0
    ApplyMomentum(w, velocity, 0.5, 1, 1, use_nesterov=1)
    y = CheckNumerics(ReadVariableOp(w))
    output y
    """
    assert run(program) == [0]


def test_a_list_whose_length_has_to_be_assumed_is_nan_if_it_grew():
    program = """
    input at: i32[1]
    list = TensorListScatterIntoExistingList(TensorListFromTensor([1.0, 2.0], -1), [5.0], at)
    y = TensorListStack(list, -1)
    output y
    """
    with pytest.warns(gradc.GraphWarning, match=":3:12: .* may lengthen its list"):
        module = gradc.parse(program)
    assert_close(run(module, [1])[0], [1.0, 5.0])
    assert np.isnan(run(module, [2])[0]).all()
    with pytest.raises(gradc.UnsupportedError, match="may lengthen its list"):
        gradc.parse(program, strict=True)
