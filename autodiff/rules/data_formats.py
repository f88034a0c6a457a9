"""The ops that translate between layouts give integers."""

from __future__ import annotations

from ..derivatives import zero

zero("DataFormatDimMap", "DataFormatVecPermute")
