"""A DynamicPartition by run-time data works if, and only if, it can become selects."""

import numpy as np
import pytest
from harness import assert_close, run

import gradc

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


@pytest.mark.parametrize(
    "use",
    [
        "a",
        "Shape(a)",
        "DynamicStitch([i, j], [a - Sum(a, [0], keep_dims=true), b])",
        "DynamicStitch([i, j], [a + x, b])",
        "DynamicStitch([i, j], [a + b, b])",
        "DynamicStitch([j, i], [a, b])",
        "DynamicStitch([i], [a])",
        "DynamicStitch([i, j + 1], [a, b])",
        "DynamicStitch([i * 0, j * 0], [a, b])",
    ],
)
def test_other_uses_are_refused(use):
    with pytest.raises(gradc.Error, match="operand 'partitions' to be a constant") as raised:
        gradc.parse(f"{HEAD}y = {use}\noutput y")
    assert raised.value.location.line in (4, 5)


def test_indices_must_be_partitioned_like_the_data():
    other = (
        "k, l = DynamicPartition([0, 1, 2, 3], Cast(LogicalNot(mask), DstT=i32), num_partitions=2)"
    )
    with pytest.raises(gradc.Error, match="operand 'partitions' to be a constant"):
        gradc.parse(f"{HEAD}{other}\ny = DynamicStitch([k, l], [a, b])\noutput y")
