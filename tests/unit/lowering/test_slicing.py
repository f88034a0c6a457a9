"""Slices agree with NumPy's, at constant positions and at run-time ones."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc.lowering.builder import Builder, constant
from gradc.lowering.folding import known

X = normal(6, 3)
HEAD = "input x: f64[6, 3]\ninput i: i32[]\ninput j: i32[]\n"


def test_constant_subscripts_match_numpy():
    bounds = (None, -7, -2, 0, 1, 6, 9)
    ranges = [slice(a, b, step) for a in bounds for b in bounds for step in (1, 2, -1, -3)]
    others = [np.s_[-1], np.s_[..., 1], np.s_[None, 2, ..., None], np.s_[1, ..., 2], np.s_[:, None]]
    with Builder():
        for subscript in [*ranges, *others]:
            assert_close(known(constant(X)[subscript]), X[subscript])


@pytest.mark.parametrize(
    ("subscript", "i", "same"),
    [
        ("i, 1:", -2, np.s_[-2, 1:]),
        ("i:i + 2, ::-1", -3, np.s_[-3:-1, ::-1]),
        ("i * 2:(i + 1) * 2, 0", 2, np.s_[4:6, 0]),
        ("i:i - 4:-2, None", 5, np.s_[5:1:-2, None]),
    ],
)
def test_run_time_start_with_constant_length(subscript, i, same):
    program = f"{HEAD}y = x[{subscript}]\ndx = grad(y * y, x)\noutput y, dx"
    y, dx = run(program, X, np.int32(i), np.int32(0))
    expected = np.zeros_like(X)
    expected[same] = 2 * X[same]
    assert_close(y, X[same])
    assert_close(dx, expected)


def test_slices_that_differ_only_in_run_time_length_do_not_share_a_shape():
    module = gradc.parse(f"{HEAD}a = x[i:i + 1]\nb = x[i:i + 4]\noutput a, b")
    assert [type.shape for type in module.outputs.values()] == [(1, 3), (4, 3)]
    assert_close(run(f"{HEAD}a = x[i:j + 1]\noutput a", X, np.int32(1), np.int32(2))[0], X[1:3])


def test_range_and_slice_may_start_at_run_time():
    program = f"{HEAD}r = Range(i, i + 5, 2)\ns = Slice(x, [i, 1], [2, -1])\noutput r, s"
    r, s = run(program, X, np.int32(3), np.int32(0))
    assert_close(r, [3, 5, 7])
    assert_close(s, X[3:5, 1:])


def test_run_time_slice_past_the_edge_is_moved_inside():
    (y,) = run(f"{HEAD}y = x[i:i + 2]\noutput y", X, np.int32(5), np.int32(0))
    assert_close(y, X[4:])
