"""Batch normalization that never stores `x - mean`.

XLA computes a subtraction inside the sum that reads it only if nothing else reads it. The standard
form has four readers, so it writes a tensor as large as `x` and keeps it for the backward pass.
"""

from __future__ import annotations

import functools

from ... import hlo
from ...legalizations.batch_norm import fused_batch_norm, fused_batch_norm_grad
from ...registry import tunes

_tunes = functools.partial(tunes, "cpu", for_sums=hlo.optimization_barrier)

_tunes("FusedBatchNorm", "FusedBatchNormV2", results=5)(fused_batch_norm)
_tunes("FusedBatchNormV3", results=6)(fused_batch_norm)
_tunes("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")(fused_batch_norm_grad)
