"""Checks that the StableHLO which gradc emits reads back in with the same values and gradients.

    python scripts/check_round_trip.py CORPUS --group seed --group composite

CORPUS holds `cases.jsonl`, graphs and recorded results. For each case, two modules make the round
trip: the forward one as text, which is differentiated after it is read, and the gradient as
bytecode.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import multiprocessing
import os
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import gradc
from gradc.compiler import dtypes
from gradc.compiler.dtypes import Array
from gradc.runtime.executable import Executable

_GRADIENT_SLACK = 10  # Times the tolerance of the values.
_MOST_WORKERS = 4


class MismatchError(Exception):
    """A result is not the recorded one."""


@dataclass(frozen=True)
class Case:
    module: gradc.Module
    wrt: list[str]
    tolerance: float
    inputs: list[Array]
    cotangents: list[Array]
    outputs: list[Array]
    gradients: list[Array]


def read_case(corpus: Path, entry: dict[str, Any]) -> Case:
    def dtype_of(item: dict[str, str]) -> Any:
        return dtypes.BF16 if item["dtype"] == "bfloat16" else np.dtype(item["dtype"])

    input_dtypes = {item["name"]: dtype_of(item) for item in entry["inputs"]}
    output_dtypes = [dtype_of(item) for item in entry["outputs"]]
    wrt = entry.get("wrt") or []
    with np.load(corpus / entry["data"]) as data:

        def recorded(prefix: str, types: Sequence[Any]) -> list[Array]:
            keys = [(f"{prefix}{index}", dtype) for index, dtype in enumerate(types)]
            return [data[key].astype(dtype) for key, dtype in keys if key in data]

        inputs = recorded("in", list(input_dtypes.values()))
        cotangents, outputs = recorded("ct", output_dtypes), recorded("out", output_dtypes)
        gradients = recorded("grad", [input_dtypes[name] for name in wrt])
    fed = dict(zip(input_dtypes, inputs, strict=True))
    module = gradc.load(corpus / entry["graph"], fed, [item["name"] for item in entry["outputs"]])
    return Case(module, wrt, entry["tol"], inputs, cotangents, outputs, gradients)


def compare(what: str, results: Sequence[Any], wanted: Sequence[Array], tolerance: float) -> None:
    for index, (result, expected) in enumerate(zip(map(np.asarray, results), wanted, strict=True)):
        if (result.dtype, result.shape) != (expected.dtype, expected.shape):
            raise MismatchError(f"{what} {index} is {result.dtype}{result.shape}")
        is_rounded = np.full(expected.shape, dtypes.is_inexact(expected.dtype))
        if is_rounded.any():
            result, expected = result.astype(np.complex128), expected.astype(np.complex128)
            is_rounded = np.isfinite(expected)
            size = max(float(np.linalg.norm(expected[is_rounded])), 1e-3 * expected.size**0.5)
            error = np.linalg.norm(result[is_rounded] - expected[is_rounded]) / size
            if not error <= tolerance:
                raise MismatchError(f"{what} {index} has a relative error of {error:.2g}")
        if not np.array_equal(result[~is_rounded], expected[~is_rounded], equal_nan=True):
            raise MismatchError(f"{what} {index} differs where it should be exact")


def check_results(what: str, module: gradc.Module, case: Case) -> None:
    """`module` was read back, so the variables of the original are among its inputs."""
    seeds = case.cotangents if case.gradients else []
    results = Executable(module, 1, quick=True)(*case.inputs, *seeds, **case.module.variables)
    count = len(case.outputs)
    compare(f"{what}: output", results[:count], case.outputs, case.tolerance)
    compare(f"{what}: gradient", results[count:], case.gradients, _GRADIENT_SLACK * case.tolerance)


def failure_of(corpus: Path, entry: dict[str, Any]) -> str | None:
    warnings.simplefilter("ignore", gradc.GraphWarning)
    try:
        case = read_case(corpus, entry)
        if case.gradients:
            artifact = gradc.lower(gradc.vjp(case.module, case.wrt)).as_bytecode()
            backward = gradc.load(artifact)
            check_results("the gradient module", backward, case)
        forward = gradc.parse(gradc.lower(case.module).as_text())
        differentiated = gradc.vjp(forward, case.wrt) if case.gradients else forward
        check_results("the forward module", differentiated, case)
    except (gradc.Error, MismatchError) as error:
        return str(error).splitlines()[0]
    return None


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="a folder that holds cases.jsonl")
    parser.add_argument("--group", action="append", help="only this group (repeatable)")
    parser.add_argument("--name", default="*", help="only the cases that match, such as 'Conv2D/*'")
    flags = parser.parse_args(argv)
    entries = [
        entry
        for entry in map(json.loads, (flags.corpus / "cases.jsonl").read_text().splitlines())
        if entry["group"] in (flags.group or [entry["group"]])
        and fnmatch.fnmatchcase(entry["name"], flags.name)
    ]
    if not entries:
        parser.error("no case is selected")
    workers, failed = min(os.cpu_count() or 1, _MOST_WORKERS), 0
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        failures = pool.map(failure_of, [flags.corpus] * len(entries), entries)
        for entry, failure in zip(entries, failures, strict=True):
            if failure is not None:
                failed += 1
                print(f"{entry['name']}: {failure}", flush=True)
    print(f"{len(entries) - failed} of {len(entries)} cases make the round trip")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
