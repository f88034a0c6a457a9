"""The memory that XLA plans for one call of an executable."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Memory:
    """In bytes, on each device."""

    arguments: int
    outputs: int
    aliased: int  # The part of the outputs that lies in donated arguments.
    temporaries: int

    @property
    def total(self) -> int:
        return self.arguments + self.outputs - self.aliased + self.temporaries

    def with_workspace(self, size: int) -> Memory:
        """Counts as temporaries the workspace, which XLA sees as donated arguments."""
        return Memory(
            self.arguments - size, self.outputs - size, self.aliased - size, self.temporaries + size
        )
