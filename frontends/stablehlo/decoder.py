"""The program that `bytecode.py` runs: MLIR bytecode on standard input, text on standard output.

It does not import the package `gradc`, which would double the time that it takes.
"""

from __future__ import annotations

import math
import os
import resource
import runpy
import sys
import time
from pathlib import Path
from typing import Any

PYTHON_FAILED, REFUSED = 1, 3  # Exit codes. After a refusal, standard output holds the cause.


def seconds_allowed(size: int) -> int:
    """Returns the processor time for a file of this many bytes: about five times what one needs.

    Ops take far longer than constants, and 16 MB hold more of them than gradc's limit.
    """
    return 2 + min(size, 2**24) // 2**17 + size // 2**23


def _limit_resources(size: int) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: math.ceil(time.process_time()) + seconds_allowed(size),
        resource.RLIMIT_DATA: 2**30 + 200 * size,
    }
    for kind, limit in limits.items():
        _, inherited = resource.getrlimit(kind)
        lowest = limit if inherited == resource.RLIM_INFINITY else min(limit, inherited)
        resource.setrlimit(kind, (lowest, lowest))


def _decode(bytecode: bytes, is_artifact: bool) -> tuple[int, bytes]:
    from jaxlib.mlir._mlir_libs import _sdy

    mlir: dict[str, Any] = runpy.run_path(
        str(Path(__file__).parents[2] / "compiler" / "mlir_context.py")
    )
    context = mlir["new_context"]()
    _sdy.register_dialect(context)
    _limit_resources(len(bytecode))
    with mlir["collected_errors"](context) as causes:
        try:
            if is_artifact:
                module = mlir["stablehlo"].deserialize_portable_artifact(context, bytecode)
            else:
                module = mlir["ir"].Module.parse(bytecode, context)
            module.operation.verify()
            options = {"enable_debug_info": True, "assume_verified": True}  # Names are locations.
            return 0, module.operation.get_asm(binary=True, **options)
        except mlir["ir"].MLIRError as error:
            causes += [diagnostic.message for diagnostic in error.error_diagnostics]
        except (ValueError, MemoryError):
            causes.append("it cannot be decoded")
    return REFUSED, "".join(causes[:1]).encode()


if __name__ == "__main__":
    status, output = _decode(sys.stdin.buffer.read(), sys.argv[1] == "artifact")
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    os._exit(status)  # Tearing MLIR down takes time, and damage may crash it.
