"""Chooses among the ways to call a file: its signatures, or its functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...compiler import dtypes
from ...compiler.errors import Error, Location, suggestion
from .graph import Entry, Graph, Node, Source


def select_entry(source: Source, name: str) -> Source:
    """The source, with the inputs and outputs of the named entry."""
    if name not in source.entries:
        hint = suggestion(name, source.entries) or f"; {_choices(source)}"
        raise Error(f"there is no signature named {name!r}{hint}", Location(source.file))
    entry = source.entries[name]
    return replace(
        source,
        graph=replace(entry.graph, results=tuple(entry.outputs.values())),
        output_names=tuple(entry.outputs),
        aliases=entry.inputs,
        variables=entry.variables,
        entry=name,
    )


def with_default_entry(source: Source, usual: str, public: Iterable[str]) -> Source:
    """Enters the entry of the usual name, or else the only public one, if there is either."""
    candidates = [usual] if usual in source.entries else list(public)
    return select_entry(source, candidates[0]) if len(candidates) == 1 else source


def mlir_source(
    file: str,
    functions: Mapping[str, Graph],
    entries: Mapping[str, Entry],
    public: Sequence[str],
    signature: str | None,
) -> Source:
    """An MLIR module of any dialect, entered at `signature` or else at its main function."""
    if not entries:
        raise Error("this MLIR module has no function", Location(file))
    source = Source(file, "MLIR", Graph({}), functions, entries=entries, is_library=True)
    if signature is not None:
        return select_entry(source, signature)
    return with_default_entry(source, "main", public or entries)


def require_entry(source: Source) -> None:
    if source.entries and not source.entry:
        message = f"choose a signature with --signature; {_choices(source)}"
        raise Error(message, Location(source.file))


def _choices(source: Source) -> str:
    return f"the file has {', '.join(source.entries) or 'none'}"


def is_typed(declaration: Node) -> bool:
    """Whether an input's or a variable's node gives a dtype of gradc's and all the sizes."""
    shape = declaration.attrs.get("shape")
    is_static = isinstance(shape, tuple) and all(size >= 0 for size in shape)
    return is_static and dtypes.is_supported(declaration.attrs.get("dtype"))
