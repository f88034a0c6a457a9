"""MLIR as an input format."""
