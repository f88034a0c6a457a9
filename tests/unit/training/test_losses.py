"""`with_loss`: its values, ignored labels, and the logits behind an output."""

import jax
import numpy as np
import optax
import pytest
from harness import assert_close, normal, run, uniform
from scipy.special import log_softmax, softmax

import gradc

X = normal(2, 3, 4, dtype=np.float32)
LABELS = np.int32([[0, -100, 3], [2, 1, -100]])
STEEP = 200 * X  # Most probabilities round to 0 or 1.


def model(expression):
    return gradc.parse(f"input x: f32[2, 3, 4]\ne = Exp(x / 8)\ny = {expression}\noutput y")


def cross_entropy(logits, labels):
    chosen = np.take_along_axis(log_softmax(logits, -1), np.maximum(labels, 0)[..., None], -1)
    return -chosen[labels != -100].mean()


def test_the_loss_comes_first_and_its_gradient_skips_ignored_labels():
    module = gradc.grad(gradc.with_loss(model("x * 1"), "cross_entropy"), "x")
    assert str(module.inputs["labels"]) == "i32[2,3]"
    assert list(module.outputs) == ["loss", "y", "grad_x"]
    loss, _, gradient = run(module, X, LABELS)
    assert_close(loss, cross_entropy(X, LABELS))
    slopes = softmax(X, -1) - (LABELS[..., None] == np.arange(4))
    assert_close(gradient, slopes * (LABELS[..., None] != -100) / 4)
    loss, _, gradient = run(module, X, np.full_like(LABELS, -100))
    assert (loss, gradient.any()) == (0, False)
    assert np.isnan(run(module, X, LABELS + 1)[0])


@pytest.mark.parametrize(
    ("expression", "logits", "labels"),
    [
        ("Identity(Softmax(x))", STEEP, LABELS),
        ("Reshape(Cast(Softmax(x), DstT=f16), [6, 4, 1])", STEEP[..., None, :], LABELS[..., None]),
        ("Transpose(Softmax(x), [0, 2, 1])", STEEP, LABELS),
        ("Softmax(x)[:, -1]", STEEP[:, -1], LABELS[:, -1]),
        ("e / Sum(e, [2], keep_dims=true)", STEEP / 8, LABELS),
    ],
)
def test_a_softmax_gives_its_logits(expression, logits, labels):
    module = gradc.with_loss(model(expression), "cross_entropy")
    given = labels.reshape(module.inputs["labels"].shape)
    assert_close(run(module, STEEP, given)[0], cross_entropy(logits, labels), 1e-3)


@pytest.mark.parametrize(
    ("ours", "theirs", "activation"),
    [
        ("cross_entropy", optax.softmax_cross_entropy_with_integer_labels, jax.nn.softmax),
        ("binary_cross_entropy", optax.sigmoid_binary_cross_entropy, jax.nn.sigmoid),
    ],
)
def test_the_logits_are_found_in_stablehlo(ours, theirs, activation):
    module = gradc.with_loss(gradc.parse(jax.jit(activation).lower(X).as_text()), ours)
    labels = np.ones(module.inputs["labels"].shape, module.inputs["labels"].dtype)
    assert_close(run(module, STEEP, labels)[0], jax.jit(theirs)(STEEP, labels).mean())


def test_binary_cross_entropy_takes_logits_and_mse_takes_the_output_as_it_is():
    labels = uniform(0, 1, *X.shape, dtype=np.float32)
    wanted = (np.logaddexp(0, STEEP) - labels * STEEP).mean()
    for expression in ("x * 1", "Sigmoid(x)"):
        module = gradc.with_loss(model(expression), "binary_cross_entropy")
        assert_close(run(module, STEEP, labels)[0], wanted)
    loss, y = run(gradc.with_loss(model("Sigmoid(x)"), "mse"), X, labels)
    assert_close(loss, np.square(y - labels).mean())


def test_labels_follow_named_sizes_and_the_width_of_ids():
    text = "input ids: i64[batch, n]\nparam t: f32[5, 5]\ny = GatherV2(t, ids, 0)\noutput ids, y"
    module = gradc.with_loss(gradc.parse(text), "cross_entropy", of="y")
    assert module.inputs["labels"] == module.inputs["ids"]
    table, labels = normal(5, 5, dtype=np.float32), LABELS.astype(np.int64)
    loss, *_ = gradc.compile(module)(labels % 5, table, labels)
    assert_close(loss, cross_entropy(table[labels % 5], labels))


@pytest.mark.parametrize(
    ("expression", "loss", "message"),
    [
        ("x * 1", "hinge", "the losses are cross_entropy, binary_cross_entropy, mse"),
        ("x[..., :1]", "cross_entropy", "binary_cross_entropy takes a single one"),
        ("Softmax(x)[..., 1]", "binary_cross_entropy", "no axis of it holds all the classes"),
        ("Reshape(Softmax(x), [2, 12])", "cross_entropy", "no axis of it holds all the classes"),
        ("Complex(x, x)", "mse", "needs a real output"),
    ],
)
def test_refusals(expression, loss, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.with_loss(model(expression), loss)


def test_the_commands_add_labels(shell):
    np.savez("data.npz", **np.load("in.npz"), labels=np.float32([1, 2]))
    assert "loss: f32[] = 10." in shell("gradc run model.txt --loss mse --of z --data data.npz").out
    assert "grad_w" in shell("gradc run model.txt --loss mse --of z --wrt w").out
