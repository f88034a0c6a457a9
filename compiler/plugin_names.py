"""Keeps a plug-in's op apart from a built-in op of the same name.

A release may add an op under a name that a plug-in already uses, and the user's programs go on
meaning the plug-in's. So whatever reads or shows a user's words translates them:

    the user writes   the IR holds
    Gelu              plugin.Gelu
    gradc.Gelu        Gelu

Every other name is the same on both sides, and gradc's own code speaks only the IR's.
"""

from __future__ import annotations

PLUGIN_OPS: set[str] = set()  # As users write them.
IR_NAMES: dict[str, str] = {}  # Only those that differ from what users write.


def give_way(name: str) -> None:
    """Makes a built-in op's name mean a plug-in's op to users."""
    IR_NAMES.update({name: f"plugin.{name}", f"gradc.{name}": name})


def ir_name(written: str) -> str:
    return IR_NAMES.get(written, written)


def written_name(name: str) -> str:
    return next((written for written, held in IR_NAMES.items() if held == name), name)
