"""A DynamicPartition by run-time data becomes selects where it can, and else has bounded sizes."""

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc.passes.padding.pad_sizes import needs_padding

HEAD = """
input x: f64[4, 2]
input mask: bool[4]
a, b = DynamicPartition(x, Cast(mask, DstT=i32), num_partitions=2)
i, j = DynamicPartition([3, 2, 1, 0], Cast(mask, DstT=i32), num_partitions=2)
"""


def test_each_row_follows_its_own_part():
    x = np.array([[4.0, 1], [-1, -2], [9, 16], [0, 3]])
    mask = np.array([True, False, True, False])
    program = f"{HEAD}y = DynamicStitch([i, j], [a * a * [1, 10], Sqrt(Identity(b))])\n"
    y, dx = run(f"{program}dx = grad(y, x)\noutput y, dx", x, mask)
    assert_close(y, [[0, 90], [3, 4], [1, 40], [2, 1]])
    assert_close(dx, [[1 / 4, 1 / 2], [-2, -40], [1 / 6, 1 / 8], [0, 60]])


def test_only_other_uses_need_padding():
    for part, is_padded in (("a", False), ("a - Sum(a, [0])", True)):
        module = gradc.parse(f"{HEAD}y = DynamicStitch([i, j], [{part}, b])\noutput y")
        assert needs_padding(module.main) == is_padded


@pytest.mark.parametrize(
    "use",
    [
        "Shape(a)",
        "DynamicStitch([i, j], [a - Sum(a, [0], keep_dims=true), b])",
        "DynamicStitch([i, j], [a + b, b])",
        "DynamicStitch([j, i], [a, b])",
        "DynamicStitch([i], [a])",
        "DynamicStitch([i, j + 1], [a, b])",
        "DynamicStitch([i * 0, j * 0], [a, b])",
    ],
)
def test_other_uses_give_what_constant_partitions_give(use):
    x, mask = np.arange(8.0).reshape(4, 2), np.array([True, False, True, False])
    program = f"{HEAD}y = {use}\noutput y"
    (expected,) = run(gradc.parse(program, values={"mask": mask}), x=x)
    assert_close(run(program, x, mask)[0], expected)
