"""What a format gives `gradc update`: the tensors that a file stores, and a way to change them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...compiler.dtypes import Array


@dataclass(frozen=True)
class StoredWeights:
    # For each name that a module gives a tensor, what reads its value, or None if none is stored.
    readers: Mapping[str, Callable[[], Array | None]]
    # Writes the whole model at a path, with the arrays in place of the tensors that they name.
    # They have been checked against those tensors, and each differs from its own.
    write_copy: Callable[[Mapping[str, Array], Path], None]
    synonyms: Mapping[str, str] = field(default_factory=dict)
