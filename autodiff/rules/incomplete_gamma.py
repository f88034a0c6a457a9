"""Derivatives of the incomplete gamma and beta functions. In x, they are the densities."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.legalizations.gamma import ASYMPTOTIC
from ...lowering.legalizations.incomplete_gamma import (
    incomplete_beta,
    log_beta_kernel,
    log_gamma_kernel,
)
from ..derivatives import Cotangents, Seeds, Zeros, elementwise_rule, selective_rule
from ..reverse_mode import pull_back_through
from .common import as_dtype_of, broadcast_operands


def _gamma_density(a: Value, x: Value) -> Value:
    # The plain formula has the right derivatives at x = 0, and the kernel cannot overflow.
    plain = x ** (a - 1) * ops.Exp(-x - ops.Lgamma(a))
    return ops.SelectV2(x < 1, plain, ops.Exp(log_gamma_kernel(a, x)) / x)


def _beta_density(a: Value, b: Value, x: Value) -> Value:
    scale = ops.Exp(ops.Lgamma(a + b) - ops.Lgamma(a) - ops.Lgamma(b))
    plain = ops.MulNoNan(scale, x ** (a - 1) * (1 - x) ** (b - 1))
    is_plain = (a + b < ASYMPTOTIC) | ops.Equal(x * (1 - x), 0)
    return ops.SelectV2(is_plain, plain, ops.Exp(log_beta_kernel(a, b, x)) / (x * (1 - x)))


@elementwise_rule("Igamma", "Igammac")
def incomplete_gamma_grad(op: Op, dy: Value) -> Cotangents:
    a, x = map(hlo.widen, op.operands)
    signed = dy if op.name == "Igamma" else -dy
    slopes = [ops.IgammaGradA(a, x), _gamma_density(a, x)]
    return [signed * as_dtype_of(slope, dy) for slope in slopes]


@selective_rule("Betainc", zeros=Zeros.SCALED, broadcasts=True)
def incomplete_beta_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    (dy,), (a, b, x) = dys, broadcast_operands(op)
    assert dy is not None
    by_parameters: Seeds = [None, None]
    if wanted[0] or wanted[1]:
        by_parameters = pull_back_through(lambda a, b: [incomplete_beta(a, b, x)], [a, b], dys)
    return [*by_parameters, dy * _beta_density(a, b, x)]
