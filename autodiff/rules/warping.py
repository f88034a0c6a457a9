"""Derivatives of projective transforms of images."""

from __future__ import annotations

from ..derivatives import expands

expands("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
