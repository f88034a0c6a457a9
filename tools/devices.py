"""The flags that say where a graph runs: on which platform, and on how many devices."""

from __future__ import annotations

import argparse
import fnmatch
import os
import sys
from collections.abc import Callable
from typing import Any

import jax

from ..compiler.errors import Error
from ..compiler.module import Module, canonical_name
from ..passes.pipeline import TARGETS
from ..runtime import xla
from ..runtime.devices import find_device
from ..runtime.distributed import batch_shardings, data_mesh, join
from .terminal import DONE, guarded


def add_device_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=TARGETS, help="the platform (default: JAX's choice)")
    parser.add_argument(
        "--data-parallel",
        type=_count,
        metavar="N",
        help="split the batch over N devices; on a CPU they are virtual",
    )
    group = parser.add_argument_group("several processes, each given the same graph and data")
    group.add_argument(
        "--coordinator", type=_address, metavar="HOST:PORT", help="where process 0 listens"
    )
    group.add_argument("--processes", type=_count, metavar="P", help="how many there are")
    group.add_argument(
        "--process-id", type=int, metavar="I", help="this one, from 0; only 0 writes the results"
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise argparse.ArgumentTypeError(f"{text!r} is not a host and a port, as in node0:8476")
    return host.strip("[]"), int(port)


def on_devices(flags: argparse.Namespace, command: Callable[[], int]) -> int:
    """Runs a command once this process has its devices and has met the others."""
    _check_processes(flags)
    if flags.data_parallel:
        xla.ask_for_cpu_devices(flags.data_parallel // (flags.processes or 1))
    if not flags.coordinator:
        return command()
    host, port = flags.coordinator
    join(host, port, flags.processes, flags.process_id)
    if (status := guarded(command)) != DONE:
        # In an orderly exit JAX would wait for the others, which are waiting for this one.
        sys.stderr.flush()
        os._exit(status)
    return status


def _check_processes(flags: argparse.Namespace) -> None:
    given = [flag is not None for flag in (flags.coordinator, flags.processes, flags.process_id)]
    if not any(given):
        return
    if not all(given) or not flags.data_parallel:
        raise Error(
            "several processes need all of --coordinator, --processes, --process-id "
            "and --data-parallel"
        )
    if not 0 <= flags.process_id < flags.processes:
        raise Error(f"--process-id is from 0 to {flags.processes - 1}, not {flags.process_id}")
    if flags.data_parallel % flags.processes:
        raise Error(
            f"--data-parallel counts the devices of all {flags.processes} processes, "
            f"so it must be a multiple of {flags.processes}, not {flags.data_parallel}"
        )


def placement(module: Module, flags: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `compile` that say where to run. Every device gets the whole results."""
    device = find_device(flags.device)
    if not flags.data_parallel:
        return {"device": device}
    mesh = data_mesh(flags.data_parallel, device.platform)
    differentiated = [
        name
        for name in module.inputs
        for pattern in flags.wrt or ()
        if fnmatch.fnmatchcase(canonical_name(name), canonical_name(pattern))
    ]
    axis = 1 if (flags.accumulate or 1) > 1 else 0  # Micro-batches run in turn, and each is split.
    return {
        "in_shardings": batch_shardings(module, mesh, differentiated, axis),
        "out_shardings": jax.NamedSharding(mesh, jax.P()),
    }
