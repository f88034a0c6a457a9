"""Nested dicts, lists and tuples, whose leaves are named by their paths, as in `params.h.5.w`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any


def holds_dict(tree: Any) -> bool:
    """Whether it is a tree of tensors. Lists with no dict in them spell one tensor."""
    if isinstance(tree, list | tuple):
        return any(map(holds_dict, tree))
    return isinstance(tree, Mapping)


def _branches(tree: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(tree, Mapping):
        return iter(tree.items())
    return zip(getattr(tree, "_fields", range(len(tree))), tree, strict=True)


def leaves_with_paths(tree: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf in order, after its path, which starts with the tree's own."""
    if isinstance(tree, Mapping | list | tuple):
        for key, branch in _branches(tree):
            yield from leaves_with_paths(branch, f"{path}.{key}")
    else:
        yield path, tree


def map_with_paths(change: Callable[[str, Any], Any], tree: Any, path: str = "") -> Any:
    """The tree with `change(path, leaf)` for each leaf."""
    if not isinstance(tree, Mapping | list | tuple):
        return change(path, tree)
    changed = {key: map_with_paths(change, x, f"{path}.{key}") for key, x in _branches(tree)}
    if isinstance(tree, Mapping):
        return changed
    make = getattr(tree, "_make", type(tree))  # A named tuple has its own way.
    return make(changed.values())


def inner_paths(names: Mapping[str, str], taken: Collection[str]) -> dict[str, str]:
    """Rekeys names by their paths inside their arguments, as a file of weights has them.

    A path that two arguments share, or that is taken, is left out.
    """
    inner = {path: path.partition(".")[2] for path in names}
    uses = Counter([*inner.values(), *taken, ""])
    return {inner[path]: name for path, name in names.items() if uses[inner[path]] == 1}
