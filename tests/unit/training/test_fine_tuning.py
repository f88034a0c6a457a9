"""A step's micro-batches, its mixed precision, and what it trains."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc.runtime.executable import Executable

CLASSIFIER = """
input x: f32[{batch}, 64]
param first: f32[64, {width}] = Fill([64, {width}], 0.01)
param last: f32[{width}, 3] = TruncatedNormal([{width}, 3]) * 0.1
logits = Tanh(Tanh(x @ first)) @ last
output logits
"""
STATEFUL = """
input x: f32[2]
param `layer/w`: f32[2] = [1, 1]
state `layer/moving_mean`: f32[2] = [0, 0]
Assign(`layer/moving_mean`, `layer/moving_mean` * 10 + x)
loss = Sum(`layer/w` * RandomUniform([2], dtype=f32), [0])
output loss
"""
FROZEN = f"""
input x: f32[1, 40]
kernel = Const({normal(40, 40).tolist()}, dtype=f32)
moving_variance = Const({normal(40, 40, seed=1).tolist()}, dtype=f32)
bias = Const(0, dtype=f32, shape=[40])
y = x @ (kernel * moving_variance) + bias
output y
"""


def classifier(batch, width=8):
    module = gradc.parse(CLASSIFIER.format(batch=batch, width=width))
    return gradc.with_loss(module, "cross_entropy")


def stepped(step, *batch):
    results = gradc.compile(step)(*(step.initial[name] for name in step.donated), 0.5, *batch)
    return dict(zip(step.outputs, results, strict=True))


@pytest.mark.parametrize("batch", [2, pytest.param("batch", marks=pytest.mark.slow)])
def test_micro_batches_make_the_step_of_one_large_batch(batch):
    x, labels = normal(6, 64, dtype=np.float32), np.int32([0, 2, -100, 1, -100, -100])
    settings = {"optimizer": "momentum", "clip_norm": 0.5}
    whole = stepped(gradc.train_step(classifier(6), **settings), x, labels)
    step = gradc.train_step(classifier(batch), accumulate=3, **settings)
    for name, value in stepped(step, x.reshape(3, 2, 64), labels.reshape(3, 2)).items():
        assert_close(value, whole[name])


@pytest.mark.slow
def test_micro_batches_take_the_memory_of_one():
    def temporaries(count):
        step = gradc.train_step(classifier(128, width=1024), accumulate=count)
        return Executable(step, 1).memory().temporaries

    assert temporaries(16) == temporaries(2) < 2 * temporaries(1)


def test_micro_batches_assign_in_turn_and_draw_apart():
    module, x = gradc.parse(STATEFUL), np.float32([[1, 2], [3, 4]])
    step = gradc.train_step(module, accumulate=2)
    *_, moving_mean, seed, loss = run(step, **{**step.initial, "seed": 3}, learning_rate=0, x=x)
    assert (moving_mean.tolist(), seed) == ([13, 24], 4)
    assert_close(loss, np.mean([run(module, x[0], seed=own)[0] for own in (6, 7)]))


@pytest.mark.slow
def test_the_command_stacks_micro_batches(shell):
    Path("net.txt").write_text(CLASSIFIER.format(batch="batch", width=2))
    line = (
        "gradc run net.txt --loss cross_entropy --optimizer adamw --learning-rate 1 --accumulate 3"
    )
    assert shell(line).code == 0
    np.savez("data.npz", x=np.zeros((3, 5, 64), np.float32), labels=np.zeros((3, 5), np.int32))
    assert f"loss: f32[] = {np.log(3):.4f}" in shell(f"{line} --data data.npz").out


def test_mixed_precision_rounds_the_products_alone():
    exact, mixed = (gradc.train_step(classifier(6), compute_dtype=name) for name in ("f32", "bf16"))
    assert (mixed.inputs, mixed.outputs) == (exact.inputs, exact.outputs)
    lines = [line for line in gradc.lower(mixed).as_text().splitlines() if "bf16" in line]
    ops = [re.search(r"stablehlo\.(\w+)", line)[1] for line in lines]
    assert set(ops) <= {"convert", "dot_general", "transpose"}
    assert ops.count("dot_general") == 5
    batch = normal(6, 64, dtype=np.float32), np.int32([0, 1, 2] * 2)
    wanted, rounded = stepped(exact, *batch), stepped(mixed, *batch)
    assert wanted["loss"] != rounded["loss"]
    assert_close(rounded["first"], wanted["first"], 1e-3)


def test_mixed_precision_reaches_convolutions_but_not_decompositions(shell):
    program = """
    input x: f32[1, 4, 4, 2]
    param w: f32[2, 2, 2, 2]
    y = MatrixInverse(Conv(x, w, strides=[1, 1, 1, 1], padding="VALID")[:, :, :2])
    output y
    """
    text = shell("gradc - --compute-dtype bf16", program).out
    assert all("bf16" in line for line in text.splitlines() if "convolution" in line)
    assert text.count("to tensor<1x3x3x2xbf16>") + text.count("-> tensor<1x3x3x2xbf16>") == 1
    assert not any("bf16" in line for line in text.splitlines() if "dot_general" in line)


def test_what_is_frozen_has_no_state_and_is_not_copied():
    step = gradc.train_step(classifier(2, width=4096), "last", optimizer="adamw", clip_norm=1)
    assert step.donated == ("first", "last", "adam/count", "adam/mu/last", "adam/nu/last", "seed")
    run_step, frozen_bytes = Executable(step, 1), step.initial["first"].nbytes
    assert run_step.memory().temporaries < frozen_bytes / 2
    batch = np.float32(0.1), normal(2, 64, dtype=np.float32), np.int32([0, 1])
    *state, _ = run_step(*(step.initial[name] for name in step.donated), *batch)
    address = state[0].unsafe_buffer_pointer()
    assert run_step(*state, *batch)[0].unsafe_buffer_pointer() == address


def test_moving_statistics_are_not_trained():
    module = gradc.parse(STATEFUL)
    assert module.trainable == ("layer/w",)
    step = gradc.train_step(module, "layer/*", optimizer="momentum")
    assert step.donated == ("layer/w", "layer/moving_mean", "momentum/layer/w", "seed")


def test_a_pattern_that_also_takes_an_input_is_pointed_out():
    with pytest.warns(gradc.GraphWarning, match="matches the input 'x' too"):
        gradc.train_step(classifier(2), "*")


@pytest.mark.filterwarnings("ignore:.*inference graph")
def test_the_constants_of_a_frozen_graph_are_trained_by_pattern_or_name():
    module, x = gradc.parse(FROZEN), np.ones((1, 40), np.float32)
    step = gradc.train_step(module, ["ker*", "bias"])
    final, scale = stepped(step, x), step.initial["moving_variance"]
    assert_close(final["kernel"], step.initial["kernel"] - 0.5 * scale)
    assert_close(final["bias"], np.full(40, -0.5))
    assert_close(final["moving_variance"], scale)
    assert gradc.train_step(module, "x").donated == ("x", "seed")


def test_trainable_means_the_large_constants_of_a_frozen_graph(shell):
    code, out, err = shell("gradc - --optimizer momentum --weights start.safetensors", FROZEN)
    assert code == 0
    assert "the step trains its 1 constant" in err
    assert set(re.findall(r'"momentum/(\w+)"', out)) == {"kernel"}
