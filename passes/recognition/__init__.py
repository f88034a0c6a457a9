"""Finds attention, norms, GELU and losses in a graph, however it spells them."""
