"""One module, gradient included, for every batch size and sequence length."""

from pathlib import Path

import numpy as np

import gradc

model = gradc.load(Path(__file__).with_name("encoder.txt"))
step = gradc.grad(model, wrt=["embedding"])
print(step)

# The StableHLO has `?` for the named sizes.
print(gradc.lower(step).as_text().splitlines()[1][:120])

# The function compiles once for each set of sizes that it meets.
run = gradc.compile(step)
random = np.random.default_rng(0)
weights = {
    name: random.normal(size=type.shape).astype(np.float32)
    for name, type in model.inputs.items()
    if name not in ("tokens", "labels")
}
for batch, length in [(1, 4), (5, 9)]:
    tokens = random.integers(0, 11, (batch, length), np.int32)
    labels = random.integers(0, 3, batch, np.int32)
    loss, gradient = run(tokens, labels, **weights)
    print(f"batch {batch}, length {length}: loss {loss:.4f}, gradient of shape {gradient.shape}")
