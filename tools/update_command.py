"""`gradc update FILE`: writes a copy of a model with new weights."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..compiler.files import refuse_collisions
from ..runtime.weights import read_weights
from ..training import update
from .terminal import DONE


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="an ONNX model, a SavedModel's folder, a MetaGraph, a GraphDef or a checkpoint",
    )
    parser.add_argument(
        "--checkpoint", type=Path, metavar="PATH", help="the graph's values (default: beside FILE)"
    )
    parser.add_argument(
        "--weights", type=Path, required=True, metavar="W.safetensors", help="the values, by name"
    )
    parser.add_argument(
        "-o",
        dest="out",
        type=Path,
        required=True,
        metavar="OUT",
        help="the copy: a file, a SavedModel's folder or a checkpoint's prefix",
    )


def run(flags: argparse.Namespace) -> int:
    refuse_collisions([flags.out], [flags.weights, *map(Path, flags.plugin)])
    update(flags.file, read_weights(flags.weights), flags.out, checkpoint=flags.checkpoint)
    return DONE
