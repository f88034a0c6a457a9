"""Loads plug-ins: Python code that registers ops, gradients and passes before a command runs."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ..compiler.crashes import PLUGIN_FILES, location_in_plugin
from ..compiler.errors import Error, Location, located

GROUP = "gradc.plugins"


def add_plugin_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE.py",
        help="first run a file that registers ops, gradients or passes (repeatable)",
    )


def load_plugins(arguments: Sequence[str], program: str) -> None:
    """Loads the plug-ins, ahead of the command's own parsing, since their passes are flags."""
    _load_installed()
    parser = argparse.ArgumentParser(program, add_help=False, allow_abbrev=False)
    add_plugin_flag(parser)
    for file in parser.parse_known_args(arguments)[0].plugin:
        _load_file(Path(file).resolve(), file)


_loaded_files: set[Path] = set()


def _load_file(path: Path, given: str) -> None:
    import runpy

    if not path.is_file():
        raise Error("there is no such plug-in file", Location(given))
    if path not in _loaded_files:
        PLUGIN_FILES.add(str(path))
        _run(lambda: runpy.run_path(str(path), run_name=path.stem), Location(given))
        _loaded_files.add(path)


@functools.cache
def _load_installed() -> None:
    if any(map(_names_the_group, sys.path)):
        from importlib import metadata

        for entry_point in metadata.entry_points(group=GROUP):
            _run(entry_point.load, Location(f"plug-in {entry_point.name}"))


def _names_the_group(folder: str) -> bool:
    """Whether a package there may have a plug-in. Importing importlib.metadata takes 40 ms."""
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return os.path.isfile(folder)  # An archive: only importlib.metadata can tell.
    for name in names:
        if name.endswith((".dist-info", ".egg-info")):
            listing = os.path.join(folder, name, "entry_points.txt")
            with contextlib.suppress(OSError), open(listing, "rb") as file:
                if GROUP.encode() in file.read():
                    return True
    return False


def _run(load: Callable[[], object], location: Location) -> None:
    try:
        load()
    except Error as error:
        raise located(error, location) from None
    except Exception as error:
        cause = f"the plug-in failed: {type(error).__name__}: {error}"
        raise Error(cause, location_in_plugin(error) or location) from error
