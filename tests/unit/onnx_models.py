"""Small ONNX models, written in ONNX's text syntax."""

import numpy as np
import onnx
import onnx.parser

import gradc

HEADER = '<ir_version: 10, opset_import: ["": {opset}, "local": 1]>\n'


def model(text, opset=21, **initializers):
    proto = onnx.parser.parse_model(HEADER.format(opset=opset) + text)
    for name, array in initializers.items():
        proto.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return proto


def load(text, opset=21, **initializers):
    return gradc.load(model(text, opset, **initializers))


def floats(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


# Graphs with functions, branches, loops and sequences. Each takes `x` and gives `y` first.
STRUCTURED = {
    "branch on data": """
        g (float[2,3] x) => (y) <float zero = {0}> {
            total = ReduceSum<keepdims=0>(x)
            positive = Greater(total, zero)
            y = If(positive) <
                then_branch = a () => (square) { square = Mul(x, x) },
                else_branch = b () => (sine) { sine = Sin(x) }>
        }""",
    "counted loop": """
        g (float[2,3] x) => (y, last) <int64 n = {4}, bool yes = {1}> {
            last, y = Loop(n, yes, x) <body = b (i, go, v) => (on, next, row) {
                on = Identity(go)
                scaled = Mul(v, x)
                next = Tanh(scaled)
                number = CastLike(i, x)
                row = Add(next, number)
            }>
        }""",
    "loop until a bound": """
        g (float[2,3] x) => (y) <int64 n = {9223372036854775807}, bool yes = {1}, float m = {40}> {
            y = Loop(n, yes, x) <body = b (i, go, v) => (on, next) {
                next = Add(v, v)
                norm = ReduceL2<keepdims=0>(next)
                on = Less(norm, m)
            }>
        }""",
    "loop whose shape grows": """
        g (float[2,3] x) => (y) <int64 n = {3}, bool yes = {1}> {
            y = Loop(n, yes, x) <body = b (i, go, v) => (on, next) {
                on = Identity(go)
                sine = Sin(v)
                next = Concat<axis=0>(sine, x)
            }>
        }""",
    "loop that fills a sequence": """
        g (float[2,3] x) => (y) <int64 n = {3}, bool yes = {1}> {
            start = SequenceConstruct(x)
            all = Loop(n, yes, start) <body = b (i, go, s) => (on, longer) {
                on = Identity(go)
                last = SequenceAt(s, i)
                next = Mul(last, x)
                longer = SequenceInsert(s, next)
            }>
            y = ConcatFromSequence<axis=1, new_axis=1>(all)
        }""",
    "sequence through a branch": """
        g (float[2,3] x) => (y) <float zero = {0}, int64 first = {0}> {
            columns = SplitToSequence<axis=1>(x)
            total = ReduceSum<keepdims=0>(x)
            positive = Greater(total, zero)
            chosen = If(positive) <
                then_branch = a () => (same) { same = Identity(columns) },
                else_branch = b () => (mapped) {
                    mapped = SequenceMap(columns, total) <
                        body = c (column, factor) => (product) { product = Mul(column, factor) }>
                }>
            fewer = SequenceErase(chosen, first)
            y = ConcatFromSequence<axis=0>(fewer)
        }""",
    "scan": """
        g (float[2,3] x) => (y, last) <float[3] start = {1, 2, 3}> {
            last, y = Scan(start, x) <num_scan_inputs=1, body = b (v, row) => (next, out) {
                next = Mul(v, row)
                out = Sin(next)
            }>
        }""",
    "functions": """
        g (float[2,3] x) => (y) {
            h = local.Scale<offset=0.5>(x)
            y = local.Scale<offset=3.0>(h)
        }
        <domain: "local", opset_import: ["": 21]>
        Shift <by> (a) => (b) { amount = Constant<value_float: float = @by>() b = Add(a, amount) }
        <domain: "local", opset_import: ["": 21, "local": 1]>
        Scale <offset> (a) => (c) {
            b = local.Shift<by: float = @offset>(a)
            c = Mul(a, b)
        }""",
}
