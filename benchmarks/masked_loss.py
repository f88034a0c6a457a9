"""The time of a token loss and its gradient, over the rows that a mask keeps, written two ways."""

import time

import jax
import numpy as np

import gradc

ROWS, VOCABULARIES, ROUNDS = 4096, (128, 1000, 8000), 30
LOSSES = {
    "boolean_mask": """
        kept = Squeeze(Where(labels > 0), squeeze_dims=[1])
        losses, _ = SparseSoftmaxCrossEntropyWithLogits(Gather(logits, kept), Gather(labels, kept))
        loss = Mean(losses, [0])
    """,
    "multiplied": """
        weights = Cast(labels > 0, DstT=f32)
        losses, _ = SparseSoftmaxCrossEntropyWithLogits(logits, labels)
        loss = Sum(losses * weights, [0]) / Sum(weights, [0])
    """,
}


def measure(vocabulary: int) -> None:
    random = np.random.default_rng(0)
    labels = random.integers(1, vocabulary, ROWS, np.int32) * (random.random(ROWS) < 0.8)
    inputs = jax.device_put([random.standard_normal((ROWS, vocabulary), np.float32), labels])
    head = f"input logits: f32[{ROWS}, {vocabulary}]\ninput labels: i32[{ROWS}]"
    runs = {
        name: gradc.compile(gradc.grad(gradc.parse(f"{head}{loss}\noutput loss"), "logits"))
        for name, loss in LOSSES.items()
    }
    for masked, multiplied in zip(*(run(*inputs) for run in runs.values()), strict=True):
        np.testing.assert_allclose(masked, multiplied, rtol=1e-4, atol=1e-9)
    best = dict.fromkeys(runs, np.inf)
    for _ in range(ROUNDS):
        for name, run in runs.items():
            start = time.perf_counter()
            jax.block_until_ready(run(*inputs))
            best[name] = min(best[name], time.perf_counter() - start)
    times = ", ".join(f"{name} {1e3 * seconds:.2f} ms" for name, seconds in best.items())
    print(f"{vocabulary:5} classes: {times}, ratio {best['boolean_mask'] / best['multiplied']:.2f}")


if __name__ == "__main__":
    for size in VOCABULARIES:
        measure(size)
