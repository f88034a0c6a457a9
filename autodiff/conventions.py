"""The ops whose derivative is a convention, and on purpose not the slope of what they compute."""

from __future__ import annotations

import fnmatch

# By pattern of names. Each text follows the op's name.
_CONVENTIONS = {
    "StopGradient": "stops the gradient",
    "gradc.stop_gradient": "stops the gradient",
    "FakeQuantWithMinMax*": "passes the gradient straight through its rounding",
    "QuantizeAndDequantize*": "passes the gradient straight through its rounding",
}


def convention_of(op: str) -> str | None:
    matches = (text for name, text in _CONVENTIONS.items() if fnmatch.fnmatchcase(op, name))
    return next(matches, None)
