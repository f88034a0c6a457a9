"""The primitives, by family. Each has a type rule, a spelling, and often a NumPy evaluator."""
