"""Gives a Keras SavedModel a cross-entropy, and trains its last layer under IREE.

IREE has no autodiff: it runs the StableHLO of a whole training step. With no argument, TensorFlow
makes a small model first. A model that is given must map one batch of floats to logits.
"""

import argparse
import importlib.util
import sys
import tempfile
from pathlib import Path

import numpy as np

import gradc
from gradc import Value, ops

BATCH, STEPS, RATE = 64, 200, np.float32(0.01)


def require(module: str, extra: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        sys.exit(f"This example needs the `{extra}` extra {purpose}: pip install 'gradc[{extra}]'")


def make_model(folder: Path) -> Path:
    require("tensorflow", "tensorflow", "to make a model, unless it is given a SavedModel's folder")
    from tensorflow import keras

    keras.utils.set_random_seed(0)
    layers = [
        keras.Input((16, 16, 3)),
        keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
        keras.layers.Flatten(),
        keras.layers.Dense(32, activation="relu"),
        keras.layers.Dense(4, name="head"),
    ]
    keras.Sequential(layers).export(folder, verbose=False)
    return folder


def last_layer(model: gradc.Module, classes: int) -> list[str]:
    """The last kernel that has a column for each class, and the bias beside it."""
    shapes = {name: value.shape for name, value in model.variables.items()}
    kernels = [name for name, shape in shapes.items() if len(shape) > 1 and shape[-1] == classes]
    if not kernels:
        sys.exit("the model has no kernel with a column for each class; name variables with --wrt")
    layer = kernels[-1].rpartition("/")[0]
    return [name for name in shapes if name.rpartition("/")[0] == layer]


def training_step(model: gradc.Module, wrt: list[str]) -> gradc.Module:
    def with_loss(x: Value, labels: Value) -> dict[str, Value]:
        losses, _ = ops.SparseSoftmaxCrossEntropyWithLogits(model(x)[0], labels)
        return {"loss": ops.Mean(losses, [0])}

    (x_type,) = model.inputs.values()
    return gradc.train_step(gradc.trace(with_loss, x_type, f"i32[{BATCH}]"), wrt, optimizer="adam")


def train_on_iree(step: gradc.Module, classes: int) -> None:
    from iree import compiler, runtime

    binary = compiler.compile_str(
        gradc.lower(step).as_text(),
        input_type="stablehlo",
        target_backends=["llvm-cpu"],
        extra_args=["--iree-llvmcpu-target-cpu=generic"],
    )
    run = runtime.load_vm_flatbuffer(binary, driver="local-sync").main

    # The data is made up: each class is a random pattern under noise.
    random, (dtype, shape) = np.random.default_rng(0), step.inputs["x"]
    patterns = random.normal(size=(classes, *shape[1:]))
    state, losses = [step.initial[name] for name in step.donated], []
    for number in range(STEPS):
        labels = random.integers(classes, size=BATCH, dtype=np.int32)
        x = (patterns[labels] + 0.5 * random.normal(size=shape)).astype(dtype)
        *state, loss = run(*state, np.asarray(RATE), x, labels)
        losses.append(float(loss.to_host()))
        if number % 50 == 0 or number == STEPS - 1:
            print(f"step {number:3}: loss {losses[-1]:.4f}")
    if not losses[-1] < losses[0]:
        sys.exit("the loss did not fall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="a SavedModel's folder")
    parser.add_argument("--wrt", action="append", help="what to train (default: the last layer)")
    flags = parser.parse_args()
    require("iree", "iree", "to run the step")
    with tempfile.TemporaryDirectory() as folder:
        model = load_for_a_batch(flags.model or make_model(Path(folder)))
    classes = next(iter(model.outputs.values())).shape[-1]
    wrt = flags.wrt or last_layer(model, classes)
    print(f"training {', '.join(wrt)}")
    train_on_iree(training_step(model, wrt), classes)


def load_for_a_batch(path: Path) -> gradc.Module:
    inputs = gradc.load(path).inputs
    if len(inputs) != 1:
        sys.exit(f"the model must have one input, and has {len(inputs)}")
    ((name, (dtype, shape)),) = inputs.items()
    return gradc.load(path, inputs={name: np.empty((BATCH, *shape[1:]), dtype)})


if __name__ == "__main__":
    try:
        main()
    except gradc.Error as error:
        sys.exit(str(error))
