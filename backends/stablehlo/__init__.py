"""Lowers a module to StableHLO, as text or into another program's MLIR."""
