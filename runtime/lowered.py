"""The public `lower`. Its result can also be exported, which takes JAX."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, ParamSpec

from ..backends.stablehlo import lower as lowering

if TYPE_CHECKING:
    import jax

P = ParamSpec("P")


class Lowered(lowering.Lowered):
    def as_exported(self) -> jax.export.Exported:
        """The module for `jax.export`. Once serialized, it runs where gradc is not installed."""
        from .exporting import export

        return export(self.as_text(), self.legalized.main, self.target)


def _exportable(lower: Callable[P, lowering.Lowered]) -> Callable[P, Lowered]:
    @functools.wraps(lower)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> Lowered:
        return Lowered(**vars(lower(*args, **kwargs)))

    return wrapped


lower = _exportable(lowering.lower)
