"""The time of an SGD step on an embedding table, for a small and a large vocabulary."""

import statistics
import time

import jax
import numpy as np

import gradc
from gradc.runtime.executable import Executable

VOCABULARIES = (10_000, 1_000_000)
BATCH, TOKENS, WIDTH, CLASSES, STEPS = 256, 16, 64, 10, 200


def model(vocabulary: int) -> gradc.Module:
    return gradc.parse(f"""
        input tokens: i32[{BATCH}, {TOKENS}]
        input labels: i32[{BATCH}]
        param table: f32[{vocabulary}, {WIDTH}]
        param w: f32[{WIDTH}, {CLASSES}]
        logits = Mean(GatherV2(table, tokens, 0), [1]) @ w
        losses, _ = SparseSoftmaxCrossEntropyWithLogits(logits, labels)
        loss = Mean(losses, [0])
        output loss
    """)


def measure(vocabulary: int) -> None:
    random = np.random.default_rng(0)
    step = gradc.train_step(model(vocabulary), optimizer="sgd")
    run = Executable(step, opt_level=1)
    table = random.standard_normal((vocabulary, WIDTH), np.float32)
    state = [table, random.standard_normal((WIDTH, CLASSES), np.float32), step.initial["seed"]]
    times = []
    for _ in range(STEPS):
        tokens = random.integers(vocabulary, size=(BATCH, TOKENS), dtype=np.int32)
        labels = random.integers(CLASSES, size=BATCH, dtype=np.int32)
        start = time.perf_counter()
        *state, _ = jax.block_until_ready(run(*state, np.float32(0.1), tokens, labels))
        times.append(time.perf_counter() - start)
    print(
        f"{vocabulary:9,} rows ({table.nbytes / 2**20:5.1f} MiB): "
        f"{1e3 * statistics.median(times):.2f} ms a step, "
        f"{run.memory().temporaries / 2**20:.1f} MiB of temporaries"
    )


if __name__ == "__main__":
    for size in VOCABULARIES:
        measure(size)
