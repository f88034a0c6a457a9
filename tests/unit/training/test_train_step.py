"""Training steps: their signature, agreement with optax, state, donation, and the commands."""

import warnings
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from harness import assert_close, normal, run

import gradc
from gradc.runtime.executable import Executable
from gradc.runtime.weights import read_weights

MODEL = """
input x: f64[5, 3]
param w: f64[3, 2] = [[0.5, -1], [0.25, 2], [1, 0.1]]
param b: f64[2] = [0.1, -0.2]
y = Tanh(x @ w + b)
loss = Mean(Square(y - 0.5), [0, 1])
output y, loss
"""
STATEFUL = """
input x: f32[8, 1, 1, 2]
param scale: f32[2] = [1, 1]
state moving_mean: f32[2] = [0, 0]
state moving_variance: f32[2] = [1, 1]
y, mean, variance = FusedBatchNormV3(
    x, scale, [0, 0], moving_mean, moving_variance, exponential_avg_factor=0.25)
Assign(moving_mean, mean)
Assign(moving_variance, variance)
loss = Sum(y * RandomUniform([8, 1, 1, 2], dtype=f32), [0, 1, 2, 3])
output loss
"""
EMBEDDING = """
input ids: i32[4]
param table: f32[{rows}, 8]
loss = Sum(Square(GatherV2(table, ids, 0)) * GatherNd(table, [[1], [2], [1], [0]]), [0, 1])
output loss
"""
SCHEDULED = optax.apply_if_finite(optax.adagrad(optax.linear_schedule(1.0, 0.1, 10)), 3)
NOISY = optax.chain(optax.add_noise(0.1, 0.5, key=1), optax.polyak_sgd())


def first_state(step):
    return [step.initial[name] for name in step.donated]


def clipped_adamw(rate, clip_norm, weight_decay):
    clip = optax.clip_by_global_norm(clip_norm)
    return optax.chain(clip, optax.adamw(rate, weight_decay=weight_decay))


def test_the_signature():
    step = gradc.train_step(gradc.parse(MODEL), ["b", "w"], of="loss", optimizer="adam")
    state = ["w", "b", "adam/count", "adam/mu/w", "adam/mu/b", "adam/nu/w", "adam/nu/b", "seed"]
    assert list(step.inputs) == [*state, "learning_rate", "x"]
    assert list(step.outputs) == [*state, "loss"]
    assert list(step.donated) == list(step.initial) == state
    assert gradc.lower(step).as_text().count("tf.aliasing_output") == len(state)


@pytest.mark.parametrize(
    ("name", "settings", "theirs"),
    [
        ("sgd", {}, optax.sgd),
        ("momentum", {}, lambda rate: optax.sgd(rate, momentum=0.9)),
        ("momentum", {"momentum": 0.5, "nesterov": True}, optax.sgd),
        ("adam", {}, optax.adam),
        ("adam", {"b1": 0.8, "b2": 0.9, "eps": 0.1, "eps_root": 0.2, "nesterov": True}, optax.adam),
        ("adamw", {}, optax.adamw),
        ("adamw", {"weight_decay": 0.3, "clip_norm": 0.2}, clipped_adamw),
        (SCHEDULED, {}, lambda rate: optax.chain(SCHEDULED, optax.scale(rate))),
        pytest.param(
            NOISY, {}, lambda rate: optax.chain(NOISY, optax.scale(rate)), marks=pytest.mark.slow
        ),
    ],
)
def test_twenty_steps_agree_with_optax(name, settings, theirs):
    step = gradc.train_step(gradc.parse(MODEL), of="loss", optimizer=name, **settings)
    ours, state = Executable(step, 1, quick=True), first_state(step)
    optimizer = theirs(0.05, **settings)

    def loss_of(weights, x):
        return jnp.mean((jnp.tanh(x @ weights["w"] + weights["b"]) - 0.5) ** 2)

    @jax.jit
    def update(weights, slots, x):
        loss, gradients = jax.value_and_grad(loss_of)(weights, x)
        changes, slots = optimizer.update(gradients, slots, weights, value=loss)
        return optax.apply_updates(weights, changes), slots, loss

    with jax.enable_x64(True):
        weights = {"w": state[0], "b": state[1]}
        slots = optimizer.init(weights)
        for number in range(20):
            x = normal(5, 3, seed=number)
            *state, loss = ours(*state, 0.05, x)
            weights, slots, their_loss = update(weights, slots, x)
    final = dict(zip(step.outputs, [*state, loss], strict=True))
    for key, wanted in {**weights, "seed": 20, "loss": their_loss}.items():
        assert_close(final[key], wanted, 1e-6)


