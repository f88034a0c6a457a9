"""Two real processes, which meet over loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import assert_close
from test_sharding import NETWORK

pytestmark = pytest.mark.slow

GRADC = Path(sys.executable).with_name("gradc")
PATIENCE = 120  # Seconds, after which a process counts as hung.
# A plug-in whose process dies after the two have met.
FATAL = """
import os, signal
import gradc

gradc.register_pass("die", lambda function: os.kill(os.getpid(), signal.SIGKILL))
"""


@pytest.fixture
def launch(shell):
    """Runs the network in two processes, each with flags of its own, and gives their outcomes."""
    Path("network.txt").write_text(NETWORK)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    common = "run network.txt --wrt trainable --device cpu --data-parallel 4 --processes 2"
    started = []

    def run(*own_flags):
        for number, own in enumerate(own_flags):
            flags = f"{common} --coordinator 127.0.0.1:{port} --process-id {number} {own}"
            environment = os.environ | {"JAX_PLATFORMS": "cpu"}
            command = [GRADC, *flags.split()]
            started.append(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE))
        errors = [process.communicate(timeout=PATIENCE)[1].decode() for process in started]
        return [process.returncode for process in started], errors

    yield run
    for process in started:
        process.kill()


def test_two_processes_give_the_results_of_one_device(launch, shell):
    codes, errors = launch("-o first.npz", "-o second.npz")
    assert codes == [0, 0], errors
    assert not Path("second.npz").exists()
    assert shell("gradc run network.txt --wrt trainable -o alone.npz").code == 0
    with np.load("alone.npz") as alone, np.load("first.npz") as together:
        assert list(together) == list(alone)
        for name in alone:
            assert_close(together[name], alone[name], 1e-4)


@pytest.mark.parametrize("victim", [0, 1])
def test_when_one_process_dies_the_other_ends_with_an_error(launch, victim):
    Path("fatal.py").write_text(FATAL)
    codes, errors = launch(*("--plugin fatal.py" if n == victim else "-o out.npz" for n in (0, 1)))
    assert codes[victim] == -9, errors
    assert codes[1 - victim] != 0
    assert "error" in errors[1 - victim].lower()
    assert not Path("out.npz").exists()


def test_a_process_that_refuses_its_input_ends_the_other(launch):
    codes, errors = launch("", "--data absent.npz")
    assert codes[0] != 0
    assert codes[1] == 1
    assert "absent.npz: error: cannot read the file" in errors[1]


def test_a_port_that_is_taken_is_reported(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        index = f"127.0.0.1:{taken.getsockname()[1]}"
        flags = f"--data-parallel 2 --coordinator {index} --processes 2 --process-id 0"
        outcome = shell(f"gradc run model.txt {flags}")
    assert outcome.code == 1
    assert f"cannot use {index} for the coordinator" in outcome.err
