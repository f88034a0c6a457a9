"""`from_torch`: a module of PyTorch's, by way of its ONNX exporter."""

from __future__ import annotations

import importlib.util
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..compiler.errors import Error, Location, UnsupportedError
from ..compiler.module import Module
from .loading import module_from
from .source.graph import Source

_OPSET = 23  # The first that has Attention and RMSNormalization.


def require_torch(function: str, *packages: str) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            advice = 'run `pip install ".[torch]"` in a clone of gradc'
            raise Error(f"gradc.{function} needs the package {package}; {advice}")


def from_torch(
    module: Any, /, *example_args: Any, dynamic_shapes: Any = None, **kwargs: Any
) -> Module:
    """Converts a `torch.nn.Module`, as it runs on the example arguments and in its present mode.

    The variables have the names of the `state_dict`, and those that require a gradient are
    trainable. `dynamic_shapes` is as for `torch.export.export`, and gives named sizes.
    """
    require_torch("from_torch", "torch", "onnxscript")
    import torch

    from .onnx.reader import read_model

    if not isinstance(module, torch.nn.Module):
        raise Error(f"gradc.from_torch takes a torch.nn.Module, not {type(module).__name__}")
    file, state = f"<{type(module).__name__}>", module.state_dict(keep_vars=True)
    batch_norm = torch.ops.aten._native_batch_norm_legit_functional.default
    try:
        # Its optimizer would fold and transpose weights, and merge those that are equal.
        program = torch.onnx.export(
            module,
            example_args,
            kwargs=kwargs,
            dynamic_shapes=dynamic_shapes,
            opset_version=_OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
            custom_translation_table={batch_norm: _batch_norm},
        )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UnsupportedError(f"PyTorch cannot export this: {cause}", Location(file)) from error
    _switch_on_attention_dropout(program.model.graph)
    # The weights stay mapped after their file is deleted.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "model.onnx")
        program.save(path, external_data=True)
        source = read_model(path.read_bytes(), file, path.parent, state)
        return module_from(_named_as_in(state, source), None, None)


def _batch_norm(
    x: Any,
    weight: Any,
    bias: Any,
    mean: Any,
    variance: Any,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Any, ...]:
    """Stands in for the exporter's translation, which uses the running statistics in any mode."""
    from onnxscript import opset18 as op

    def filled(number: float) -> Any:
        return op.Expand(op.CastLike(op.Constant(value_float=number), x), op.Shape(mean))

    vectors = [filled(1.0) if weight is None else weight, filled(0.0) if bias is None else bias]
    y = op.BatchNormalization(x, *vectors, mean, variance, epsilon=eps, training_mode=training)
    # The other results are for PyTorch's backward pass, and for an update that it does not export.
    return y[0] if training else y, *map(op.Identity, [mean, variance] * 2)


def _switch_on_attention_dropout(graph: Any) -> None:
    """The exporter gives the Dropout in an attention no `training_mode`, which turns it off."""
    from onnxscript import ir

    training = ir.Value(name="training", const_value=ir.tensor(True))
    graph.register_initializer(training)
    for node in graph.all_nodes():
        if node.op_type == "Dropout" and len(node.inputs) == 2:
            node.resize_inputs(3)
            node.replace_input_with(2, training)


def _named_as_in(state: dict[str, Any], source: Source) -> Source:
    """A tied weight takes the first of its names, as in `named_parameters`, and answers to all."""
    names_of = defaultdict(list)
    for name, tensor in state.items():
        names_of[id(tensor)].append(name)
    variables, synonyms = {}, {}
    for node, variable in source.variables.items():
        first, *others = names_of[id(state[node])]
        variables[node] = replace(variable, name=first, trainable=state[node].requires_grad)
        synonyms.update(dict.fromkeys(others, first))
    return replace(source, variables=variables, synonyms=synonyms)
