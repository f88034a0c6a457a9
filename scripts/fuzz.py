"""Feeds mutations of the project's own samples to its readers, then to `grad` and `lower`.

    python scripts/fuzz.py --cases 2000 --seed 7

Anything but a result or a `gradc.Error` with a place is a fault. Each kind of fault is printed
once, with the number of its case, and `--first N --cases 1 --keep FOLDER` writes that case's files.
"""

from __future__ import annotations

import argparse
import ast
import collections
import contextlib
import faulthandler
import io
import os
import random
import re
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import onnx
from mutations import mutated_byte, mutated_bytes, mutated_message, mutated_text

import gradc
from gradc.backends.graphdef.export import to_graph_def
from gradc.frontends.tensorflow.schema import parse_message
from gradc.frontends.tensorflow.table import read_table
from gradc.frontends.text.printer import print_module

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests" / "unit"))


from handler_samples import all_programs  # type: ignore[import-not-found]  # noqa: E402
from model_files import table  # type: ignore[import-not-found]  # noqa: E402
from onnx_models import STRUCTURED, model  # type: ignore[import-not-found]  # noqa: E402
from sample_model import write_model  # type: ignore[import-not-found]  # noqa: E402
from samples import all_samples  # type: ignore[import-not-found]  # noqa: E402

_MEMORY = 2**31  # Bytes.
_PATIENCE = 10  # Seconds of CPU for one case.
_BYTECODE = "bytecode"  # Each of its cases starts a process, so it gets few of them.
_INDEX = "variables/variables.index"
_FUNCTION = re.compile(rb"func\.func @(\w+)")
_CONTROL_FLOW = """
input x: f32[2]
input n: i32[]
def more(i, y) { return i < n }
def double(y) { return y * x }
def negate(y) { return -y }
def step(i, y) {
    z = If(Sum(y, [0]) > 0, [y], then_branch=double, else_branch=negate)
    return i + 1, z
}
_, y = While([0, x], cond=more, body=step)
output y
"""

T = TypeVar("T")
Mutation = Callable[[bytes, random.Random], bytes]


@dataclass(frozen=True)
class Sample:
    files: Mapping[str, bytes]  # The first is the one that is loaded.
    mutations: Mapping[str, Mutation]  # For each file that may be changed.
    outputs: tuple[str, ...] = ()


class HangError(BaseException):
    """No handler of gradc's may catch it."""


def _single(data: bytes, mutation: Mutation, outputs: tuple[str, ...] = ()) -> Sample:
    return Sample({"model": data}, {"model": mutation}, outputs)


def _as_message(kind: str) -> Mutation:
    return lambda data, draw: mutated_message(parse_message(kind, data), draw)


def _pieces(*patterns: str) -> list[str]:
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return [piece for path in paths for piece in path.read_text("utf-8").split("// -----\n")]


def _quoted(test: str, mark: str) -> list[str]:
    """The texts within a unit test that hold the mark."""
    tree = ast.parse(next(ROOT.glob(f"tests/unit/*/test_{test}.py")).read_text("utf-8"))
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return [constant for constant in constants if isinstance(constant, str) and mark in constant]


