"""Differentiation: reverse and forward mode, and the rule of each op."""
