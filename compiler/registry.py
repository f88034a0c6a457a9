"""A table that the modules of a package fill as they are imported."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator, MutableMapping
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def import_submodules(package: str) -> None:
    """Imports every module of a package, for what those modules register."""
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)


class Registry(MutableMapping[K, V]):
    """Imports its package on the first look-up, so that a command pays only for what it uses."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._entries: dict[K, V] = {}
        self._is_loaded = False

    def add(self, key: K, entry: V) -> None:
        """Registers an entry of the package. To replace one, assign to its key."""
        if key in self._entries:
            raise ValueError(f"{key} is registered twice")
        self._entries[key] = entry

    def _loaded(self) -> dict[K, V]:
        if not self._is_loaded:
            import_submodules(self._package)
            self._is_loaded = True
        return self._entries

    def __contains__(self, key: object) -> bool:
        return key in self._loaded()

    def __getitem__(self, key: K) -> V:
        return self._loaded()[key]

    def __setitem__(self, key: K, entry: V) -> None:
        self._loaded()[key] = entry

    def __delitem__(self, key: K) -> None:
        del self._loaded()[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._loaded())

    def __len__(self) -> int:
        return len(self._loaded())
