"""Rewrites an untyped dataflow graph until its nodes can be evaluated in one sweep, in order."""
