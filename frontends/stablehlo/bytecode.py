"""Decodes MLIR bytecode to text, in a process of its own.

jaxlib's reader trusts its input. One changed byte can make it crash, hang or use up the memory,
and none of that may happen to a program that embeds gradc.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

from ...compiler.errors import Error, Location, UnsupportedError
from ...compiler.mlir_context import stablehlo
from . import decoder

_HEADER = re.compile(rb"ML\xefR.[ -~]*\0", re.DOTALL)  # The magic, a version and the writer.
_PRODUCER = re.compile(rb"ML\xefR.StableHLO_v([\d.]+)\0", re.DOTALL)
_SLOWEST_MACHINE = 20  # Seconds that may pass for each second of processor time.


def decoded(bytecode: bytes, file: str) -> str:
    """Returns the verified module as text, with StableHLO's ops in place of an artifact's."""
    if not _HEADER.match(bytecode):
        raise Error("the MLIR bytecode is damaged: it does not name its writer", Location(file))
    producer = _PRODUCER.match(bytecode)
    kind = "artifact" if producer else "bytecode"
    try:
        done = subprocess.run(
            [sys.executable, "-P", Path(decoder.__file__), kind],
            input=bytecode,
            capture_output=True,
            env=_environment(),
            timeout=_SLOWEST_MACHINE * decoder.seconds_allowed(len(bytecode)),
        )
    except subprocess.TimeoutExpired:
        raise Error(f"the MLIR {kind} is damaged: its reader hangs", Location(file)) from None
    except OSError as error:
        message = f"cannot start Python to read the MLIR {kind}: {error.strerror}"
        raise Error(message, Location(file)) from None
    if done.returncode == 0:
        return done.stdout.decode(errors="replace")
    if producer:
        _refuse_newer(producer[1].decode(), file)
    if done.returncode == decoder.REFUSED:
        cause = f"is damaged or invalid: {done.stdout.decode(errors='replace'):.300}"
    elif done.returncode == decoder.PYTHON_FAILED:
        cause = f"cannot be read: {done.stderr.decode(errors='replace').strip()[-200:]}"
    else:
        cause = "is damaged: its reader crashes, or needs too much time or memory"
    raise Error(f"the MLIR {kind} {cause}", Location(file))


def _environment() -> dict[str, str]:
    # Each thread that NumPy starts would count against the decoder's memory.
    search_path = os.pathsep.join(map(str, sys.path))
    return {**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}


def _refuse_newer(version: str, file: str) -> None:
    current = stablehlo.get_current_version()
    if [int(part) for part in re.findall(r"\d+", version)] > [*map(int, current.split("."))]:
        message = f"the file is StableHLO {version}, and the installed jaxlib reads up to {current}"
        raise UnsupportedError(message, Location(file))
