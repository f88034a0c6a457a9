"""Derivatives of ScaleAndTranslate.

It expands because its gradient op serves the images alone, and not the scale or the translation.
"""

from __future__ import annotations

from ..derivatives import expands

expands("ScaleAndTranslate", "ScaleAndTranslateGrad")
