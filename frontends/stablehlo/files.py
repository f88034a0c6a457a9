"""Parses and verifies StableHLO: as text, as bytecode, or as a portable artifact."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from jaxlib.mlir._mlir_libs import _sdy

from ...compiler.errors import Error, Location, UnsupportedError
from ...compiler.limits import DEEPEST_BRACKETS, past_limit
from ...compiler.mlir_context import collected_errors, ir, new_context, run_passes, stablehlo

_PRODUCER = re.compile(rb"ML\xefR.StableHLO_v([\d.]+)\0", re.DOTALL)
_LOCATION = re.compile(r'loc\("-":(\d+):(\d+)\)')
# Strings, comments and arrows match too, so that the brackets in them do not.
_BRACKETS = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|//.*|->|([(\[{<])|([)\]}>])')
_CONVOLUTION_AXES = re.compile(r"(?:dim_numbers\s*=|hlo\.conv<)(?:[\sx>-]*+\[[^\]]*+\]?){1,3}")
# Passes that turn other dialects and retired ops into today's StableHLO, by what calls for them.
_UPGRADES = {
    r"vhlo\.": "stablehlo-deserialize",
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


def _location_of(match: re.Match[str], file: str) -> Location:
    text, start = match.string, match.start()
    return Location(file, text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start))


def _require_safe(text: str, file: str) -> None:
    """Refuses text that would crash MLIR's parser.

    The parser recurses without a limit, and makes a list as long as an axis's number.
    """
    for match in _CONVOLUTION_AXES.finditer(text):
        if re.search(r"\d{3}|0x", match[0]):
            raise Error(
                "a convolution has no axis with so high a number", _location_of(match, file)
            )
    depth = 0
    for match in _BRACKETS.finditer(text):
        if match.lastindex == 2:
            depth = max(depth - 1, 0)
        elif match.lastindex == 1 and (depth := depth + 1) > DEEPEST_BRACKETS:
            cause = past_limit("brackets are nested too deeply", DEEPEST_BRACKETS)
            raise Error(cause, _location_of(match, file))


def parse_module(contents: str | bytes, locator: Locator) -> Any:
    if isinstance(contents, str):
        _require_safe(contents, locator.file)
    context = new_context()
    _sdy.register_dialect(context)
    try:
        if isinstance(contents, bytes) and (producer := _PRODUCER.match(contents)):
            module = _deserialized(context, contents, producer[1].decode(), Location(locator.file))
        else:
            module = ir.Module.parse(contents, context)
        _upgrade(module)
    except ir.MLIRError as error:
        if not error.error_diagnostics:
            raise Error("cannot read the MLIR module", Location(locator.file)) from None
        first = error.error_diagnostics[0]
        raise Error(first.message, locator.of(first.location)) from None
    return module


def _deserialized(context: Any, artifact: bytes, version: str, where: Location) -> Any:
    with collected_errors(context) as causes:
        try:
            return stablehlo.deserialize_portable_artifact(context, artifact)
        except ValueError:
            cause = causes[0] if causes else "it is damaged"
    current = stablehlo.get_current_version()
    if [int(part) for part in re.findall(r"\d+", version)] > [*map(int, current.split("."))]:
        message = f"the file is StableHLO {version}, and the installed jaxlib reads up to {current}"
        raise UnsupportedError(message, where)
    raise Error(f"cannot read the StableHLO artifact: {cause}", where)


def _upgrade(module: Any) -> None:
    names: set[str] = set()

    def collect(operation: Any) -> Any:
        names.add(operation.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(collect)
    for pattern, pipeline in _UPGRADES.items():
        if any(re.match(pattern, name) for name in names):
            run_passes(module, pipeline)
