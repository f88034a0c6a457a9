"""The gradient checker: compares both modes with finite differences, and finds the op at fault."""

from .checker import check_gradients
from .findings import Finding, GradientReport, Verdict

__all__ = ["Finding", "GradientReport", "Verdict", "check_gradients"]
