"""StableHLO as an input format: text, bytecode and portable artifacts."""

from __future__ import annotations

import re

from ...compiler.registry import import_submodules
from .. import mlir
from ..source.frontend import Contents, Frontend, ReadOptions
from ..source.graph import Source

DIALECT = "stablehlo"  # With CHLO, and whatever else such a module may hold.
_OWN_OP = re.compile(r'= "?(stable|[cmv])hlo\.|vhlo\.func_v|\{gradc\.name|jax\.result_info')
_TENSORFLOW_OP = re.compile(r'= "?tf(_executor)?\.[A-Za-z]')


def _detects(contents: Contents) -> bool:
    if (text := contents.text) is None:
        return contents.data.startswith(mlir.BYTECODE_MAGIC)
    is_mlir = mlir.OPENING.match(text) is not None
    return is_mlir and _OWN_OP.search(text) is not None and not _TENSORFLOW_OP.search(text)


def _read(contents: Contents, options: ReadOptions) -> Source:
    from .reader import read_stablehlo

    import_submodules(f"{__name__}.handlers")
    return read_stablehlo(contents.text or contents.data, contents.file, options.signature)


FRONTEND = Frontend(_detects, _read)
