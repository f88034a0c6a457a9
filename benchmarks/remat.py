"""Temporary memory and step time of a gradient, with and without rematerialization.

python benchmarks/remat.py [encoder] [scan]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

import gradc
from gradc.runtime.executable import Executable

LAYERS, BATCH, TOKENS, WIDTH, HEADS = 48, 4, 128, 64, 4
STEPS, ROWS, FEATURES, UNITS = 2000, 32, 16, 64

ENCODER = f"""
def norm(x) {{
    centered = x - Mean(x, [-1], keep_dims=true)
    return centered * Rsqrt(Mean(Square(centered), [-1], keep_dims=true) + 1e-5)
}}
def heads(x) {{
    return Transpose(Reshape(x, [{BATCH}, {TOKENS}, {HEADS}, -1]), [0, 2, 1, 3])
}}
def layer(x, qkv, out, up, down) {{
    q, k, v = Split(1, norm(x) @ qkv)
    scores = BatchMatMulV2(heads(q), heads(k), adj_y=true) * {(WIDTH // HEADS) ** -0.5}
    mixed = Transpose(Softmax(scores) @ heads(v), [0, 2, 1, 3])
    x = x + Reshape(mixed, [-1, {WIDTH}]) @ out
    return x + Relu(norm(x) @ up) @ down
}}
input x: f32[{BATCH * TOKENS}, {WIDTH}]
input target: f32[{BATCH * TOKENS}, {WIDTH}]
"""

LSTM = f"""
input xs: f32[{STEPS}, {ROWS}, {FEATURES}]
input targets: f32[{STEPS}, {ROWS}, 1]
param kernel: f32[{FEATURES + UNITS}, {4 * UNITS}]
param readout: f32[{UNITS}, 1]

def more(t, h, c, total) {{ return t < {STEPS} }}
def cell(t, h, c, total) {{
    i, f, g, o = Split(1, ConcatV2([xs[t], h], 1) @ kernel)
    c = Sigmoid(f) * c + Sigmoid(i) * Tanh(g)
    h = Sigmoid(o) * Tanh(c)
    return t + 1, h, c, total + Mean(Square(h @ readout - targets[t]), [0, 1])
}}
zeros = Fill([{ROWS}, {UNITS}], 0.0)
_, _, _, total = While([0, zeros, zeros, 0.0], cond=more, body=cell)
loss = total / {STEPS}
output loss
"""


def encoder() -> gradc.Module:
    shapes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    lines = [ENCODER]
    for number in range(LAYERS):
        for name, (rows, columns) in shapes.items():
            lines.append(f"param {name}{number}: f32[{rows * WIDTH}, {columns * WIDTH}]")
        lines.append(f"x = layer(x, {', '.join(f'{name}{number}' for name in shapes)})")
    lines += ["loss = Mean(Square(norm(x) - target), [0, 1])", "output loss"]
    return gradc.parse("\n".join(lines))


MODELS: dict[str, Callable[[], gradc.Module]] = {
    "encoder": encoder,
    "scan": lambda: gradc.parse(LSTM),
}


def seconds(run: Callable[..., Any], arguments: list[jax.Array]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(run(*arguments))
    return time.perf_counter() - start


def compare(name: str, repeats: int) -> None:
    model, random = MODELS[name](), np.random.default_rng(0)
    arguments = [
        jax.device_put(0.1 * random.standard_normal(type.shape, np.float32))
        for type in model.inputs.values()
    ]
    modules = [gradc.grad(model, "trainable", remat=remat) for remat in (False, True)]
    with ThreadPoolExecutor() as pool:  # XLA takes longer to compile them than to run them.
        runs = list(pool.map(lambda module: Executable(module, opt_level=1), modules))
    pairs = zip(*(map(np.asarray, run(*arguments)) for run in runs), strict=True)
    difference = max(np.abs(a - b).max() / np.abs(a).max() for a, b in pairs)
    # The two take turns, so that a change in the machine's load slows both.
    rounds = [[seconds(run, arguments) for run in runs] for _ in range(repeats)]
    stored, recomputed = (1e3 * statistics.median(timings) for timings in zip(*rounds, strict=True))
    before, after = (run.memory().temporaries / 2**20 for run in runs)
    print(
        f"{name}: temporaries {before:.1f} -> {after:.1f} MiB ({before / after:.1f} times less), "
        f"step {stored:.0f} -> {recomputed:.0f} ms ({recomputed / stored:.2f} times), "
        f"gradients differ by at most {difference:.0e} of their largest element"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=" or ".join(MODELS))
    parser.add_argument("--repeats", type=int, default=7)
    flags = parser.parse_args()
    if unknown := set(flags.models) - MODELS.keys():
        parser.error(f"there is no model named {min(unknown)!r}")
    for name in flags.models or MODELS:
        compare(name, flags.repeats)


if __name__ == "__main__":
    main()
