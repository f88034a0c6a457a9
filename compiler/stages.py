"""Marks the stages of a compilation, so that a command can time them and show its progress."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

# Given a stage's name, returns the context in which that stage runs.
Watcher: TypeAlias = Callable[[str], AbstractContextManager[object]]

_WATCHER: ContextVar[Watcher] = ContextVar("watcher", default=nullcontext)


def stage(name: str) -> AbstractContextManager[object]:
    return _WATCHER.get()(name)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _WATCHER.set(watcher)
    try:
        yield
    finally:
        _WATCHER.reset(token)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Holds back the cycle collector, which would walk a growing graph again and again.

    On a large graph that takes as long as all the passes together.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
