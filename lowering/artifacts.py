"""Writes StableHLO as a portable artifact: bytecode that other releases of StableHLO can read."""

from __future__ import annotations

import re

from ..compiler.errors import Error, UnsupportedError
from ..compiler.mlir_context import collected_errors, ir, new_context, run_passes, stablehlo


def default_version() -> str:
    """The newest version that is at least 12 weeks old, so that most consumers have it."""
    requirement = stablehlo.StablehloCompatibilityRequirement.WEEK_12
    return str(stablehlo.get_version_from_compatibility_requirement(requirement))


def _require_writable(version: str) -> None:
    oldest, newest = stablehlo.get_minimum_version(), stablehlo.get_current_version()
    versions = [oldest, version, newest]
    if re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", version):
        numbers = [tuple(map(int, version.split("."))) for version in versions]
        if numbers == sorted(numbers):
            return
    raise Error(f"cannot write StableHLO version {version!r}; jaxlib writes {oldest} to {newest}")


def to_artifact(text: str, version: str | None) -> bytes:
    """Ops that the version lacks are written with older ones, where StableHLO knows how."""
    version = version or default_version()
    _require_writable(version)
    module = ir.Module.parse(text, new_context())
    with collected_errors(module.context) as causes:
        try:
            expand = f"stablehlo-compatibility-expander{{target={version}}}"
            run_passes(module, f"{expand},strip-debuginfo")
            return bytes(stablehlo.serialize_portable_artifact(module, version))
        except ir.MLIRError as error:
            causes += [diagnostic.message for diagnostic in error.error_diagnostics]
        except ValueError as error:
            causes.append(str(error))
    raise UnsupportedError(f"cannot write this module as StableHLO {version}: {causes[0]}")
