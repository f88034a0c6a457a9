"""Derivatives of convolutions.

A convolution and its two gradient ops are three views of one trilinear form, so the derivative of
each is made of the other two.
"""

from __future__ import annotations

from typing import NamedTuple

from ...compiler.ir import Op, Value, call
from ...lowering import hlo
from ...lowering.primitives.convolution import plan_of, transpose_to_input, transpose_to_kernel
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, reverse_rule


class _Family(NamedTuple):
    forward: str
    to_input: str
    to_filter: str


_FAMILIES = (
    _Family("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"),
    _Family("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"),
    _Family(
        "DepthwiseConv2dNative",
        "DepthwiseConv2dNativeBackpropInput",
        "DepthwiseConv2dNativeBackpropFilter",
    ),
)


def _family(op: Op) -> _Family:
    return next(family for family in _FAMILIES if op.name.startswith(family.forward))


def _forward(op: Op, x: Value, filter: Value) -> Value:
    return call(_family(op).forward, x, filter, **op.attrs)[0]


def _to_input(op: Op, like: Value, filter: Value, dy: Value) -> Value:
    return call(_family(op).to_input, hlo.sizes(like.shape), filter, dy, **op.attrs)[0]


def _to_filter(op: Op, x: Value, like: Value, dy: Value) -> Value:
    return call(_family(op).to_filter, x, hlo.sizes(like.shape), dy, **op.attrs)[0]


@reverse_rule(*(family.forward for family in _FAMILIES))
def convolution_grad(op: Op, dy: Value) -> Cotangents:
    x, filter = op.operands
    return [_to_input(op, x, filter, dy), _to_filter(op, x, filter, dy)]


@reverse_rule(
    *(family.to_input for family in _FAMILIES), "Conv2DBackpropInputV2", "Conv3DBackpropInput"
)
def backprop_input_grad(op: Op, ddx: Value) -> Cotangents:
    _, filter, dy = op.operands
    return [None, _to_filter(op, ddx, filter, dy), _forward(op, ddx, filter)]


@reverse_rule(
    *(family.to_filter for family in _FAMILIES), "Conv2DBackpropFilterV2", "Conv3DBackpropFilter"
)
def backprop_filter_grad(op: Op, ddw: Value) -> Cotangents:
    x, _, dy = op.operands
    return [_to_input(op, x, ddw, dy), None, _forward(op, x, ddw)]


@reverse_rule("stablehlo.convolution")
def primitive_grad(op: Op, dy: Value) -> Cotangents:
    (x, kernel), plan = op.operands, plan_of(op)
    return [
        transpose_to_input(dy, conj(kernel), plan, x.shape),
        transpose_to_kernel(dy, conj(x), plan, kernel.shape),
    ]
