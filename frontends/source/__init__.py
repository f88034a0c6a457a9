"""The untyped graph that every reader produces."""
