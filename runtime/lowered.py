"""The public `lower`. Exporting its result and measuring for -O2 both take JAX."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..backends.stablehlo import lower as lowering
from ..compiler.module import Module, require_module
from ..lowering.targets.choices import judged_by
from ..passes.pipeline import Options

if TYPE_CHECKING:
    import jax


class Lowered(lowering.Lowered):
    def as_exported(self) -> jax.export.Exported:
        """The module for `jax.export`. Once serialized, it runs where gradc is not installed."""
        from .exporting import export

        return export(self.as_text(), self.legalized.main, self.target)


def lower(
    module: Module,
    *,
    target: str | None = None,
    opt_level: int = 1,
    fast_math: bool = False,
    precision: str = "f32",
    locations: bool = False,
) -> Lowered:
    """Legalizes a module to StableHLO, tuned for `target` ("cpu", "gpu" or "tpu") if given.

    An `opt_level` of 2 times the forms of each layer for a CPU on this one.
    `fast_math` allows rewrites that change NaN, infinities or the sign of a zero.
    A `precision` of "tf32" or "bf16" lets a GPU or TPU round the operands of an f32 product.
    With `locations`, each op says which line or node of the source it came from.
    """
    require_module(module)
    options, judge = Options(target, opt_level, fast_math, precision), None
    if opt_level == 2 and target == "cpu":
        from .autotune import Timer
        from .devices import find_device

        judge = Timer(find_device(target))
    with judged_by(judge):
        return Lowered(**vars(lowering.lower(module, options, locations)))
