"""A short run of the fuzzer, and the faults that longer ones found."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_no_mutation_crashes_or_hangs():
    script = Path(__file__).parents[2] / "scripts" / "fuzz.py"
    done = subprocess.run([sys.executable, script, "--cases=2000"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # Each reader's mutations get all the way through at times, and are refused at others.
    assert done.stdout.count(" lowered") == done.stdout.count(" refused") == 8
