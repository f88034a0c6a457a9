"""On four virtual devices a module gives one device's results, and exchanges only sums."""

import re

import jax
import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc

NETWORK = """
input images: f64[8, 6, 6, 3]
input labels: i64[8]
param filter: f64[3, 3, 3, 4]
param weights: f64[36, 8]
param scale: f32[4] = Fill([4], 1.0)
state mean: f32[4] = Fill([4], 0.0)
features = Cast(Conv2D(images, filter, strides=[1, 1, 1, 1], padding="SAME"), DstT=f32)
normalized, new_mean, variance, _, _, _ = FusedBatchNormV3(
    features, scale, scale, mean, scale, is_training=True, exponential_avg_factor=0.5)
updated = Assign(mean, new_mean)
pooled = MaxPool(normalized, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
kept = Cast(pooled * RandomUniform([8, 3, 3, 4], dtype=f32), DstT=f64)
losses, _ = SparseSoftmaxCrossEntropyWithLogits(Reshape(kept, [8, 36]) @ weights, labels)
loss = Mean(losses, [0])
output loss, variance, updated
"""
LINEAR = "input x: f32[8, 4]\nparam w: f32[4, 6]\ny = Tanh(x @ w)\noutput y"
X, W = normal(8, 4, dtype=np.float32), normal(4, 6, dtype=np.float32)


@pytest.fixture
def devices(device):
    found = jax.devices(device.platform)
    if len(found) < 4:
        pytest.skip(f"needs 4 devices, and JAX finds {len(found)}")
    return found[:4]


@pytest.fixture
def split(devices):
    return jax.NamedSharding(jax.make_mesh((4,), ("batch",), devices=devices), jax.P("batch"))


def exchanges(executable):
    kinds = "all-reduce|all-gather|all-to-all|collective-permute|reduce-scatter"
    return set(re.findall(rf" ({kinds})(?:-start)?\(", executable.as_text()))


def test_a_split_batch_gives_the_statistics_draws_and_gradients_of_the_whole(split):
    module = gradc.grad(gradc.parse(NETWORK, state=True), "trainable")
    inputs = normal(8, 6, 6, 3), np.arange(8), normal(3, 3, 3, 4), normal(36, 8)
    executable = gradc.compile(module, in_shardings={"images": split, "labels": split})
    results, expected = executable(*inputs), run(module, *inputs)
    for result, wanted in zip(results, expected, strict=True):
        assert result.dtype == wanted.dtype
        assert_close(result, wanted, 1e-4)
    assert exchanges(executable) == {"all-reduce"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("image", "filter", "op"),
    [
        ((4, 18, 18, 32), (3, 3, 32, 8), "Conv2D"),
        ((4, 8, 8, 3), (3, 3, 3, 8), "Conv2D"),
        ((4, 8, 8, 32), (1, 1, 32, 8), "Conv2D"),
        ((4, 4, 4, 128), (3, 3, 128, 32), "Conv2D"),
        ((4, 8, 8, 4), (3, 3, 4, 2), "DepthwiseConv2dNative"),
    ],
)
def test_no_form_of_convolution_gathers_the_batch(split, image, filter, op):
    program = f"""
input x: f64{list(image)}
param w: f64{list(filter)}
y = Square({op}(x, w, strides=[1, 1, 1, 1], padding="SAME"))
output y
"""
    module, inputs = gradc.grad(gradc.parse(program), ["x", "w"]), (normal(*image), normal(*filter))
    executable = gradc.compile(module, in_shardings=[split, None])
    assert exchanges(executable) == {"all-reduce"}
    for result, expected in zip(executable(*inputs), run(module, *inputs), strict=True):
        assert_close(result, expected)


def test_weights_and_results_can_be_split_too(devices):
    mesh = jax.make_mesh((2, 2), ("batch", "model"), devices=devices)
    rows, columns = (
        jax.NamedSharding(mesh, spec) for spec in (jax.P("batch"), jax.P(None, "model"))
    )
    module = gradc.grad(gradc.parse(LINEAR), ["w"])
    executable = gradc.compile(
        module, in_shardings=[rows, columns], out_shardings={"grad_w": columns}
    )
    with jax.set_mesh(mesh):
        y, gradient = executable(jax.device_put(X, rows), w=W)
    assert [shard.data.shape for shard in gradient.addressable_shards] == [(4, 3)] * 4
    assert_close(y, np.tanh(X @ W))
    assert_close(gradient, X.T @ (1 - np.tanh(X @ W) ** 2))
    assert_close(executable(X, gradient)[0], np.tanh(X @ np.asarray(gradient)), 1e-4)


