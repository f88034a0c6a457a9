"""Compares gradc with TensorFlow, tf2jax and PyTorch. `make bench` installs them and runs this.

Only one process works at a time, and the contenders take turns at timed steps, so that whatever
else the machine does falls on all alike.
"""

from __future__ import annotations

import argparse
import compileall
import importlib.metadata
import importlib.util
import json
import os
import platform
import re
import select
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

import gradc

from . import loops, report
from .contenders import CONTENDERS
from .models import MODELS
from .workloads import CHAINS, ONNX_MODELS, Workload, read_workload

_ROUNDS = 3
_PATIENCE = 400  # Seconds for one piece of work.
_PACKAGES = ("jax", "tensorflow", "tensorflow-cpu", "tf2jax", "torch", "ml_dtypes")
# The contenders that are left out would take minutes.
_ON_CHAINS = {"chain_10k": ("tf2jax", "gradc"), "chain_100k": ("gradc",)}
_DEVICES = {
    "cpu": {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""},
    "gpu": {
        "JAX_PLATFORMS": "cuda",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # Several processes share the memory.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    },
}


def _command(module: str) -> list[str]:
    return [sys.executable, "-m", f"{__package__}.{module}"]


class Contender:
    """A contender's process, and the figures that it has reported."""

    def __init__(self, name: str, workload: Workload, device: str) -> None:
        self.figures: dict[str, Any] = {}
        self._start = time.time()
        self._process = subprocess.Popen(
            [*_command("contenders"), name, workload.file("json"), device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "XDG_CACHE_HOME": str(workload.file("cache")), "GRADC_CACHE_MB": ""},
        )

    def take_turn(self) -> None:
        if "failure" in self.figures:
            return
        answer = self._ask()
        for moment, figure in {"lowered_at": "stablehlo_s", "stepped_at": "first_step_s"}.items():
            if moment in answer:
                answer[figure] = answer.pop(moment) - self._start
        if "step_ms" in answer and "step_ms" in self.figures:
            answer["step_ms"] = min(answer["step_ms"], self.figures["step_ms"])
        self.figures.update(answer)
        if "failure" in answer:
            self.stop()

    def _ask(self) -> dict[str, Any]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        if self._process.poll() is None:
            os.write(requests.fileno(), b"\n")
        if not select.select([answers], [], [], _PATIENCE)[0]:
            return {"failure": f"stopped after {_PATIENCE} s"}
        if line := answers.readline():
            return dict(json.loads(line))
        return {"failure": f"the process ended with status {self._process.wait()}"}

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


def measure(workload: Workload, device: str) -> dict[str, dict[str, Any]]:
    """The figures of each contender."""
    runs = workload.name in MODELS
    names = [name for name in CONTENDERS if name != "gradc_onnx" or workload.name in ONNX_MODELS]
    steppers = [name for name in names if name in (*report.STEPPERS, "gradc_onnx")]
    contenders = {}
    with ExitStack() as stack:
        for name in _ON_CHAINS.get(workload.name, names):
            contender = contenders[name] = Contender(name, workload, device)
            stack.callback(contender.stop)
            contender.take_turn()
            if runs:
                contender.take_turn()
        for name in steppers * (_ROUNDS if runs else 0):
            contenders[name].take_turn()
    figures = {name: contender.figures for name, contender in contenders.items()}
    for name, error in _gradient_errors(workload).items():
        figures[name]["gradient_error"] = error
    return figures


def _gradient_errors(workload: Workload) -> dict[str, float]:
    """Each contender's distance from TensorFlow's gradients, relative to their norm."""
    files = {name: workload.file(f"{name}.npy") for name in CONTENDERS}
    if not files["tensorflow"].exists():
        return {}
    expected = np.load(files["tensorflow"]).astype(np.float64)
    return {
        name: float(np.linalg.norm(np.load(file) - expected) / np.linalg.norm(expected))
        for name, file in files.items()
        if file.exists()
    }


def _device_name(device: str) -> str | None:
    """None if JAX has no such device."""
    probe = "import jax; print(jax.devices()[0].device_kind)"
    found = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    if found.returncode:
        return None
    if device != "cpu":
        return found.stdout.strip()
    facts = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", facts.read_text()) if facts.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} cores of {model[1] if model else platform.machine()}"


def _versions() -> dict[str, str]:
    installed = {
        distribution.name: distribution.version
        for distribution in importlib.metadata.distributions()
    }
    found = {name: installed[name] for name in _PACKAGES if name in installed}
    return {"gradc": gradc.__version__, "Python": platform.python_version(), **found}


def _build(module: str, folder: str, names: list[str]) -> None:
    built = subprocess.run([*_command(module), folder, *names], capture_output=True, text=True)
    if built.returncode:
        sys.exit(built.stderr)


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = [*MODELS, *CHAINS, "loops"]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--device", choices=_DEVICES, default="cpu")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="for the results")
    parser.add_argument("--page", type=Path, help="a Markdown page whose figures to replace")
    return parser.parse_args()


def main() -> None:
    flags = _flags()
    os.environ.update(_DEVICES[flags.device])
    hardware = _device_name(flags.device)
    if hardware is None:
        print(f"Skipped: JAX finds no {flags.device} on this machine.")
        return
    if importlib.util.find_spec("tensorflow") is None:
        sys.exit("The comparison needs gradc's `bench` extra; `make bench` installs it.")
    # The others' bytecode was compiled when they were installed.
    for package in Path(gradc.__file__).parent.glob("*/__init__.py"):
        compileall.compile_dir(package.parent, quiet=1)
    results: dict[str, Any] = {"hardware": hardware, "versions": _versions(), "workloads": {}}
    names = [name for name in flags.only if name != "loops"]
    with tempfile.TemporaryDirectory() as folder:
        print("Building the graphs", file=sys.stderr)
        _build("graphs", folder, names)
        _build("onnx_files", folder, [name for name in names if name in ONNX_MODELS])
        for name in names:
            print(f"Measuring {name}", file=sys.stderr)
            workload = read_workload(Path(folder, f"{name}.json"))
            results["workloads"][name] = measure(workload, flags.device)
    results["loops"] = loops.measure() if "loops" in flags.only else []
    print(report.write(results, flags.out, flags.page))


if __name__ == "__main__":
    main()
