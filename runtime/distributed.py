"""Joins the processes of one run through `jax.distributed`, and splits a batch over its devices."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Collection

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from ..compiler.errors import Error, counted
from ..compiler.module import Module, Role
from . import xla

_HEARTBEAT_SECONDS = 20  # A process that is silent for this long is dead, and the others end.


def join(host: str, port: int, processes: int, process_id: int) -> None:
    """Waits for the other processes. Process 0 listens at the given address and at no other."""
    try:
        family, _, _, _, (address, *_) = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if process_id == 0:  # XLA crashes if it cannot listen.
            socket.create_server((address, port), family=family).close()
    except OSError as error:
        raise Error(f"cannot use {host}:{port} for the coordinator: {error.strerror}") from None
    place = f"[{address}]:{port}" if family == socket.AF_INET6 else f"{address}:{port}"
    jax.distributed.initialize(
        place,
        processes,
        process_id,
        cluster_detection_method="deactivate",
        coordinator_bind_address=place,
        heartbeat_timeout_seconds=_HEARTBEAT_SECONDS,
    )
    if ipaddress.ip_address(address).is_loopback:
        xla.bind_cpu_collectives(str(address))


def data_mesh(count: int, platform: str) -> Mesh:
    """A row of devices, with equally many from each process."""
    processes = jax.process_count(platform)
    rows = [jax.local_devices(process, platform) for process in range(processes)]
    share = count // processes
    if (fewest := min(map(len, rows))) < share:
        wanted = counted(share, f"{platform.upper()} device")
        where = " in each process" if processes > 1 else ""
        raise Error(f"the batch is to be split over {wanted}{where}, but JAX finds {fewest}")
    return Mesh(np.array([device for row in rows for device in row[:share]]), ("batch",))


def batch_shardings(
    module: Module, mesh: Mesh, differentiated: Collection[str], axis: int = 0
) -> dict[str, NamedSharding]:
    """Splits an axis of the first input, and of each other one where it has the same size.

    A GraphDef may have placeholders for its weights. So an input that is `differentiated` is a
    weight, unless every input is.
    """
    fed = {parameter.name for parameter in module.parameters if parameter.role is Role.INPUT}
    fed -= set(module.donated)
    sizes = {n: x.shape[axis] for n, x in module.inputs.items() if n in fed and x.rank > axis}
    sizes = {name: size for name, size in sizes.items() if name not in differentiated} or sizes
    if not sizes:
        raise Error("there is no batch to split: every input of the graph is a weight or a scalar")
    first, batch = next(iter(sizes.items()))
    if batch % mesh.size:
        raise Error(
            f"the batch of {batch} does not divide among {mesh.size} devices: {first!r} is "
            f"{module.inputs[first]}, and that size must be a multiple of {mesh.size}"
        )
    split = NamedSharding(mesh, PartitionSpec(*[None] * axis, "batch"))
    return {name: split for name, size in sizes.items() if size == batch}
