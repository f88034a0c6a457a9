"""Compares a probe's derivatives with central differences along a random direction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...compiler.dtypes import Array
from ...compiler.types import TensorType
from ..data import random_arrays
from .findings import Verdict
from .probe import Level, Probe
from .widen import wide_dtype

# The later ones are for what the first leaves open: a larger step beats rounding, and a smaller
# one stays clear of a kink nearby.
_STEPS = (1e-5, 1e-3, 1e-7)
# What rounding alone may add to a difference, for a function of magnitude 1.
_NOISE = 1e-9
# A mismatch is this many times what the differences may be off by.
_MARGIN = 4


@dataclass(frozen=True)
class Mismatch:
    verdict: Verdict
    order: int
    detail: str = ""


class _Estimate(NamedTuple):
    """The slope of each element along the direction."""

    slope: Array
    allowance: Array  # How far from `slope` a right derivative may be.
    is_smooth: Array  # Whether the slope is known to within the allowance.


def _flat(arrays: Sequence[Array], indices: Sequence[int]) -> Array:
    return np.concatenate([arrays[position].reshape(-1) for position in indices])


def _inner(left: Array, right: Array) -> float:
    return float(np.vdot(left, right).real)


def _typical(array: Array) -> float:
    """The median magnitude of the elements that are finite and not zero."""
    magnitudes = np.abs(array[np.isfinite(array) & (array != 0)])
    return float(np.median(magnitudes)) if magnitudes.size else 0.0


def _estimate(samples: Sequence[Array], step: float, tolerance: float) -> _Estimate:
    """Estimates the slopes from one tensor's values at -2, -1, 0, 1 and 2 steps."""
    far_left, left, middle, right, far_right = (sample.reshape(-1) for sample in samples)
    near, far = (right - left) / (2 * step), (far_right - far_left) / (4 * step)
    slope = (4 * near - far) / 3
    # The gap between the slopes from the left and from the right, each of second order.
    gap = (4 * (left + right) - 6 * middle - far_left - far_right) / (2 * step)
    rounding = np.finfo(np.float64).eps * np.abs(middle) / step
    allowance = tolerance * (np.abs(slope) + _typical(slope)) + _NOISE * (1 + np.abs(middle))
    is_smooth = np.isfinite(slope) & (np.abs(gap) + np.abs(near - far) + rounding <= allowance)
    return _Estimate(slope, allowance, is_smooth)


def _number(value: complex) -> str:
    return f"{value if value.imag else value.real:.8g}"


def _disagreement(mode: str, order: int, found: complex, expected: complex) -> Mismatch:
    detail = f"{mode} mode gives {_number(found)} where they give {_number(expected)}"
    return Mismatch(Verdict.WRONG, order, detail)


class Comparison:
    """A probe at one point, with seeded directions and cotangents."""

    def __init__(
        self, probe: Probe, point: Sequence[Array], seed: int, tolerance: float | None
    ) -> None:
        self.probe = probe
        self.tolerance = tolerance or probe.run.tolerance
        drawn = {
            str(index): TensorType(wide_dtype(param.dtype), param.shape)
            for index, param in enumerate(probe.params[len(point) :])
        }
        # Random inputs come from `seed` too, and a direction parallel to them would check less.
        self.arguments = [*point, *random_arrays(drawn, seed + 1).values()]
        for level in probe.levels:
            for x, direction in zip(level.xs, level.directions, strict=True):
                scale = min(_typical(self.arguments[x]), 1.0) or 1.0
                self.arguments[direction] = np.asarray(self.arguments[direction] * scale)
        self.results = probe.run(self.arguments)

    def mismatch(self) -> Mismatch | None:
        """The wrong derivative of lowest order, or else the kink of lowest order."""
        kink = None
        with np.errstate(all="ignore"):
            for order, level in enumerate(self.probe.levels, 1):
                found = self._compare(level, order)
                if found is not None and found.verdict is Verdict.WRONG:
                    return found
                kink = kink or found
        return kink

    def _compare(self, level: Level, order: int) -> Mismatch | None:
        is_finite = np.isfinite(_flat(self.results, level.ys))
        tangent = _flat(self.results, level.tangents) if level.tangents else None
        # For each element: the step that agrees with forward mode, or else the first smooth one.
        best: _Estimate | None = None
        is_settled = np.zeros_like(is_finite)
        for step in _STEPS:
            new = self._differences(level, step)
            agrees = new.is_smooth
            if tangent is not None:
                is_close = np.abs(tangent - new.slope) <= _MARGIN * new.allowance
                agrees = is_close & np.isfinite(new.slope)
            best = best or new
            is_better = ~is_settled & (agrees | ~best.is_smooth)
            best = _Estimate(*(np.where(is_better, *pair) for pair in zip(new, best, strict=True)))
            is_settled |= agrees
            if np.all(is_settled | ~is_finite):
                break
        assert best is not None
        if tangent is not None and (wrong := np.flatnonzero(best.is_smooth & ~is_settled)).size:
            forward = _disagreement("forward", order, tangent[wrong[0]], best.slope[wrong[0]])
            return self._compare_reverse(level, order, best, best.is_smooth) or forward
        kink = Mismatch(Verdict.KINK, order) if np.any(is_finite & ~is_settled) else None
        return self._compare_reverse(level, order, best, is_settled) or kink

    def _differences(self, level: Level, step: float) -> _Estimate:
        runs = [self._moved(level, count * step) for count in (-2, -1, 0, 1, 2)]
        parts = [_estimate([run[y] for run in runs], step, self.tolerance) for y in level.ys]
        return _Estimate(*map(np.concatenate, zip(*parts, strict=True)))

    def _moved(self, level: Level, distance: float) -> Sequence[Array]:
        if not distance:
            return self.results
        moved = list(self.arguments)
        for x, direction in zip(level.xs, level.directions, strict=True):
            moved[x] = np.asarray(moved[x] + distance * moved[direction])
        return self.probe.run(moved)

    def _compare_reverse(
        self, level: Level, order: int, estimate: _Estimate, is_known: Array
    ) -> Mismatch | None:
        """Checks that <gradient, direction> is <cotangent, slope>, where slopes are known."""
        arguments, results = list(self.arguments), self.results
        if not is_known.all():
            ends = np.cumsum([arguments[position].size for position in level.cotangents])
            for position, mask in zip(level.cotangents, np.split(is_known, ends[:-1]), strict=True):
                arguments[position] = np.where(
                    mask.reshape(arguments[position].shape), arguments[position], 0
                )
            results = self.probe.run(arguments)
        found = _inner(_flat(results, level.gradients), _flat(arguments, level.directions))
        if not is_known.all() and not np.isfinite(found):
            return None  # An infinite slope times a cotangent of 0.
        cotangent = _flat(arguments, level.cotangents)[is_known]
        expected = _inner(cotangent, estimate.slope[is_known])
        allowance = _MARGIN * np.abs(cotangent) @ estimate.allowance[is_known]
        if abs(found - expected) <= allowance + _NOISE:
            return None
        return _disagreement("reverse", order, found, expected)