def _accepted(step: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    for item in items:
        with contextlib.suppress(gradc.Error):  # Some samples show an error.
            yield step(item)


def _graph_defs(modules: list[gradc.Module]) -> Iterator[Sample]:
    for module in modules:
        with contextlib.suppress(gradc.Error):
            for data in dict.fromkeys(to_graph_def(module, frames) for frames in (False, True)):
                yield _single(data, _as_message("GraphDef"), module.output_names)


def _bytecodes(modules: Iterable[Any]) -> Iterator[bytes]:
    """Yields each lowered module as a portable artifact, and as plain bytecode."""
    for module in modules:
        yield module.as_bytecode()
        plain = io.BytesIO()
        module.mlir_module.operation.write_bytecode(plain)
        yield plain.getvalue()


def _saved_models(folder: Path) -> tuple[Sample, Sample]:
    """Returns two samples: one whose graph is changed, and one whose checkpoint is."""
    write_model(folder)
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    records = read_table(folder / _INDEX)

    def mutated_index(data: bytes, draw: random.Random) -> bytes:
        """Changes one record and mends the checksums, so that the record is read."""
        key = draw.choice(list(records))
        mutate = _as_message("BundleEntryProto" if key else "BundleHeaderProto")
        return bytes(table({**records, key: mutate(records[key], draw)}))

    stored: dict[str, Mutation] = dict.fromkeys(list(files)[1:], mutated_bytes)
    return (
        Sample(files, {"saved_model.pb": _as_message("SavedModel")}),
        Sample(files, {**stored, _INDEX: mutated_index}),
    )


def _onnx_models() -> Iterator[Sample]:
    def mutated(data: bytes, draw: random.Random) -> bytes:
        return bytes(mutated_message(onnx.ModelProto.FromString(data), draw))

    for text in STRUCTURED.values():
        yield _single(model(text).SerializeToString(), mutated)


def samples_by_reader(folder: Path) -> dict[str, list[Sample]]:
    def texts(pieces: list[str]) -> list[Sample]:
        return [_single(piece.encode(), mutated_text) for piece in pieces]

    programs = [*_pieces("examples/*.txt", "tests/lit/**/*.txt"), *[_CONTROL_FLOW] * 8]
    programs += [*_quoted("loops", "output "), *_quoted("state", "output ")]
    modules = list(_accepted(gradc.parse, programs))
    lowered = list(_accepted(gradc.lower, modules[::2]))
    saved_model, checkpoint = _saved_models(folder)
    return {
        "text": texts(programs),
        "every handler": texts([program.text for program in all_programs()]),
        "every op": texts(list(_accepted(lambda op: print_module(op.module()), all_samples()))),
        "GraphDef": list(_graph_defs(modules)),
        "text GraphDef": texts(_pieces("tests/lit/**/*.pbtxt")),
        "SavedModel": [saved_model],
        "checkpoint": [checkpoint],
        "tf dialect": texts([*_pieces("tests/lit/**/*.mlir"), *_quoted("mlir", "func.func")]),
        "StableHLO": texts([module.as_text() for module in lowered]),
        "ONNX": list(_onnx_models()),
        _BYTECODE: [_single(data, mutated_byte) for data in _bytecodes(lowered[::4])],
    }


def write_case(sample: Sample, draw: random.Random, folder: Path) -> Path:
    changed = draw.choice(list(sample.mutations))
    mutate = mutated_bytes if draw.random() < 0.15 else sample.mutations[changed]
    for name, data in sample.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(mutate(data, draw) if name == changed else data)
    return folder / next(iter(sample.files))


def outcome_of(path: Path, outputs: tuple[str, ...]) -> str:
    """How far the file gets. A fault is raised."""
    try:
        function = _FUNCTION.search(path.read_bytes())
        module = gradc.load(path, None, outputs, function[1].decode() if function else None)
    except gradc.Error as error:
        if not str(error.location):
            raise
        return "refused"
    with contextlib.suppress(gradc.Error):
        types = zip(module.parameters, module.main.params, strict=True)
        wrt = [parameter.name for parameter, param in types if param.dtype.kind == "f"]
        module = gradc.grad(module, wrt)
    try:
        gradc.lower(module).as_text()
    except gradc.Error:
        return "loaded"
    return "lowered"


def _hang(*frame: object) -> None:
    raise HangError(f"no answer in {_PATIENCE} s")


def fuzz(seed: int, cases: range, only: str | None, folder: Path) -> int:
    """Runs the cases, prints each kind of fault once, and returns how many kinds there were."""
    by_reader = samples_by_reader(folder / "sample")
    counts = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
    weights = [1 if reader == _BYTECODE else 5 for reader in by_reader]
    faults = set()
    for case in cases:
        draw = random.Random(f"{seed}/{case}")
        reader = only or draw.choices(list(by_reader), weights)[0]
        sample = draw.choice(by_reader[reader])
        path = write_case(sample, draw, folder)
        signal.setitimer(signal.ITIMER_PROF, _PATIENCE)
        try:
            counts[reader][outcome_of(path, sample.outputs)] += 1
        except (Exception, HangError) as error:
            counts[reader]["faulty"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            if (kind := (type(error), frames[-1].filename, frames[-1].lineno)) not in faults:
                faults.add(kind)
                print(f"case {case} ({reader}): {type(error).__name__}: {error!s:.400}")
                print("".join(traceback.format_list(frames[-3:])), flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    for reader, outcomes in counts.items():
        print(f"{reader:14}", ", ".join(f"{n} {name}" for name, n in sorted(outcomes.items())))
    return len(faults)


def main() -> int:
    parser = argparse.ArgumentParser(description="Fuzz gradc's readers.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--only", metavar="KIND", help="one row of the summary, such as GraphDef")
    parser.add_argument("--keep", type=Path, help="a folder for the files of the latest case")
    flags = parser.parse_args()
    faulthandler.enable()
    os.environ.update(GRADC_VERIFY_EACH="1", GRADC_TRACEBACK="1")
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    signal.signal(signal.SIGPROF, _hang)
    with tempfile.TemporaryDirectory() as scratch:
        cases = range(flags.first, flags.first + flags.cases)
        return 1 if fuzz(flags.seed, cases, flags.only, flags.keep or Path(scratch)) else 0


if __name__ == "__main__":
    sys.exit(main())
