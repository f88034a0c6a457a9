"""Ops on bits give integers, which carry no derivative."""

from __future__ import annotations

from ..derivatives import zero

zero("BitwiseAnd", "BitwiseOr", "BitwiseXor", "Invert")
zero("LeftShift", "RightShift", "PopulationCount")
zero("stablehlo.and", "stablehlo.or", "stablehlo.xor", "stablehlo.not")
zero("stablehlo.shift_left", "stablehlo.shift_right_arithmetic", "stablehlo.shift_right_logical")
zero("stablehlo.popcnt", "stablehlo.count_leading_zeros")
