"""What a builder needs in order to make bounded sizes, and the error of one that may not."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Value
from ...compiler.limits import LARGEST_BOUND, past_limit
from ..folding import NotConstantError
from .numbering import ValueNumbers

MAX_SIZE_ADVICE = "--max-size N, or max_size=N in Python"


class RunTimeSizeError(NotConstantError):
    """A size depends on data, and the builder makes no bounded sizes."""

    needs_bounded_sizes = True


class NoBoundError(NotConstantError):
    """A size depends on data, and nothing limits it."""

    has_subject = True

    def __init__(self, count: Value) -> None:
        cause = "this size depends on run-time data, and has no bound"
        super().__init__(f"{cause}; give one with {MAX_SIZE_ADVICE}", count)


class VaryingShapeError(UnsupportedError):
    """Like `RunTimeSizeError`, where unrolling the loop around it is not worth a try."""

    needs_bounded_sizes = True


@dataclass(frozen=True)
class Bounding:
    """Lets the builders of one module make bounded sizes."""

    max_size: int | None = None  # The bound of each size whose own cannot be inferred.
    # Counts that are computed alike get one size, so two uses of a mask give one type.
    numbers: ValueNumbers = field(default_factory=ValueNumbers)
    sizes: dict[Hashable, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.max_size is None:
            return
        if type(self.max_size) is not int or self.max_size < 1:
            raise Error(f"max_size is a whole number from 1 up, not {self.max_size!r:.60}")
        if self.max_size > LARGEST_BOUND:
            raise Error(past_limit(f"max_size is {self.max_size:,}", LARGEST_BOUND))
