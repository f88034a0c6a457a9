"""A grouped bar chart as SVG."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape

_WIDTH = 720
_MARGIN = 12
_LEFT = 120  # Room for the groups' names.
_LONGEST_BAR = 430
_ROW = 15
_RIVAL, _OWN = "#a9b1ba", "#0b6bcb"


def _text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y + _ROW - 5}" font-weight="{weight}">{escape(words)}</text>'


def bar_chart(
    title: str, series: Sequence[str], groups: Mapping[str, Sequence[float | None]]
) -> str:
    """Each group has its own scale. The last series stands out, and None is shown as a failure."""
    shapes = [_text(_MARGIN, _MARGIN, title, "bold")]
    y = _MARGIN + 2 * _ROW
    for group, values in groups.items():
        shapes.append(_text(_MARGIN, y, group, "bold"))
        largest = max(filter(None, values), default=1)
        for name, value in zip(series, values, strict=True):
            length = _LONGEST_BAR * (value or 0) / largest
            color = _OWN if name == series[-1] else _RIVAL
            size = f'width="{length:.0f}" height="{_ROW - 3}"'
            shapes.append(f'<rect x="{_LEFT}" y="{y}" {size} fill="{color}"/>')
            label = f"{name} fails" if value is None else f"{value:.0f} {name}"
            shapes.append(_text(_LEFT + length + 5, y, label))
            y += _ROW
        y += _ROW
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="12">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])
