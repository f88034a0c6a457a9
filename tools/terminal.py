"""What every command does alike: exit codes, messages, and output."""

from __future__ import annotations

import os
import signal
import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..compiler.crashes import crash_report
from ..compiler.errors import Diagnostic, Error, GraphWarning
from ..compiler.files import STANDARD_OUTPUT, Writer, write_together

DONE, REFUSED = 0, 1  # argparse exits with 2 for wrong usage.
_COLOURS = {"error": "1;31", "warning": "1;35", "note": "1;36"}


def _wants_colour() -> bool:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stderr.isatty() and not is_plain


def report(diagnostic: Diagnostic) -> None:
    text = str(diagnostic)
    if _wants_colour():
        label = f"{diagnostic.severity}:"
        text = text.replace(label, f"\x1b[{_COLOURS[diagnostic.severity]}m{label}\x1b[0m", 1)
    print(text, file=sys.stderr)


def _show_warning(message: Warning | str, *index: Any, **more: Any) -> None:
    if isinstance(message, GraphWarning):
        report(message.diagnostic)
    else:
        report(Diagnostic(str(message), severity="warning"))


def guarded(command: Callable[[], int]) -> int:
    """Runs a command, and turns whatever goes wrong into a message and an exit code."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", GraphWarning)
            warnings.showwarning = _show_warning
            status = command()
        sys.stdout.flush()
        return status
    except Error as error:
        for diagnostic in error.diagnostics:
            report(diagnostic)
        _drop_unwritten_output()
    except BrokenPipeError:
        _drop_unwritten_output()
        return DONE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        report(Diagnostic("there is not enough memory for this graph"))
    except Exception as crash:
        for diagnostic in crash_report(crash).diagnostics:
            report(diagnostic)
    return REFUSED


def output_path(given: str | Path | None) -> Path:
    return STANDARD_OUTPUT if given in (None, "-") else Path(given or "")


def write_output(
    contents: str | bytes, path: str | None, others: Mapping[Path, Writer] | None = None
) -> None:
    """Writes to the path or to standard output, and the other files with it."""
    data = contents.encode("utf-8", "backslashreplace") if isinstance(contents, str) else contents
    write_together({**(others or {}), output_path(path): data})


def _drop_unwritten_output() -> None:
    """Keeps Python from failing to flush standard output once more as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
