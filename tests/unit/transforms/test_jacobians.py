"""`jacobian` and `hessian` against closed forms."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc

LAYER = """\
input x: f64[3]
param w: f64[2, 3]
a = w @ x
y = Sin(a)
total = Sum(y, [0])
output y, total
"""
X, W = normal(3), normal(2, 3)
modes = pytest.mark.parametrize("mode", ["reverse", "forward"])


@modes
def test_jacobian(mode):
    module = gradc.jacobian(gradc.parse(LAYER), ["x", "w", "a"], mode=mode)
    assert list(module.outputs) == ["y", "total", "jacobian_x", "jacobian_w", "jacobian_a"]
    *_, by_x, by_w, by_a = run(module, X, W)
    slopes = np.diag(np.cos(W @ X))
    assert_close(by_a, slopes)
    assert_close(by_x, slopes @ W)
    assert_close(by_w, slopes[:, :, None] * X)


@modes
def test_jacobian_of_a_scalar_is_its_gradient(mode):
    module = gradc.jacobian(gradc.parse(LAYER), "x", of="total", mode=mode)
    assert_close(run(module, X, W)[-1], np.cos(W @ X) @ W)


@modes
def test_empty_and_unconnected_tensors(mode):
    text = "input x: f32[2]\ninput e: f32[0]\ninput u: f32[]\ny = Cast(x, DstT=f64)\noutput y"
    module = gradc.jacobian(gradc.parse(text), ["x", "e", "u"], mode=mode)
    _, by_x, by_empty, by_unused = run(module, [1, 2], [], 3)
    assert by_x.dtype == np.float32
    assert_close(by_x, np.eye(2))
    assert_close(by_empty, np.zeros((2, 0)))
    assert_close(by_unused, np.zeros(2))


def test_hessian_has_a_block_for_each_pair():
    module = gradc.hessian(gradc.parse(LAYER), ["x", "w"], of="total")
    assert list(module.outputs)[2:] == ["hessian_x", "hessian_x_w", "hessian_w_x", "hessian_w"]
    xx, xw, wx, ww = run(module, X, W)[2:]
    first, second = np.cos(W @ X), -np.sin(W @ X)
    mixed = np.einsum("i,ij,k->jik", second, W, X) + np.einsum("i,jk->jik", first, np.eye(3))
    assert_close(xx, W.T @ np.diag(second) @ W)
    assert_close(xw, mixed)
    assert_close(wx, mixed.transpose(1, 2, 0))
    assert_close(ww, np.einsum("il,j,k->ijlk", np.diag(second), X, X))


def test_a_jacobian_can_be_differentiated():
    cube = gradc.parse("input x: f64[3]\ny = x * x * x\noutput y")
    module = gradc.grad(gradc.jacobian(cube, "x"), "x", of="jacobian_x")
    assert_close(run(module, X)[-1], 6 * X)


def test_hessian_through_a_loop_whose_count_depends_on_data():
    text = """
    def small(y) { return Sum(y, [0]) < 50 }
    def square(y) { return y * y }
    input x: f64[2]
    y = While([x], cond=small, body=square)
    output y
    """
    x = np.array([2.0, 1.0])
    assert_close(run(gradc.hessian(gradc.parse(text), "x"), x)[-1], np.diag(56 * x**6))


def test_the_graph_does_not_grow_with_the_matrix():
    def lines(size):
        module = gradc.parse(f"input x: f32[{size}]\ny = Tanh(x)\noutput y")
        return gradc.lower(gradc.jacobian(module, "x")).as_text().count("\n")

    assert lines(10_000) == lines(100_000)


def test_complex_rows_are_gradients():
    module, z = gradc.parse("input z: c128[2]\ny = z * z\noutput y"), normal(2, dtype=complex)
    assert_close(run(gradc.jacobian(module, "z"), z)[-1], np.diag(np.conj(2 * z)))
    with pytest.raises(gradc.Error, match="needs reverse mode"):
        gradc.jacobian(module, "z", mode="forward")


def test_an_unknown_mode_is_refused():
    with pytest.raises(gradc.Error, match="'forward' or 'reverse', not 'both'"):
        gradc.jacobian(gradc.parse(LAYER), "x", mode="both")
