"""The promises of docs/compatibility.md. Lines may be added to surface.txt, and never changed."""

import argparse
import inspect
from pathlib import Path

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc.tools import gradc as command
from gradc.tools import gradc_opt

HERE = Path(__file__).parent
VERSION_1 = HERE / "formats" / "1"
MEMBERS = {
    "Error": ["diagnostics", "location", "message"],
    "ForwardAccumulator": ["jvp"],
    "GradientTape": ["gradient", "watch"],
    "Module": ["inputs", "outputs", "trainable", "variables"],
    "Value": ["dtype", "rank", "shape", "size"],
}


def parameters(name, function):
    """A line for each parameter, with its position if it has one."""
    for index, parameter in enumerate(inspect.signature(function).parameters.values()):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        position = "keyword" if parameter.kind >= parameter.KEYWORD_ONLY else index
        yield f"{name}({position}: {parameter.name}{default})"


def api():
    module = gradc.parse("input x: f32[]\noutput x")
    examples = {"Error": gradc.Error(""), "Module": module}
    for name in gradc.__all__:
        value = getattr(gradc, name)
        yield f"gradc.{name}"
        if inspect.isfunction(value) or name in ("GradientTape", "ForwardAccumulator"):
            yield from parameters(f"gradc.{name}", value)
        for member in MEMBERS.get(name, ()):
            found = getattr(examples.get(name, value), member)
            yield f"gradc.{name}.{member}"
            if inspect.isfunction(found):
                yield from parameters(f"gradc.{name}.{member}", found)
    lowered = gradc.lower(module)
    for member in ("as_bytecode", "as_exported", "as_text", "mlir_module"):
        if hasattr(lowered, member):
            yield f"gradc.lower().{member}"


def flags(monkeypatch):
    parsers = []

    def note_and_stop(parser, *arguments):
        parsers.append(parser)
        raise SystemExit

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", note_and_stop)
    calls = [(command.main, [name]) for name in ("file", "run", "check", "info", "update", "ops")]
    for main, arguments in [*calls, (gradc_opt.main, ["file"])]:
        with pytest.raises(SystemExit):
            main(arguments)
    for parser in parsers:
        for action in parser._actions:
            for flag in action.option_strings:
                for choice in action.choices or [""]:
                    yield f"{parser.prog} {flag} {choice}".strip()


def test_the_public_surface_is_the_pinned_one(monkeypatch):
    pinned = (HERE / "surface.txt").read_text().splitlines()
    assert sorted([*api(), *flags(monkeypatch)]) == pinned


def test_a_version_1_program_with_expressions():
    x, w = np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([[1.0, 0], [0, 1], [2, -1]])
    left, right = (x @ w).T
    y, dw, slope = run(gradc.load(VERSION_1 / "expressions.txt"), x, 10)
    assert_close(y, left / 4 + 10 - x[:, 0] ** 2)
    assert_close(dw, 2 * x.T @ np.stack([right, left], 1))
    assert_close(slope, dw.sum() / 2)


def test_a_version_1_program_with_control_flow():
    y, drate, calls = gradc.compile(gradc.load(VERSION_1 / "control.txt"))(np.float32([1, 2]))
    assert (y.tolist(), drate, calls) == ([-8, -16], -36, 1)


def test_a_version_1_weights_file(tmp_path):
    np.save(tmp_path / "x.npy", np.float32([1, 2]))
    arguments = ["run", VERSION_1 / "control.txt", "--data", tmp_path / "x.npy"]
    arguments += ["--weights", VERSION_1 / "weights.safetensors", "-o", tmp_path / "out.npz"]
    assert command.main(list(map(str, arguments))) == 0
    results = np.load(tmp_path / "out.npz")
    assert (results["y"].tolist(), results["calls"]) == ([27, 54], 6)
