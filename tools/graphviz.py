"""Turns a drawing into SVG with Graphviz, where that is installed."""

from __future__ import annotations

import shutil
import subprocess

from ..compiler.errors import Error

_PATIENCE_SECONDS = 120


def to_svg(drawing: str) -> bytes:
    program = shutil.which("dot")
    if program is None:
        raise Error("--emit=svg needs Graphviz's `dot` program; install it, or use --emit=dot")
    try:
        finished = subprocess.run(
            [program, "-Tsvg"],
            input=drawing.encode(),
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Error("the graph is too large for Graphviz; pick a part with --output") from None
    if finished.returncode != 0:
        raise Error(f"Graphviz failed: {finished.stderr.decode(errors='replace').strip()}")
    return finished.stdout
