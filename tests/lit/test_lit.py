"""Runs each lit test from pytest, under the real `lit`."""

import subprocess
import sys
from pathlib import Path

import pytest

SUITE = Path(__file__).parent
FILES = sorted(
    str(path.relative_to(SUITE))
    for path in SUITE.rglob("*")
    if path.suffix in (".txt", ".mlir", ".pbtxt")
    if "inputs" not in path.parts[len(SUITE.parts) :] and not path.name.startswith(".")
)


@pytest.mark.parametrize("file", FILES)
def test_lit(file, tmp_path):
    lit = Path(sys.executable).with_name("lit")
    command = [lit, "--verbose", "--workers=1", f"--param=scratch={tmp_path}", SUITE / file]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
