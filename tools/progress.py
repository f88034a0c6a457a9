"""What a command says about its stages: their times on request, and progress on a terminal."""

from __future__ import annotations

import argparse
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..compiler.stages import watched_by

_PATIENCE = 2.0  # Seconds before progress is shown.
_REFRESH = 0.2
_ERASE_LINE = "\r\x1b[K"


def add_timing_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timing", action="store_true", help="print the time of each stage to standard error"
    )


class _Watcher:
    """Keeps one line up to date while a stage runs, and erases it before anything is printed."""

    def __init__(self, timing: bool) -> None:
        self._timing = timing
        self._start = time.perf_counter()
        self._running: list[str] = []
        self._is_shown = False
        self._lock = threading.RLock()
        self.finished = threading.Event()

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        self._running.append(name)
        try:
            yield
        finally:
            with self.line_erased():
                self._running.pop()
                if self._timing:
                    _print_time(name, start)

    @contextmanager
    def line_erased(self) -> Iterator[None]:
        with self._lock:
            if self._is_shown:
                print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
                self._is_shown = False
            yield

    def show_progress(self) -> None:
        delay = _PATIENCE
        while not self.finished.wait(delay):
            delay = _REFRESH
            with self._lock:
                if self._running:
                    line = f"gradc: {self._running[-1]} ({time.perf_counter() - self._start:.0f} s)"
                    print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)
                    self._is_shown = True


def _print_time(name: str, start: float) -> None:
    print(f"{1e3 * (time.perf_counter() - start):9.1f} ms  {name}", file=sys.stderr)


@contextmanager
def stages_shown(timing: bool) -> Iterator[None]:
    start = time.perf_counter()
    watcher = _Watcher(timing)
    show_warning = warnings.showwarning

    def show_on_own_line(*warning: Any, **more: Any) -> None:
        with watcher.line_erased():
            show_warning(*warning, **more)

    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        threading.Thread(target=watcher.show_progress, daemon=True).start()
    warnings.showwarning = show_on_own_line
    try:
        with watched_by(watcher):
            yield
    finally:
        watcher.finished.set()
        warnings.showwarning = show_warning
    if timing:
        _print_time("total", start)
