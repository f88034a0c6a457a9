"""Custom gradients in both modes, to second order, in loops, and printed."""

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc.frontends.text.printer import print_module

X = np.float32([1, 2])


def program(gradient, forward="Floor(x)"):
    return f"""
        def backward(dy, x) {{ return {gradient} }}
        input x: f32[2]
        y = gradc.custom_gradient({forward}, x, x, ys=1, xs=1, backward=backward)
        output y
    """


def test_the_backward_function_is_differentiated_in_turn():
    first = gradc.grad(gradc.parse(program("dy * x * x")), "x")
    assert_close(run(gradc.grad(first, "x", of="grad_x"), X), [X, X * X, 2 * X])


def test_it_prints_and_parses_back():
    module = gradc.grad(gradc.parse(program("dy * x * x")), "x")
    assert_close(run(print_module(module), X), [X, X * X])


def test_the_forward_ops_need_no_derivative():
    module = gradc.parse(program("dy * 3", "PreventGradient(x)"))
    assert_close(run(gradc.jvp(module, "x"), X, X)[1], 3 * X)


@pytest.mark.parametrize(
    ("gradient", "tangent"),
    [
        ("SelectV2(x > 1, dy, 0)", [0, 2]),
        ("MulNoNan(x, dy) - dy / x", [0, 3]),
        ("Cumsum(dy, 0)", [3, 2]),
        ("ZerosLike(dy)", [0, 0]),
    ],
)
def test_forward_mode_transposes_a_linear_one(gradient, tangent):
    assert_close(run(gradc.jvp(gradc.parse(program(gradient)), "x"), X, X)[1], tangent)


@pytest.mark.parametrize(
    "gradient", ["ClipByValue(dy, -1, 1)", "dy + 1", "dy * dy", "x / dy", "x", "Sign(dy)"]
)
def test_forward_mode_refuses_any_other(gradient):
    module = gradc.parse(program(gradient))
    gradc.lower(gradc.grad(module, "x"))
    with pytest.raises(gradc.UnsupportedError, match="not linear in the cotangent"):
        gradc.lower(gradc.jvp(module, "x"))


@pytest.mark.parametrize(
    ("gradient", "cause"),
    [("Mystery(dy)", "unsupported op Mystery"), ("Sum(dy, 0)", r"a gradient to be \(f32\[2\]\)")],
)
def test_a_faulty_one_blocks_only_its_use(gradient, cause):
    module = gradc.parse(program(gradient))
    assert_close(run(module, X), [X])
    with pytest.raises(gradc.UnsupportedError, match=f"cannot use this custom gradient: .*{cause}"):
        gradc.lower(gradc.grad(module, "x"))
