"""Compiles and runs modules with XLA, through JAX."""
