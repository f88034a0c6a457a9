"""Derivatives of the ops that join and part complex numbers."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import ops
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, Zeros, elementwise_rule
from .common import as_dtype_of


@elementwise_rule("Conj", zeros=Zeros.KEPT)
def conj_grad(op: Op, dy: Value) -> Cotangents:
    return [conj(dy)]


@elementwise_rule("Real", "stablehlo.real", zeros=Zeros.KEPT)
def real_grad(op: Op, dy: Value) -> Cotangents:
    return [as_dtype_of(dy, op.operands[0])]


@elementwise_rule("Imag", "stablehlo.imag", zeros=Zeros.KEPT)
def imag_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [ops.Complex(0, dy, Tout=x.dtype) if dtypes.is_complex(x.dtype) else None]


@elementwise_rule("Complex", "stablehlo.complex", zeros=Zeros.KEPT)
def complex_grad(op: Op, dy: Value) -> Cotangents:
    dtype = op.operands[0].dtype
    return [ops.Real(dy, Tout=dtype), ops.Imag(dy, Tout=dtype)]
