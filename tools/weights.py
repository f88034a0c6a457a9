"""The flags that say where a module's weights go, and where they come from."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..compiler.errors import Error, Location, counted, located, warn
from ..compiler.files import Writer
from ..compiler.module import Module, Role
from ..transforms.weights import constant_bytes, freeze, hoist_weights, with_values

_MOST_INLINE_BYTES = 2**20
_SMALLEST_MENTIONED = 2  # Elements. A seed or a step counter is no reason for a note.


def add_writing_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--weights",
        type=Path,
        metavar="W.safetensors",
        help="make variables and large constants arguments, and write their values here",
    )
    group.add_argument(
        "--freeze", action="store_true", help="embed variables and large constants in the output"
    )


def with_weights_placed(module: Module, flags: argparse.Namespace, is_lowered: bool) -> Module:
    """Embeds the weights or makes them arguments. Only lowered forms leave them out."""
    if flags.freeze:
        return freeze(module)
    if flags.weights or (is_lowered and constant_bytes(module) > _MOST_INLINE_BYTES):
        return hoist_weights(module)
    return module


def weights_file(module: Module, flags: argparse.Namespace) -> dict[Path, Writer]:
    """The file of the values that the output leaves out. With no --weights, a note says so."""
    weights = {**module.initial, **module.variables}
    if flags.weights:
        from ..runtime.weights import weights_writer

        if not weights:
            warn("no variable has a value and no constant is large", severity="note")
        return {flags.weights: weights_writer(flags.weights, weights)}
    if not flags.freeze and any(weight.size >= _SMALLEST_MENTIONED for weight in weights.values()):
        size = sum(array.nbytes for array in weights.values())
        taken = f"main takes {counted(len(weights), 'weight')} ({size:,} bytes)"
        if module.donated:
            warn(f"{taken}; --weights FILE writes their initial values", severity="note")
        else:
            advice = "--weights FILE writes their values, and --freeze embeds them"
            warn(f"{taken} after its inputs; {advice}", severity="note")
    return {}


def add_loading_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--weights", type=Path, metavar="W.safetensors", help="the values of the weights, by name"
    )


def with_weights_loaded(module: Module, flags: argparse.Namespace) -> Module:
    if flags.weights is None:
        return module
    from ..runtime.weights import read_weights

    where = Location(str(flags.weights))
    arrays = read_weights(flags.weights)
    try:
        # A part of a graph needs only some of its weights, and an optimizer's come later.
        is_part = bool(flags.output or getattr(flags, "optimizer", None))
        loaded = with_values(module, arrays, skip_unknown=is_part)
    except Error as error:
        raise located(error, where) from None
    before = {
        parameter.name: parameter.value
        for parameter in module.parameters
        if parameter.role is Role.TRAINABLE
    }
    kept = [name for name, value in loaded.variables.items() if value is before.get(name)]
    if kept:
        others = f" and {counted(len(kept) - 1, 'other')}" if len(kept) > 1 else ""
        warn(f"the file lacks {kept[0]!r}{others}, so the graph's own values are used", where)
    return loaded
