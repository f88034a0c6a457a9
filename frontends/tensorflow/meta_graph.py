"""Reads a MetaGraph or a SavedModel: a graph with its variables, signatures and gradients."""

from __future__ import annotations

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...compiler.errors import Error, Location
from ..source.entries import select_entry, with_default_entry
from ..source.frontend import ReadOptions, no_training_function
from ..source.graph import VARIABLE_OPS, Source
from .checkpoint import checkpoint_files, open_checkpoint, prefix_beside
from .gradients import with_saved_gradients
from .graphdef import read_graph_def
from .objects import Objects
from .restoring import restored_specs
from .signature_defs import DEFAULT_SIGNATURE, object_entries, signature_entries, training_endpoints
from .variables import StoredValues, collected

_HOW_TO_SAVE = (
    "; in Keras 3, save one with keras.export.ExportArchive and its "
    'add_endpoint("train", lambda x: model(x, training=True), input_signature)'
)


def read_saved_model(proto: Any, file: str, options: ReadOptions) -> Source:
    def preference(meta_graph: Any) -> tuple[bool, bool, int]:
        tags = meta_graph.meta_info_def.tags
        lacks_signature = options.signature not in (None, *meta_graph.signature_def)
        return lacks_signature, "serve" not in tags, len(tags)

    if not proto.meta_graphs:
        raise Error("this SavedModel holds no graph", Location(file))
    chosen = min(proto.meta_graphs, key=preference)
    return read_meta_graph(chosen, chosen.graph_def, file, "SavedModel", options)


def _usual_checkpoint(file: str, format: str) -> Path | None:
    if not Path(file).is_file() or format == "GraphDef":
        return None
    if format == "SavedModel":
        return Path(file).parent / "variables" / "variables"
    return prefix_beside(Path(file))


def _absence(file: str) -> str:
    index = f"{Path(file).name.removesuffix('.meta')}.index"
    advice = "name a checkpoint with --checkpoint"
    return f"there is no {index} beside the file, so the variables are arguments; {advice}"


def _with_separate_variables(source: Source) -> Source:
    """Clears each variable's `shared_name`: in TensorFlow 2 each node is a variable of its own."""
    nodes = dict(source.graph.nodes)
    for name, node in nodes.items():
        if node.op in VARIABLE_OPS:
            nodes[name] = replace(node, attrs={**node.attrs, "shared_name": ""})
    return replace(source, graph=replace(source.graph, nodes=nodes))


def read_meta_graph(
    proto: Any, graph_def: Any, file: str, format: str, options: ReadOptions
) -> Source:
    """Reads a graph with what a MetaGraphDef says of it. Putting it in one would copy it."""
    source = read_graph_def(graph_def, file, format)
    if proto.object_graph_def.nodes:
        source = _with_separate_variables(source)
    has_variables = any(node.op in VARIABLE_OPS for node in source.graph.nodes.values())
    restore_op = proto.saver_def.restore_op_name
    restored = restored_specs(graph_def, restore_op) if has_variables else {}
    objects = Objects(proto.object_graph_def, source.graph, restored)
    source = with_saved_gradients(source, graph_def.library, objects)

    if options.checkpoint is not None:
        open_checkpoint(options.checkpoint)  # One that is named must be sound, needed or not.
    checkpoint = options.checkpoint or (_usual_checkpoint(file, format) if has_variables else None)
    usual = objects.specs() or ({} if restored else collected(proto, "variables"))
    specs = {name: [spec] for name, spec in usual.items()} | restored
    trainable = {*objects.trainable(), *collected(proto, "trainable_variables")}
    says_what_is_trainable = objects.nodes or "variables" in proto.collection_def or trainable
    absence = "" if format == "GraphDef" else _absence(file)
    stored = StoredValues(specs, checkpoint, absence)
    variables = stored.variables(source.graph, trainable if says_what_is_trainable else None)
    source = replace(source, variables=variables, find_checkpoint=stored.find_checkpoint)
    if checkpoint is not None:
        source = replace(source, data_files=functools.partial(checkpoint_files, checkpoint))
    source = replace(source, entries=signature_entries(source, proto.signature_def))
    return _with_entry(source, objects, options)


def _with_entry(source: Source, objects: Objects, options: ReadOptions) -> Source:
    usual = DEFAULT_SIGNATURE
    if options.training or not source.entries:
        usual = "__call__"
        entries = object_entries(source, objects, options.training) or training_endpoints(source)
        source = replace(source, entries=entries)
    if options.training and not source.entries:
        raise no_training_function(source.file, _HOW_TO_SAVE if objects.nodes else "")
    # Keras's serving signature is its `__call__`, traced for inference.
    is_usual = options.training and options.signature == DEFAULT_SIGNATURE
    if options.signature is None or is_usual:
        return with_default_entry(source, usual, source.entries)
    return select_entry(source, options.signature)
