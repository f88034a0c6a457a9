"""The logarithm of the gamma function, and its derivatives."""

from __future__ import annotations

from .. import hlo
from ..registry import legalizes

legalizes("Lgamma")(hlo.lgamma)
legalizes("Digamma")(hlo.digamma)
legalizes("Polygamma")(hlo.polygamma)
legalizes("Zeta")(hlo.zeta)
