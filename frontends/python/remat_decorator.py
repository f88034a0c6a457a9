"""`remat`: wraps a Python function that `gradc.trace` calls in a remat region."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ...compiler.errors import Error
from ...compiler.ir import ACTIVE_MAKER
from ...compiler.trees import leaves_with_paths, map_with_paths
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
            return [leaf for _, leaf in leaves_with_paths(returned)]

        results = iter(call_in_remat(build))
        return map_with_paths(lambda path, leaf: next(results), returned)

    return with_remat
