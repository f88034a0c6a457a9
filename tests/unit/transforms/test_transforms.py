"""What reverse and forward mode do with a graph's structure, and what `wrt` may say."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc

HEADER = "input a: f64[2, 3]\ninput b: f64[3]\n"
A, B = normal(2, 3), normal(3)
ONES = np.ones((2, 3))
MODEL = gradc.parse("""
input x: f64[2]
input count: i32[]
param w1: f64[2]
param w2: f64[2]
hidden = x * w1
y = Sum(hidden * w2, [0])
more = count + 1
z = hidden * hidden
output y, more, z
""")
X, W1, W2 = (normal(2, seed=seed) for seed in range(3))
ARGUMENTS = (X, 1, W1, W2)


@pytest.mark.parametrize(
    ("body", "da", "db"),
    [
        ("y = a * a + a + a", 2 * A + 2, 0 * B),  # Fan-out, and an unconnected input.
        ("y = a * b", B * ONES, A.sum(0)),
        ("y = a[:, :1] * b", np.array([[B.sum(), 0, 0]] * 2), np.full(3, A[:, 0].sum())),
        ("y = a * StopGradient(a * b)", A * B, 0 * B),
        ("_, row = Unpack(a)\ny = row * b", np.array([0 * B, B]), A[1]),
        ("y = a * Cast(Cast(b, DstT=i32), DstT=f64)", np.trunc(B) * ONES, 0 * B),
        ("y = a", ONES, 0 * B),
        ("y = [a * 2, b, b]", 2 * ONES, np.full(3, 2.0)),
    ],
)
def test_structure(body, da, db):
    results = run(f"{HEADER}{body}\nda, db = grad(y, [a, b])\noutput da, db", A, B)
    assert_close(results[0], da)
    assert_close(results[1], db)


def test_grad_ys_weigh_each_output():
    (db,) = run(f"{HEADER}db = grad([a * b, b * b], b, grad_ys=[a, 3])\noutput db", A, B)
    assert_close(db, (A * A).sum(0) + 6 * B)


def test_a_tensor_and_one_computed_from_it_each_get_a_total_derivative():
    db, dc = run(f"{HEADER}c = b * 2\ndb, dc = grad(c * b, [b, c])\noutput db, dc", A, B)
    assert_close(db, 4 * B)
    assert_close(dc, B)


def test_equal_operands_of_a_function_are_told_apart():
    text = f"{HEADER}def partial(p, q) {{ return grad(p * q * q, p) }}\ny = partial(b, b)\noutput y"
    assert_close(run(text, A, B)[0], B * B)


def test_both_results_of_an_op_carry_gradient():
    text = f"{HEADER}loss, delta = SoftmaxCrossEntropyWithLogits(a, Softmax(a * b))\n"
    module = gradc.parse(f"{text}y = loss[:, None] * delta\noutput y")
    assert gradc.check_gradients(module, [A, B]).findings == ()


def test_an_op_without_a_derivative_matters_only_on_the_path():
    text = f"{HEADER}y = PreventGradient(a, message='frozen') * b\noutput y"
    assert_close(run(gradc.grad(gradc.parse(text), "b"), A, B)[1], A.sum(0))
    with pytest.raises(gradc.UnsupportedError, match="PreventGradient: frozen") as raised:
        gradc.lower(gradc.grad(gradc.parse(text), "a"))
    assert raised.value.location.line == 3


@pytest.mark.parametrize(
    ("wrt", "names"),
    [
        ("trainable", ["grad_w1", "grad_w2"]),
        (["w?", "x:0"], ["grad_w1", "grad_w2", "grad_x"]),
        ("*", ["grad_x", "grad_w1", "grad_w2"]),
        (["hidden", "x", "x"], ["grad_hidden", "grad_x", "grad_x_1"]),
    ],
)
def test_wrt(wrt, names):
    assert list(gradc.grad(MODEL, wrt).outputs) == ["y", "more", "z", *names]


@pytest.mark.parametrize(
    ("wrt", "of", "message"),
    [
        ("count", None, r"with respect to 'count': it is i32\[\]"),
        ("v*", None, r"nothing matches 'v\*'"),
        ("hiden", None, "did you mean 'hidden'"),
        ([], None, "wrt is empty"),
        ("x", "more", "cannot differentiate 'more'"),
        ("x", "loss", "no output named 'loss'; the outputs are y, more, z"),
    ],
)
def test_bad_requests(wrt, of, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.grad(MODEL, wrt, of)


def test_a_gradient_can_be_differentiated_again():
    module = gradc.grad(gradc.grad(MODEL, "x", of="z"), "x", of="grad_x")
    assert list(module.outputs)[3:] == ["grad_x", "grad_x_1"]
    assert_close(run(module, *ARGUMENTS)[4], 2 * W1 * W1)


def test_vjp_takes_a_cotangent_for_each_floating_output():
    module = gradc.vjp(MODEL, "x")
    assert list(module.inputs)[4:] == ["cotangent_y", "cotangent_z"]
    assert_close(run(module, *ARGUMENTS, 2, [1, 0])[3], 2 * W1 * W2 + 2 * X * W1 * W1 * [1, 0])


def test_jvp_gives_a_tangent_for_each_floating_output():
    module = gradc.jvp(MODEL, "w2")
    assert list(module.outputs)[3:] == ["tangent_y", "tangent_z"]
    dy, dz = run(module, *ARGUMENTS, [1, 2])[3:]
    assert_close(dy, X * W1 @ [1, 2])
    assert_close(dz, np.zeros(2))


def test_transforms_leave_their_argument_as_it_was():
    before = gradc.lower(MODEL).as_text()
    gradc.lower(gradc.jvp(gradc.vjp(MODEL, "x"), "x"))
    assert gradc.lower(MODEL).as_text() == before
