"""Compiles gradients with the TPU's own compiler, on a machine that has no TPU. Nothing is run.

`make tpu-check` starts this in an environment that has libtpu, and with no network. It compiles
the programs below, and the workloads in the folder that it is given.
"""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import gradc
from gradc.lowering.precision import PRECISIONS

from .workloads import LOSS, read_workload

_TOPOLOGY = "v5e:2x2"
# Without these, libtpu asks a cloud's metadata server which machine it is on.
_SETTINGS = {
    "JAX_PLATFORMS": "cpu",
    "TPU_SKIP_MDS_QUERY": "1",
    "TPU_ACCELERATOR_TYPE": "v5litepod-4",
    "TPU_WORKER_HOSTNAMES": "localhost",
}

_LOOP = """
def unfinished(iteration, h) {{ return {condition} }}
def advance(iteration, h) {{ return iteration + 1, Tanh(h @ x) }}
_, y = While([0, x], cond=unfinished, body=advance)
"""
_DEFINITE = "MatMul(x, x, transpose_b=True)"
# What the models do not have. Each computes `y` from a square matrix `x`.
_PROGRAMS = {
    "counted loop": _LOOP.format(condition="iteration < 20"),
    "open loop": _LOOP.format(condition="Sum(h * h, [0, 1]) > 0.5"),
    "uniform": "y = x * RandomUniform([16, 16], dtype=f32)",
    "truncated normal": "y = x * TruncatedNormal([16, 16], dtype=f32)",
    "stateless normal": "y = x * StatelessRandomNormal([16, 16], [1, 2], dtype=f32)",
    "cholesky": f"y = Cholesky({_DEFINITE})",
    "solve": "y = MatrixSolve(x, x * x)",
    "qr": "_, y = Qr(x)",
    "eigh": f"_, y = SelfAdjointEigV2({_DEFINITE})",
    "svd": "_, y, _ = Svd(x)",
    "fft": "y = ComplexAbs(RFFT(x, [16]))",
    "top k": "y, _ = TopKV2(x, 3)",
}


def _gradients(folder: Path | None) -> Iterator[tuple[str, gradc.Module]]:
    for name, program in _PROGRAMS.items():
        yield name, gradc.grad(gradc.parse(f"input x: f32[16, 16]\n{program}\noutput y"), ["x"])
    for workload in map(read_workload, sorted(folder.glob("*.json")) if folder else ()):
        inputs = {key: np.empty(shape, dtype) for key, (dtype, shape) in workload.inputs.items()}
        module = gradc.load(workload.file("pb"), inputs, [LOSS])
        yield workload.name, gradc.grad(module, workload.weights)


def _absent_chip() -> Any:
    """A sharding that puts a value on one chip, which is described and need not exist."""
    os.environ.update(_SETTINGS)
    import jax
    from jax.experimental import topologies

    chips = topologies.get_topology_desc(_TOPOLOGY, platform="tpu").devices
    return jax.NamedSharding(jax.sharding.Mesh(np.array(chips[:1]), ("chips",)), jax.P())


def compiled(module: gradc.Module, sharding: Any, precision: str) -> Any:
    import jax

    exported = gradc.lower(module, target="tpu", precision=precision).as_exported()
    with jax.enable_x64(True):
        types = [
            jax.ShapeDtypeStruct(aval.shape, aval.dtype, sharding=sharding)
            for aval in exported.in_avals
        ]
        return jax.jit(exported.call).lower(*types).compile()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="workloads, as models.py writes them")
    parser.add_argument("--precision", choices=PRECISIONS, default="f32")
    flags = parser.parse_args()
    folder = flags.folder
    if folder and not any(folder.glob("*.json")):
        parser.error(f"there is no workload in {folder}")
    sharding, rejected = _absent_chip(), 0
    for name, module in _gradients(folder):
        start = time.perf_counter()
        try:
            compiled(module, sharding, flags.precision)
        except RuntimeError as error:
            rejected += 1
            print(f"{name:18} rejected: {str(error).splitlines()[0]}", flush=True)
            continue
        print(f"{name:18} compiled in {time.perf_counter() - start:.1f} s", flush=True)
    return int(rejected > 0)


if __name__ == "__main__":
    sys.exit(main())
