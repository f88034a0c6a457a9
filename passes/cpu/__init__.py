"""Passes on primitives that only a CPU needs."""
