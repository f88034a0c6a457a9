"""Local response normalization: each channel is damped by the energy of its neighbors."""

from __future__ import annotations

from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..primitives.pooling import reduce_window
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..traits import EXPANDS


def _neighborhood_sums(x: Value, radius: int) -> Value:
    if radius < 0:
        raise Error(f"needs a depth_radius that is not negative, not {radius}")
    margins = (0, 0, 0, radius)
    return reduce_window(x, "add", (1, 1, 1, 2 * radius + 1), low=margins, high=margins)


@legalizes("LRN")
def local_response_norm(
    x: Value, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Value:
    require_rank(x, "input", 4)
    wide = hlo.widen(x)
    energy = bias + alpha * _neighborhood_sums(wide * wide, depth_radius)
    return hlo.cast(wide * hlo.power(energy, -beta), x.dtype)


@legalizes("LRNGrad", derivative=EXPANDS)
def local_response_norm_grad(
    grads: Value,
    image: Value,
    normalized: Value,
    *,
    depth_radius: int,
    bias: float,
    alpha: float,
    beta: float,
) -> Value:
    require_rank(grads, "input_grads", 4)
    require_shape(image, "input_image", grads.shape)
    require_shape(normalized, "output_image", grads.shape)
    dy, x, y = map(hlo.widen, (grads, image, normalized))
    energy = bias + alpha * _neighborhood_sums(x * x, depth_radius)
    through_energy = 2 * alpha * beta * x * _neighborhood_sums(dy * y / energy, depth_radius)
    return hlo.cast(dy * hlo.power(energy, -beta) - through_energy, grads.dtype)