def test_a_training_step_keeps_its_state_on_the_mesh(split):
    program = "input x: f32[8, 4]\nparam w: f32[4, 6]\nloss = Sum(Tanh(x @ w), [0, 1])\noutput loss"
    step = gradc.train_step(gradc.parse(program), optimizer="sgd")
    executable = gradc.compile(step, in_shardings={"x": split})
    first, seed, _ = executable(W, 0, 0.1, X)
    second, *_ = executable(first, seed, 0.1, X)
    expected = W
    for _ in range(2):
        expected = expected - 0.1 * X.T @ (1 - np.tanh(X @ expected) ** 2)
    assert_close(second, expected)
    with pytest.raises(gradc.Error, match="'w' was donated to an earlier call"):
        executable(first, seed, 0.1, X)


def test_a_named_batch_is_checked_at_each_size(split):
    double = gradc.compile(gradc.parse("input x: f32[b]\ny = x + x\noutput y"), in_shardings=split)
    assert_close(double(X[:, 0])[0], 2 * X[:, 0])
    with pytest.raises(gradc.Error, match="the size 6 of its axis 0 is not a multiple of 4"):
        double(W[0])


def test_shardings_that_do_not_fit_are_refused(split, devices):
    other = jax.NamedSharding(jax.make_mesh((2,), ("batch",), devices=devices[:2]), jax.P())
    refusals = {
        r"cannot split 'w', which is f32\[4,6\], over 4 devices": {
            "in_shardings": {"w": split.update(spec=jax.P(None, "batch"))}
        },
        "too few axes": {"out_shardings": split.update(spec=jax.P(None, None, "batch"))},
        r"has 2 inputs \(x, w\), but 1 sharding": {"in_shardings": [split]},
        "no output named 'z'": {"out_shardings": {"z": split}},
        "on one mesh": {"in_shardings": [split, other]},
        "must be a jax.NamedSharding": {"in_shardings": jax.P("batch")},
        "cannot be given with a device": {"in_shardings": split, "device": "cpu"},
    }
    for message, arguments in refusals.items():
        with pytest.raises(gradc.Error, match=message):
            gradc.compile(gradc.parse(LINEAR), **arguments)


@pytest.mark.slow
def test_the_command_splits_each_micro_batch(shell, devices):
    program = "input x: f32[8, 6]\nparam w: f32[6, 4] = 0.5\ny = Tanh(x @ w)\noutput y"
    step = "gradc run - --loss mse --optimizer sgd --learning-rate 1 --accumulate 3"
    for flags in ("-o one.npz", "-o four.npz --data-parallel 4"):
        assert shell(f"{step} {flags}", program).code == 0
    assert_close(np.load("four.npz")["w"], np.load("one.npz")["w"])


def test_the_command_splits_the_batch_and_not_the_weights(shell, devices):
    # `w` is an input that comes first, as a GraphDef's weights may, and 4 does not divide it.
    program = "input w: f32[6, 4]\ninput x: f32[8, 6]\ny = Tanh(x @ w)\noutput y"
    for flags in ("-o one.npz", "-o four.npz --data-parallel 4"):
        assert shell(f"gradc run - --wrt w {flags}", program).code == 0
    with np.load("one.npz") as one, np.load("four.npz") as four:
        assert list(four) == ["y", "grad_w"]
        for name in one:
            assert_close(four[name], one[name])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--data-parallel 4", "the batch of 2 does not divide among 4 devices: 'x' is f32[2]"),
        ("--data-parallel 4096", "split over 4096"),
        ("--processes 2", "need all of --coordinator"),
        (
            "--data-parallel 3 --coordinator 127.0.0.1:1 --processes 2 --process-id 0",
            "multiple of 2",
        ),
        ("--data-parallel 2 --coordinator 127.0.0.1:1 --processes 2 --process-id 2", "from 0 to 1"),
    ],
)
def test_the_command_refuses(shell, devices, flags, message):
    outcome = shell(f"gradc run model.txt --data in.npz {flags}")
    assert outcome.code == 1
    assert message in outcome.err
