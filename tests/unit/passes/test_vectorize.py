"""`vectorize` against running a function once for each row."""

import itertools

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc.compiler.module import anonymous_module
from gradc.passes.vectorize import vectorize

PROGRAMS = {
    "windows": """
input x: f64[2, 4, 4, 2]
input w: f64[2, 2, 2, 3]
features = Conv2D(x, w, strides=[1, 1, 1, 1], padding="SAME")
y = MaxPool(features, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
""",
    "products and indices": """
input x: f64[2, 3, 4]
input w: f64[2, 4, 3]
largest, _ = TopKV2(Pad(x @ w, [[0, 0], [1, 0], [0, 1]])[:, ::-1], 2)
y = largest * GatherV2(x, ArgMax(w[0, :, 0], 0), 2)[0, 1]
""",
    "loops and branches": """
input x: f64[3]
input w: f64[]
def more(i, v) { return i < 3 }
def step(i, v) { return i + 1, Sin(v * w) }
def keep(v) { return v }
def flip(v) { return -v * v }
_, v = While([0, x], cond=more, body=step)
y = If(w > 0, [v], then_branch=keep, else_branch=flip)
""",
}
CASES = [*itertools.product(PROGRAMS, [(0,), (1,), (0, 1)]), ("images", (0,)), ("images", (1,))]
PROGRAMS["images"] = PROGRAMS["windows"]  # These are mapped as TensorFlow's ops.


@pytest.mark.parametrize(("name", "mapped"), CASES)
def test_each_row_is_computed_and_shared_gradients_are_summed(name, mapped):
    module = gradc.parse(PROGRAMS[name] + "dx, dw = grad(y * y, [x, w])\noutput y, dx, dw")
    function = module.main if name == "images" else gradc.lower(module).legalized.main
    summed = [1 + index for index in (0, 1) if index not in mapped]
    stacks = [normal(3, *param.shape, seed=5) for param in function.params]
    given = [stack if index in mapped else stack[0] for index, stack in enumerate(stacks)]
    found = run(anonymous_module(vectorize(function, 3, mapped, summed)), *given)
    one = gradc.compile(module)
    rows = [one(*(s[row * (i in mapped)] for i, s in enumerate(stacks))) for row in range(3)]
    for index, results in enumerate(zip(*rows, strict=True)):
        assert_close(found[index], np.sum(results, 0) if index in summed else np.stack(results))
