"""What the gradient checker reports."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ...compiler.errors import NOWHERE, Diagnostic, Location


class Verdict(Enum):
    WRONG = "wrong"  # The function is smooth there, and the derivative is not its slope.
    KINK = "kink"  # The function has no one slope there, so there is nothing to compare with.
    CONVENTION = "convention"  # The op departs from its slope on purpose, as StopGradient does.


@dataclass(frozen=True)
class Finding:
    """A place where a derivative and finite differences part. `op` is empty if no one op does."""

    verdict: Verdict
    op: str
    order: int
    message: str
    location: Location = NOWHERE

    @property
    def diagnostic(self) -> Diagnostic:
        severity = "error" if self.verdict is Verdict.WRONG else "note"
        return Diagnostic(self.message, self.location, severity)


@dataclass(frozen=True)
class GradientReport:
    """A check that found no wrong derivative."""

    wrt: tuple[str, ...]
    order: int
    modes: tuple[str, ...]
    findings: tuple[Finding, ...]  # Kinks and conventions.

    def __str__(self) -> str:
        shown = ", ".join(self.wrt) if len(self.wrt) <= 8 else f"{len(self.wrt)} tensors"
        agree = "modes agree" if len(self.modes) > 1 else "mode agrees"
        summary = f"{' and '.join(self.modes)} {agree} with finite differences"
        summary += f" to order {self.order} for {shown}"
        return f"{summary}, op by op and except as noted" if self.findings else summary
