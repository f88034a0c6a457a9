"""Derivatives of the color ops."""

from __future__ import annotations

from ..derivatives import expands

expands("RGBToHSV", "HSVToRGB")
expands("AdjustHue", "AdjustSaturation", "AdjustContrast", "AdjustContrastv2")
