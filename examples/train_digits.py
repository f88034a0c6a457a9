"""Trains the network in digits.txt on scikit-learn's handwritten digits.

It writes digits_loss.png and digits.safetensors to the current folder.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

import gradc

try:
    from matplotlib.figure import Figure
    from sklearn.datasets import load_digits
    from tqdm import tqdm
except ImportError as error:
    sys.exit(f"This example needs the `examples` extra: pip install 'gradc[examples]' ({error})")

NETWORK = Path(__file__).with_name("digits.txt")
BATCH, EPOCHS, HELD_OUT, PEAK_RATE, GOAL = 64, 15, 453, 0.01, 0.97


def train(images: np.ndarray, labels: np.ndarray) -> tuple[dict[str, np.ndarray], list[float]]:
    """The trained variables by name, and the loss of each step."""
    model = gradc.load(NETWORK, outputs=["loss"])
    step = gradc.train_step(model, optimizer="adam")
    run, random = gradc.compile(step), np.random.default_rng(1)
    batches = np.concatenate([random.permutation(len(images)) for _ in range(EPOCHS)])
    batches = batches.reshape(-1, BATCH)
    rates = np.linspace(PEAK_RATE, 0, len(batches), dtype=np.float32)

    state: list[Any] = [step.initial[name] for name in step.donated]
    losses = []
    progress = tqdm(batches, "training", unit="step")
    for rows, rate in zip(progress, rates, strict=True):
        *state, loss = run(*state, rate, images[rows], labels[rows])
        losses.append(float(loss))
        progress.set_postfix(loss=f"{losses[-1]:.4f}", refresh=False)
    final = dict(zip(step.donated, state, strict=True))
    return {name: np.asarray(final[name]) for name in model.variables}, losses


def plot(losses: list[float], path: str) -> None:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.semilogy(losses)
    axes.set(xlabel="step", ylabel="cross-entropy", title="Training loss on the digits")
    figure.savefig(path)


def accuracy(weights: dict[str, np.ndarray], images: np.ndarray, labels: np.ndarray) -> float:
    model = gradc.load(NETWORK, outputs=["logits"])
    (logits,) = gradc.compile(model)(images, labels, **{n: weights[n] for n in model.variables})
    return float(np.mean(np.argmax(np.asarray(logits), axis=1) == labels))


def main() -> None:
    digits = load_digits()
    order = np.random.default_rng(0).permutation(len(digits.target))
    images = (digits.images[order, :, :, None] / 16).astype(np.float32)
    labels = digits.target[order].astype(np.int32)

    weights, losses = train(images[HELD_OUT:], labels[HELD_OUT:])
    plot(losses, "digits_loss.png")
    save_file(weights, "digits.safetensors")
    print("wrote digits_loss.png and digits.safetensors")

    score = accuracy(load_file("digits.safetensors"), images[:HELD_OUT], labels[:HELD_OUT])
    print(f"with the saved weights, {score:.1%} of {HELD_OUT} held-out digits are right")
    if score <= GOAL:
        sys.exit(f"that is not over {GOAL:.0%}")


if __name__ == "__main__":
    main()
