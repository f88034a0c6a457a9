"""Transforms from module to module: derivatives, weights and rematerialization."""
