"""Parses and verifies StableHLO: as text, as bytecode, or as a portable artifact."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from jaxlib.mlir._mlir_libs import _sdy

from ...compiler.errors import Error, Location
from ...compiler.limits import DEEPEST_BRACKETS, past_limit
from ...compiler.mlir_context import ir, new_context, run_passes, stablehlo
from .bytecode import decoded

_LOCATION = re.compile(r'loc\("-":(\d+):(\d+)\)')
# Strings, comments and arrows match too, so that the brackets in them do not.
_HAZARDS = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|//.*|->|([(\[{<])|([)\]}>])|(#\d{7})')
_CONVOLUTION_AXES = re.compile(r"(?:dim_numbers\s*=|hlo\.conv<)(?:[\sx>-]*+\[[^\]]*+\]?){1,3}")
# Passes that turn other dialects and retired ops into today's StableHLO, by what calls for them.
_UPGRADES = {
    r"vhlo\.": (
        f"vhlo-to-version{{target={stablehlo.get_current_version()}}},vhlo-legalize-to-stablehlo"
    ),
    r"mhlo\.": "hlo-legalize-to-stablehlo",
    r"stablehlo\.(broadcast|dot|einsum|torch_index_select)$": (
        "func.func(stablehlo-legalize-deprecated-ops{fail-on-unused=false})"
    ),
}


class Locator:
    """Turns MLIR's locations into gradc's."""

    def __init__(self, contents: str | bytes, file: str) -> None:
        self.file = file
        self._lines: Sequence[str] = contents.split("\n") if isinstance(contents, str) else ()

    def of(self, location: Any, node: str = "", function: str = "") -> Location:
        """The line in this file, or else the node: an op with its own location points elsewhere."""
        match = _LOCATION.match(str(location))
        if match is None or not 0 < int(match[1]) <= len(self._lines):
            return Location(self.file, node=node, function=function)
        line = int(match[1])
        return Location(self.file, line, int(match[2]), 1, self._lines[line - 1], "", function)

    def of_match(self, match: re.Match[str]) -> Location:
        if not self._lines:  # The match is in the text that bytecode was decoded to.
            return Location(self.file)
        text, start = match.string, match.start()
        return Location(
            self.file, text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
        )


def _require_safe(text: str, locator: Locator) -> None:
    """Refuses text that would crash MLIR's parser.

    The parser recurses without a limit, and makes a list as long as an axis's or result's number.
    """
    for match in _CONVOLUTION_AXES.finditer(text):
        if re.search(r"\d{3}|0x", match[0]):
            raise Error("a convolution has no axis with so high a number", locator.of_match(match))
    depth = 0
    for match in _HAZARDS.finditer(text):
        if match.lastindex == 3:
            raise Error("no op has a result with so high a number", locator.of_match(match))
        if match.lastindex == 2:
            depth = max(depth - 1, 0)
        elif match.lastindex == 1 and (depth := depth + 1) > DEEPEST_BRACKETS:
            cause = past_limit("brackets are nested too deeply", DEEPEST_BRACKETS)
            raise Error(cause, locator.of_match(match))


def parse_module(contents: str | bytes, locator: Locator) -> Any:
    """Returns the verified module, in today's StableHLO."""
    text = contents if isinstance(contents, str) else decoded(contents, locator.file)
    _require_safe(text, locator)
    context = new_context()
    _sdy.register_dialect(context)
    try:
        module = ir.Module.parse(text, context)
        _upgrade(module)
    except ir.MLIRError as error:
        if not error.error_diagnostics:
            raise Error("cannot read the MLIR module", Location(locator.file)) from None
        first = error.error_diagnostics[0]
        raise Error(first.message, locator.of(first.location)) from None
    return module


def _upgrade(module: Any) -> None:
    names: set[str] = set()

    def collect(operation: Any) -> Any:
        names.add(operation.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(collect)
    for pattern, pipeline in _UPGRADES.items():
        if any(re.match(pattern, name) for name in names):
            run_passes(module, pipeline)
