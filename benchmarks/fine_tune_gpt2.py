"""Losses and peak memory of ten AdamW steps with clipping on distilgpt2, beside PyTorch's.

python benchmarks/fine_tune_gpt2.py [--batch 4] [--length 128]

Each way to train has a process of its own. It needs the extra `pretrained`.
"""

import argparse
import gc
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

STEPS, RATE, WEIGHT_DECAY, CLIP_NORM, TOLERANCE = 10, 5e-5, 0.01, 1.0, 1e-3


def pretrained() -> Any:
    import transformers

    return transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()


def batches(flags: argparse.Namespace) -> list[tuple[np.ndarray, np.ndarray]]:
    """Made-up tokens, and for each the next as its label."""
    tokens = np.random.default_rng(0).integers(1000, size=(STEPS, flags.batch, flags.length))
    labels = np.pad(tokens[..., 1:], [(0, 0), (0, 0), (0, 1)], constant_values=-100)
    return list(zip(tokens, labels, strict=True))


def with_torch(flags: argparse.Namespace) -> list[float]:
    import torch

    model, losses = pretrained(), []
    optimizer = torch.optim.AdamW(model.parameters(), RATE, weight_decay=WEIGHT_DECAY)
    for tokens, _ in batches(flags):
        ids = torch.from_numpy(tokens)
        loss = model(ids, labels=ids, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), CLIP_NORM)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def with_gradc(flags: argparse.Namespace) -> list[float]:
    """Converts the model and trains it in one process, which also exports the step."""
    run, state = compiled_step(flags)
    gc.collect()  # The model's first weights are no longer needed.
    return trained(run, state, flags)


def compiled_step(flags: argparse.Namespace) -> tuple[Any, list[Any]]:
    import jax
    import torch
    from safetensors.numpy import save_file

    import gradc

    model = gradc.from_torch(pretrained(), torch.from_numpy(batches(flags)[0][0]), use_cache=False)
    settings: dict[str, Any] = {"weight_decay": WEIGHT_DECAY, "clip_norm": CLIP_NORM}
    step = gradc.train_step(gradc.with_loss(model, "cross_entropy"), optimizer="adamw", **settings)
    exported = gradc.lower(step, target="cpu").as_exported()
    (flags.folder / "step.jax").write_bytes(exported.serialize())
    numbered = {str(index): step.initial[name] for index, name in enumerate(step.donated)}
    save_file(numbered, flags.folder / "start.safetensors")
    with jax.enable_x64(True):
        return gradc.compile(step, cache=False), list(map(jax.numpy.array, numbered.values()))


def with_jax_alone(flags: argparse.Namespace) -> list[float]:
    sys.modules["gradc"] = None  # type: ignore[assignment]  # Importing it would now fail.
    import jax
    import safetensors

    jax.config.update("jax_enable_x64", True)
    exported = jax.export.deserialize(bytearray((flags.folder / "step.jax").read_bytes()))
    state = []
    for index in range(len(exported.out_avals) - 1):
        # An open file is mapped, and all that has been read of it would count as memory.
        with safetensors.safe_open(flags.folder / "start.safetensors", "numpy") as file:
            state.append(jax.numpy.array(file.get_tensor(str(index))))
    return trained(jax.jit(exported.call, donate_argnums=range(len(state))), state, flags)


def trained(step: Any, state: list[Any], flags: argparse.Namespace) -> list[float]:
    losses = []
    for tokens, labels in batches(flags):
        *state, loss = step(*state, np.float32(RATE), tokens, labels)
        losses.append(float(loss))
    return losses


WAYS = {"PyTorch": with_torch, "gradc": with_gradc, "exported, JAX alone": with_jax_alone}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--length", type=int, default=128)
    parser.add_argument("--way", choices=WAYS, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.way:
        losses = WAYS[flags.way](flags)
        print(json.dumps([losses, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024]))
        return
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for way in WAYS:
            command = [sys.executable, *sys.argv, "--way", way, "--folder", folder]
            output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
            results[way] = json.loads(output.splitlines()[-1])
    print("| | first loss | last loss | largest difference | peak memory, MiB |")
    print("| --- | --- | --- | --- | --- |")
    differences = {}
    for way, (losses, peak) in results.items():
        differences[way] = np.abs(np.subtract(losses, results["PyTorch"][0])).max()
        print(f"| {way} | {losses[0]:.4f} | {losses[-1]:.4f} | {differences[way]:.1e} | {peak:,} |")
    if not all(difference <= TOLERANCE for difference in differences.values()):
        sys.exit(f"the losses should agree within {TOLERANCE}")


if __name__ == "__main__":
    main()
