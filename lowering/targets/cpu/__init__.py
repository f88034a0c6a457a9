"""Forms in StableHLO that XLA's CPU backend runs faster than the standard ones."""