def test_an_optax_step_is_portable_and_its_state_is_named_by_paths():
    decayed = optax.adamw(0.1, weight_decay=0.5, mask={"w": True, "b": False})
    step = gradc.train_step(gradc.parse(MODEL), of="loss", optimizer=decayed)
    moments = [f"optax/0/{moment}/{name}" for moment in ("mu", "nu") for name in "bw"]
    assert step.donated == ("w", "b", "optax/0/count", *moments, "seed")
    assert step.initial["learning_rate"] == 1
    assert "custom_call" not in gradc.lower(step).as_text()


def test_an_optax_state_that_starts_from_a_missing_value_is_refused():
    module = gradc.parse("param w: f32[2]\nloss = w * w\noutput loss")
    assert not gradc.train_step(module, optimizer=optax.adam(1.0)).initial["optax/0/mu/w"].any()
    with pytest.raises(gradc.Error, match="starts from 'w', which has no value"):
        gradc.train_step(module, optimizer=optax.contrib.dog(1.0))


@pytest.mark.parametrize(("dtype", "start"), [("f16", "[1, -2]"), ("c64", "[1j, -2]")])
def test_adam_moves_each_element_by_the_learning_rate_at_first(dtype, start):
    squares = "Square(w * 1e-2)" if dtype == "f16" else "Square(ComplexAbs(w))"
    module = gradc.parse(f"param w: {dtype}[2] = {start}\nloss = {squares}\noutput loss")
    step = gradc.train_step(module, optimizer="adam")
    w = step.initial["w"]
    assert_close(run(step, *first_state(step), 0.25)[0], w - 0.25 * w / abs(w))


def test_a_variable_that_is_not_trained_passes_and_an_input_can_be_trained():
    step = gradc.train_step(gradc.parse(MODEL), ["x"], of="loss")
    assert list(step.inputs) == ["x", "w", "b", "seed", "learning_rate"]
    x, w, *_ = run(step, x=normal(5, 3), learning_rate=1, **step.initial)
    gradient = run(gradc.grad(gradc.parse(MODEL), "x", "loss"), normal(5, 3))[-1]
    assert_close(x, normal(5, 3) - gradient)
    assert_close(w, step.initial["w"])


def test_statistics_and_the_random_state_advance():
    with warnings.catch_warnings(action="error"):
        step = gradc.train_step(gradc.parse(STATEFUL))
    assert step.donated == ("scale", "moving_mean", "moving_variance", "seed")
    execute, x = Executable(step, 1, quick=True), normal(8, 1, 1, 2, dtype=np.float32)
    *state, first_loss = execute(*first_state(step), 0.0, x)
    _, mean, _, seed, second_loss = execute(*state, 0.0, x)
    assert_close(mean, (1 - 0.75**2) * x.mean((0, 1, 2)))
    assert int(seed) == 2
    assert first_loss != second_loss


def test_buffers_are_donated_and_numpy_arrays_are_left_alone():
    step = gradc.train_step(gradc.parse(MODEL), of="loss")
    execute, before = Executable(step, 1, quick=True), step.initial["w"].copy()
    for _ in range(3):  # Later calls take a shortcut.
        *state, _ = execute(*first_state(step), np.float64(1), normal(5, 3))
        execute(*state, np.float64(1), normal(5, 3))
        assert all(value.is_deleted() for value in state)
    assert_close(step.initial["w"], before)
    with pytest.raises(gradc.Error, match="'w' was donated to an earlier call"):
        execute(*state, np.float64(1), normal(5, 3))


