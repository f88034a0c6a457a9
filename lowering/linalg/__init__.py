"""Numerical algorithms on batches of matrices, built from loops and other primitives."""
