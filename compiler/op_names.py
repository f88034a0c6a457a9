"""The names of gradc's own ops that both readers and passes spell."""

# Passes on its first `ys` operands. The closure `backward` takes their cotangents and the operands
# after the next `xs`, and gives the cotangents of those `xs`.
CUSTOM_GRADIENT = "gradc.custom_gradient"
CUSTOM_RULE = "gradc.custom_rule"  # Likewise, but its `rule` is code, and all the rest are xs.
REMAT = "gradc.remat"  # Calls `body`, and calls it again in the backward pass.
STOP_MARK = "gradc.stop_gradient"  # Also the attribute that stands for StopGradient in StableHLO.
BOUNDED_SIZE = "gradc.bounded_size"  # Gives the bounded `size` the value of its operand.
REQUIREMENT = "gradc.require"  # Checks its operand at run time.
ALWAYS_LIVE = frozenset([BOUNDED_SIZE, REQUIREMENT])  # No op reads them, but types and callers do.
