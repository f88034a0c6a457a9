"""Reading and writing one row of a buffer. Lists are built on these, and loops recognize them."""

from __future__ import annotations

from .. import hlo
from ..registry import legalizes

legalizes("gradc.read_at")(hlo.read_at)
legalizes("gradc.write_at")(hlo.write_at)
