"""The error function and its relatives."""

from __future__ import annotations

from .. import hlo
from ..registry import legalizes

legalizes("Erf")(hlo.erf)
legalizes("Erfc")(hlo.erfc)
legalizes("Erfinv")(hlo.erf_inv)
