"""`update`: puts trained values back into a copy of the file that the model was read from."""

from __future__ import annotations

import functools
import os
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.errors import Error, GraphWarning, Location, combined, located, suggestion
from ..compiler.module import canonical_name
from ..compiler.types import TensorType
from ..frontends import formats
from ..frontends.loading import load
from ..frontends.source.frontend import ReadOptions
from ..frontends.source.stored_weights import StoredWeights
from ..passes.arguments import checked_array
from ..transforms.weights import hoist_weights
from .optimizers import is_optimizer_state
from .step import LEARNING_RATE, SEED

_MOST_ERRORS = 10


def update(
    source: str | os.PathLike[str],
    variables: Mapping[str, Any],
    out: str | os.PathLike[str],
    *,
    checkpoint: str | os.PathLike[str] | None = None,
) -> None:
    """Writes a copy of a model's file at `out`, with new values for the named weights.

    The source is an ONNX model, a SavedModel, a MetaGraph, a GraphDef or a checkpoint, and
    `checkpoint` is as in `load`. A step's optimizer state, `seed` and `learning_rate` are skipped.
    Any other name, shape or dtype that the source lacks is refused before anything is written.
    """
    if not isinstance(source, str | os.PathLike) or not isinstance(out, str | os.PathLike):
        raise Error("gradc.update takes the paths of a model and of its copy")
    if not isinstance(variables, Mapping) or not all(isinstance(name, str) for name in variables):
        raise Error(f"gradc.update takes a dict of arrays by name, not {variables!r:.60}")
    options = ReadOptions(checkpoint=None if checkpoint is None else Path(checkpoint))
    stored = formats.stored_weights(Path(source), options)
    imported = functools.cache(functools.partial(_imported_values, source, checkpoint))
    changes, errors = _Changes(stored), []
    for name, value in variables.items():
        try:
            changes.add(name, value)
        except Error as error:
            if not _is_as_imported(name, value, imported):
                errors.append(located(error, Location(str(source))))
    if errors:
        raise combined(errors[:_MOST_ERRORS])
    stored.write_copy(changes.values, Path(out))


class _Changes:
    """Collects the values that differ from the stored ones, under the names that those have."""

    def __init__(self, stored: StoredWeights) -> None:
        self.values: dict[str, Array] = {}
        self._stored = stored
        self._names = {canonical_name(name): name for name in stored.readers}
        self._names = {**stored.synonyms, **self._names}
        self._given: dict[str, str] = {}

    def add(self, name: str, value: Any) -> None:
        own = name if name in self._stored.readers else self._names.get(canonical_name(name))
        old = None if own is None else self._stored.readers[own]()
        if own is None or old is None:
            if _is_step_state(name):
                return
            raise Error(f"the file stores no weight named {name!r}{suggestion(name, self._names)}")
        if self._given.setdefault(own, name) != name:
            raise Error(f"{name!r} and {self._given[own]!r} are the same weight")
        new = checked_array(name, value, TensorType(old.dtype, old.shape))
        if not _have_same_bits(new, old):
            self.values[own] = new


def _is_step_state(name: str) -> bool:
    return is_optimizer_state(name) or bool(re.fullmatch(rf"({SEED}|{LEARNING_RATE})(_\d+)?", name))


def _have_same_bits(first: Array, second: Array) -> bool:
    is_alike = (first.dtype, first.shape) == (second.dtype, second.shape)
    return is_alike and first.tobytes() == second.tobytes()


def _is_as_imported(name: str, value: Any, imported: Callable[[], Mapping[str, Array]]) -> bool:
    """Whether a step only passed the value through, so the file needs no place for it.

    Such a one is an input's default, or a constant that several functions hold or an op implies.
    """
    return name in imported() and _have_same_bits(np.asarray(value), imported()[name])


def _imported_values(
    source: str | os.PathLike[str], checkpoint: str | os.PathLike[str] | None
) -> Mapping[str, Array]:
    try:
        with warnings.catch_warnings(action="ignore", category=GraphWarning):
            return hoist_weights(load(source, checkpoint=checkpoint)).variables
    except Error:  # It is no graph, or needs to be told its inputs.
        return {}
