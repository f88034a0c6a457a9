"""Derivatives of the stateless random ops."""

from __future__ import annotations

from ..derivatives import expands, zero

_SAMPLERS = (
    "StatelessRandomUniform",
    "StatelessRandomNormal",
    "StatelessRandomUniformInt",
    "StatelessRandomUniformFullInt",
    "StatelessTruncatedNormal",
)

zero(*_SAMPLERS, *(f"{name}V2" for name in _SAMPLERS), "StatelessMultinomial")
zero("StatelessRandomGetAlg", "StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg")
expands("StatelessShuffle")
