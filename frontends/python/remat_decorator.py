"""`remat`: wraps a Python function that `gradc.trace` calls in a remat region."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ...compiler.errors import Error
from ...compiler.ir import ACTIVE_MAKER
from ...lowering.builder import Builder
from ...passes.remat_regions import call_in_remat


def remat(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, or module, with a backward pass that computes it again.

    Only what it reads and returns is stored. It returns a value, a sequence or a dict of them.
    Outside a trace, where ops run at once, it is called as it is.
    """
    if not callable(function):
        raise Error(f"remat needs a function or a module, not {function!r:.60}")

    @functools.wraps(function, updated=())
    def with_remat(*arguments: Any, **named: Any) -> Any:
        if not isinstance(ACTIVE_MAKER.get(None), Builder):
            return function(*arguments, **named)
        returned = None

        def build() -> list[Any]:
            nonlocal returned
            returned = function(*arguments, **named)
            return _leaves(returned)

        results = iter(call_in_remat(build))
        return _rebuilt(returned, lambda: next(results))

    return with_remat


def _leaves(tree: Any) -> list[Any]:
    if not isinstance(tree, dict | list | tuple):
        return [tree]
    branches = tree.values() if isinstance(tree, dict) else tree
    return [leaf for branch in branches for leaf in _leaves(branch)]


def _rebuilt(tree: Any, next_leaf: Callable[[], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: _rebuilt(branch, next_leaf) for key, branch in tree.items()}
    if not isinstance(tree, list | tuple):
        return next_leaf()
    make = getattr(tree, "_make", type(tree))  # A named tuple has its own way.
    return make([_rebuilt(branch, next_leaf) for branch in tree])
