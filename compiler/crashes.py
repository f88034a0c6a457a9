"""Reports an exception that nothing foresaw as the bug that it is: gradc's, or a plug-in's."""

from __future__ import annotations

import os
import traceback

from .errors import Error, Location, note

TRACEBACK_VARIABLE = "GRADC_TRACEBACK"
PLUGIN_FILES: set[str] = set()  # Those that hold a registered function.


def crash_report(crash: Exception, doing: str = "") -> Error:
    """The error to show for the exception. With GRADC_TRACEBACK set, it raises the exception."""
    if os.environ.get(TRACEBACK_VARIABLE):
        raise crash
    cause = f"{type(crash).__name__}: {crash}"
    if location := location_in_plugin(crash):
        error = Error(f"the plug-in failed: {cause}", location)
    else:
        advice = f"this is a bug in gradc; run again with {TRACEBACK_VARIABLE}=1 to get the trace"
        error = Error(f"internal error{doing and f' in {doing}'}: {cause}", more=[note(advice)])
    error.has_subject = True
    return error


def location_in_plugin(crash: Exception) -> Location | None:
    """The plug-in's line, if its code ran later than any of gradc's."""
    for frame, line in reversed(list(traceback.walk_tb(crash.__traceback__))):
        file = frame.f_code.co_filename
        if file in PLUGIN_FILES:
            return Location(file, line, 1)
        if frame.f_globals.get("__name__", "").startswith("gradc."):
            break
    return None
