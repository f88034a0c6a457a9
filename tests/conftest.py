"""`pytest --device gpu` runs the tests that compile in this process on another platform."""

import ctypes
import os

import jax
import pytest

from gradc import Error
from gradc.passes.pipeline import TARGETS
from gradc.runtime import kernels
from gradc.runtime.devices import find_device

# Subprocesses inherit these. A crash is raised as it is, and never passes for a refusal.
os.environ.update(GRADC_VERIFY_EACH="1", GRADC_TRACEBACK="1")
jax.config.update("jax_num_cpu_devices", 4)  # For the tests of sharding.


def pytest_addoption(parser):
    parser.addoption("--device", choices=TARGETS, default="cpu", help="the platform to test on")
    parser.addoption("--kernels", help="a library of kernels to use in place of the installed one")


def pytest_configure(config):
    if path := config.getoption("--kernels"):
        kernels._library = lambda name: ctypes.CDLL(path)


@pytest.fixture(scope="session", autouse=True)
def device(request):
    """JAX's default device. If the machine has none of its kind, every test is skipped."""
    try:
        found = find_device(request.config.getoption("--device"))
    except Error as error:
        pytest.skip(error.message)
    jax.config.update("jax_default_device", found)
    return found
