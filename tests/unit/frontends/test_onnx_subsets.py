"""ONNX's ops whose outputs have sizes that the data decides, against the reference evaluator."""

import numpy as np
import onnx.parser
import pytest
from harness import assert_close, normal, run, uniform
from onnx.reference import ReferenceEvaluator

import gradc

X = np.round(normal(4, 3, dtype=np.float32))
X[2] = X[0]
CENTERS = uniform(0.5, 1.5, 2, 6, 4, dtype=np.float32)
SCORES = uniform(0, 1, 2, 3, 6, dtype=np.float32)
HEAD = '<ir_version: 9, opset_import: ["": 18]> g (float[4,3] x, int64[1] n)'
ON_X = {
    "NonZero": "(int64[?,?] y) { y = NonZero(x) }",
    "Compress": """(float[?,?] y) {
        sums = ReduceSum<keepdims=0>(x, n)
        kept = Cast<to=9>(sums)
        y = Compress<axis=0>(x, kept)
    }""",
    "Unique": "(float[?] y, int64[?] i, int64[?] j, int64[?] k) { y, i, j, k = Unique(x) }",
    "Unique rows": "(float[?,?] y, int64[?] i) { y, i = Unique<axis=0>(x) }",
    "TopK": "(float[?,?] y, int64[?,?] i) { y, i = TopK<axis=0>(x, n) }",
    "Range": """(int64[?] y) <int64 three = {3}, int64 one = {1}> {
        limit = ReduceMax<keepdims=0>(n)
        y = Range(three, limit, one)
    }""",
}


def check(text, feeds, **options):
    model = onnx.parser.parse_model(text)
    expected = ReferenceEvaluator(model).run(None, feeds)
    module = gradc.load(model, **options)
    actual = run(module, **{name: feeds[name] for name in module.inputs})
    for found, wanted in zip(actual, expected, strict=True):
        assert_close(found, wanted)


@pytest.mark.parametrize("name", ON_X)
def test_ops(name):
    n = np.array([1], np.int64)
    options = {"values": {"n": n}} if name == "Compress" else {"max_size": 4}
    check(HEAD + " => " + ON_X[name], {"x": X, "n": n}, **options)


def test_a_fed_shape_may_copy_a_size_or_leave_one_open():
    text = '<ir_version: 9, opset_import: ["": 18]> g (float[4,3] x, int64[3] shape) => '
    model = onnx.parser.parse_model(text + "(float[?,?,?] y) { y = Reshape(x, shape) }")
    assert_close(gradc.compile(gradc.load(model))(X, [0, -1, 1])[0], X[..., None])


def test_suppression_within_each_image_and_class():
    text = """<ir_version: 9, opset_import: ["": 18]>
    g (float[2,6,4] boxes, float[2,3,6] scores) => (int64[?,3] y)
    <int64[1] most = {3}, float[1] overlap = {0.25}, float[1] least = {0.3}> {
        y = NonMaxSuppression<center_point_box=1>(boxes, scores, most, overlap, least)
    }"""
    check(text, {"boxes": CENTERS, "scores": SCORES})
