"""Sorts a model's initializers into variables, copies of variables, and constants.

ONNX stores weights, statistics and literals alike, so this goes by their uses and provenance.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.limits import HIGHEST_RANK
from ...compiler.module import unique_name
from .provenance import Provenance
from .uses import Use, uses_in

_MASKED = -1e4  # No weight is this low.


class Copy(NamedTuple):
    """An initializer that repeats a variable, as an exporter writes a tied weight."""

    variable: str
    is_transposed: bool


@dataclass(frozen=True)
class Roles:
    """Each is by the initializer's name. One that is in neither of the first two is a constant."""

    is_trainable: Mapping[str, bool]  # Of the variables.
    copies: Mapping[str, Copy]
    layer_paths: Mapping[str, str]


def initializers_of(graph: onnx.GraphProto) -> list[onnx.TensorProto]:
    """The graph's own dense ones, and those of its branches and loops whose names are unique."""
    graphs, names = [graph], Counter[str]()
    for current in graphs:
        names.update(value.name for value in current.input)
        names.update(tensor.name for tensor in current.initializer)
        for node in current.node:
            names.update(node.output)
            graphs += [attribute.g for attribute in node.attribute if attribute.HasField("g")]
    inner = [tensor for nested in graphs[1:] for tensor in nested.initializer]
    return [*graph.initializer, *(tensor for tensor in inner if names[tensor.name] == 1)]


def roles_of(model: onnx.ModelProto, arrays: Mapping[str, Array]) -> Roles:
    """`arrays` holds the initializers whose dtypes are supported."""
    uses, provenance = uses_in(model), Provenance(model.graph)
    weights = {
        name: array
        for name, array in arrays.items()
        if dtypes.is_inexact(array.dtype) and name not in uses[Use.CONSTANT]
        if name not in uses[Use.INTEGERS] or array.size > HIGHEST_RANK
        if not _is_literal(name, array, provenance)
    }
    copies = _copies(weights, provenance)
    learned = uses[Use.DATA] | {copies[name].variable for name in uses[Use.DATA] & copies.keys()}
    is_trainable = {
        name: name in learned and not provenance.is_buffer(name)
        for name in weights
        if name not in copies
    }
    taken = {*arrays, *(value.name for value in model.graph.input)}
    taken.update(name for node in model.graph.node for name in node.output)
    return Roles(is_trainable, copies, _layer_paths(weights, copies, provenance, taken))


def _layer_paths(
    weights: Iterable[str], copies: Mapping[str, Copy], provenance: Provenance, taken: set[str]
) -> dict[str, str]:
    """Names the anonymous weights, and the tied ones that kept a later layer's name."""
    paths, copied = {}, {copy.variable for copy in copies.values()}
    for name in weights:
        is_new = name not in copies and provenance.is_anonymous(name)
        is_shared = provenance.is_weight(name) and provenance.is_shared(name)
        if is_new or is_shared or name in copies or name in copied:
            path = provenance.layer_path(name)
            if path and (is_new or path not in taken):
                paths[name] = unique_name(path, taken)
    return paths


def _is_literal(name: str, array: Array, provenance: Provenance) -> bool:
    """Whether it is a number of a formula, such as an epsilon, or an attention's mask."""
    if provenance.is_weight(name):
        return False
    if array.shape in ((), (1,)):
        is_learned = provenance.sources(name) and not provenance.is_buffer(name)
        return provenance.is_anonymous(name) and not is_learned
    may_be_mask = array.ndim > 1 and array.size > 1 and "." not in name
    return may_be_mask and bool(array.max() == 0 and array.min() <= _MASKED)


def _copies(weights: Mapping[str, Array], provenance: Provenance) -> dict[str, Copy]:
    """Finds the anonymous matrices that are a named one's transpose, or folded from one source."""
    matrices = {name: x for name, x in weights.items() if x.ndim == 2 and x.size > 1}
    anonymous = [name for name in matrices if provenance.is_anonymous(name)]
    shapes = {matrices[name].shape[::-1] for name in anonymous}
    named = {
        _fingerprint(x.T): name
        for name, x in matrices.items()
        if x.shape in shapes and not provenance.is_anonymous(name)
        if x[0, 0] != x[-1, -1]  # Untrained matrices of zeros or ones are equal by chance.
    }
    named_shapes = {matrices[name].shape[::-1] for name in named.values()}
    copies, first_folded = {}, {}
    for name in anonymous:
        x, sources = matrices[name], tuple(provenance.sources(name))
        original = named.get(_fingerprint(x)) if x.shape in named_shapes else None
        if original and _are_equal(x, matrices[original].T):
            copies[name] = Copy(original, is_transposed=True)
        elif sources and sources not in first_folded:
            first_folded[sources] = name
        elif sources and _are_equal(x, matrices[first_folded[sources]]):
            copies[name] = Copy(first_folded[sources], is_transposed=False)
    return copies


def _fingerprint(matrix: Array) -> Hashable:
    """Reads only the corners, so that a mapped file stays on the disk."""
    return matrix.shape, matrix[0, 0], matrix[-1, -1]


def _are_equal(first: Array, second: Array) -> bool:
    return first.dtype == second.dtype and np.array_equal(first, second)