def test_a_table_is_updated_by_rows():
    module = gradc.parse(EMBEDDING.format(rows=5))
    ids, table = np.int32([3, 3, -1, 7]), normal(5, 8, dtype=np.float32)
    gradient = run(gradc.grad(module, "table"), ids, table)[-1]
    assert_close(run(gradc.train_step(module), table, 0, 0.5, ids)[0], table - 0.5 * gradient)


@pytest.mark.parametrize("remat", [False, True])
def test_a_step_makes_no_second_table(remat):
    step = gradc.train_step(gradc.parse(EMBEDDING.format(rows=100_000)), remat=remat)
    memory = Executable(step, 1).memory()
    assert memory.aliased > 100_000 * 8 * 4
    assert memory.temporaries < 10_000


def test_tables_that_read_each_other_are_written_in_place():
    text = EMBEDDING.format(rows=100_000).replace("loss =", "param other: f32[100000, 8]\nloss =")
    step = gradc.train_step(gradc.parse(text.replace("GatherNd(table", "GatherNd(other")))
    assert Executable(step, 1).memory().temporaries < 10_000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("exponential_avg_factor=0.25", "is_training=false", "inference graph: this batch norm"),
        ("Assign", "AddV2", "nothing assigns this batch norm's moving statistics"),
        ("y, mean,", "y = x - moving_mean\nloss = y * scale\noutput loss#", "nothing updates"),
    ],
)
def test_a_step_says_what_it_leaves_fixed(old, new, message):
    with pytest.warns(gradc.GraphWarning, match=message):
        gradc.train_step(gradc.parse(STATEFUL.replace(old, new).partition("#")[0]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "lion"}, "the optimizers are sgd, momentum, adam, adamw, and transf"),
        ({"optimizer": optax.lion}, "unknown optimizer"),
        ({"optimizer": optax.lion(0.1), "b1": 0.5}, "give 'b1' to optax"),
        ({"optimizer": optax.lbfgs()}, "value_fn"),
        ({"optimizer": optax.lookahead(optax.sgd(1), 2, 0.5)}, "the optimizer's update failed"),
        ({"clip_norm": 0}, "clip_norm must be a finite number above 0"),
        ({"accumulate": 0}, "a count of micro-batches"),
        ({"compute_dtype": "f16"}, "the compute dtype is f32 or bf16"),
        ({"momentum": 0.9}, "sgd has no hyperparameter 'momentum'"),
        ({"optimizer": "adam", "b1": 1}, "below 1"),
        ({"optimizer": "adam", "eps": float("nan")}, "eps must be a finite number"),
        ({"learning_rate": 0.1}, "an argument of the step"),
        ({"wrt": "y"}, "cannot train 'y'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.train_step(gradc.parse(MODEL), **settings)


def test_the_commands_export_run_and_resume(shell):
    Path("net.txt").write_text(MODEL)
    np.savez("x.npz", x=normal(5, 3))
    step = "net.txt --of loss --optimizer momentum --momentum 0.5"
    assert shell(f"gradc {step} --weights first.safetensors").code == 0
    saved = read_weights(Path("first.safetensors"))
    assert saved.keys() == {"w", "b", "momentum/w", "momentum/b", "seed"}
    line = f"gradc run {step} --data x.npz --learning-rate 0.1"
    assert shell(f"{line} --weights first.safetensors -o one.npz") == (0, "", "")
    one = np.load("one.npz")
    assert_close(one["w"], saved["w"] - 0.1 * one["momentum/w"])
    np.savez("x.npz", x=normal(5, 3), **{name: one[name] for name in saved})
    assert shell(f"{line} -o two.npz").code == 0
    assert np.load("two.npz")["seed"] == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gradc model.txt --b1 0.5", "needs --optimizer"),
        ("gradc model.txt --optimizer sgd --freeze", "takes no --freeze"),
        ("gradc run model.txt --optimizer sgd", "give --learning-rate"),
    ],
)
def test_bad_flags(shell, line, message):
    code, _, err = shell(line)
    assert code == 1
    assert message in err
