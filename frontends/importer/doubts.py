"""What an import had to assume. Each is a warning, or under `strict` an error."""

from __future__ import annotations

from ...compiler.errors import Location, UnsupportedError, combined, warn


class Doubts:
    """Collects each message once, at the first place that gave rise to it."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Location] = {}

    def add(self, cause: str, assumption: str, location: Location) -> None:
        self._found.setdefault((cause, assumption), location)

    def report(self, strict: bool) -> None:
        if strict and self._found:
            raise combined(
                [
                    UnsupportedError(f"{cause}; without --strict {assumption}", location)
                    for (cause, assumption), location in self._found.items()
                ]
            )
        for (cause, assumption), location in self._found.items():
            warn(f"{cause}; {assumption}", location)
