"""Derivatives of ops on sparse tensors."""

from ..derivatives import expands

expands("SparseTensorDenseAdd", "SparseTensorDenseMatMul")
