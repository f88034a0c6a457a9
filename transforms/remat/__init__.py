"""Rematerialization: the backward pass computes activations again, so they need not be stored."""
