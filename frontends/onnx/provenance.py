"""Recovers what an exporter knew about the initializers: from their names, readers and metadata."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import onnx

# What PyTorch's exporters, ONNX Runtime's optimizer and tf2onnx call a tensor that had no name.
_MADE_UP = re.compile(
    r"\d+|onnx::.*|(val|const|scalar_tensor|convert_element_type)(_\w*)?|ortshared_.*"
    r"|.*Constant_.*|.*/(Const\w*|[xy]):0.*"
)
_BUFFER = re.compile(r".*\b((running|moving)_(mean|var|variance)|inv_freq|lifted_tensor_\d+)\b.*")
_KIND = "pkg.torch.export.graph_signature.InputSpec.kind"
_FOLDED_FROM = "pkg.onnxscript.optimizer.folded_from"
_SCOPES = "pkg.torch.onnx.name_scopes"
_AFFINE = {1: "weight", 2: "bias"}
_RECURRENT = {1: "weight_ih", 2: "weight_hh", 3: "bias"}
# For the ops of layers, what PyTorch calls each operand that is a parameter.
_PARAMETERS = {
    "MatMul": {0: "weight", 1: "weight"},
    "Gather": {0: "weight"},
    "PRelu": {1: "weight"},
    **dict.fromkeys(("Gemm", "Conv", "ConvTranspose", "FusedMatMul", "FusedConv"), _AFFINE),
    **dict.fromkeys(("RNN", "GRU", "LSTM"), _RECURRENT),
}


def _metadata(message: Any, key: str) -> str:
    return next((str(entry.value) for entry in message.metadata_props if entry.key == key), "")


def _listed(text: str) -> list[str]:
    """The strings of a list that Python printed."""
    return re.findall(r"'([^']*)'", text)


class Provenance:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._stored = {tensor.name for tensor in graph.initializer}
        self._infos = {value.name: value for value in graph.value_info}
        self._readers: dict[str, list[tuple[onnx.NodeProto, int]]] = defaultdict(list)
        for node in graph.node:
            for index, name in enumerate(node.input):
                self._readers[name].append((node, index))

    def _fact(self, name: str, key: str) -> str:
        return _metadata(self._infos[name], key) if name in self._infos else ""

    def sources(self, name: str) -> list[str]:
        """The tensors that the exporter folded into this one, if it says."""
        return _listed(self._fact(name, _FOLDED_FROM))

    def is_anonymous(self, name: str) -> bool:
        if self._fact(name, _KIND):
            return False
        return bool(_MADE_UP.fullmatch(name) or self.sources(name))

    def is_weight(self, name: str) -> bool:
        """Whether a layer takes it in the place of a parameter."""
        return any(
            index in _PARAMETERS.get(node.op_type, ()) for node, index in self._readers[name]
        )

    def is_shared(self, name: str) -> bool:
        return len(self._readers[name]) > 1

    def is_buffer(self, name: str) -> bool:
        """Whether it is a statistic or a table, as opposed to a parameter or made from one."""
        if kind := self._fact(name, _KIND):
            return kind != "PARAMETER"
        if sources := self.sources(name):
            return not (self.is_weight(name) or any(map(self._may_be_parameter, sources)))
        # ONNX Runtime's quantizer stores a weight `w` as `w_quantized` and `w_scale`.
        is_scale = (
            name.endswith("_scale") and name.removesuffix("scale") + "quantized" in self._stored
        )
        return is_scale or _BUFFER.fullmatch(name) is not None

    def _may_be_parameter(self, source: str) -> bool:
        if kind := self._fact(source, _KIND):
            return kind == "PARAMETER"
        return "." in source and not _BUFFER.fullmatch(source)

    def layer_path(self, name: str) -> str | None:
        """The name that the first layer to read it has for it, such as `encoder.dense.weight`."""
        return next(self._layer_paths(name), None)

    def _layer_paths(self, name: str) -> Iterator[str]:
        """Yields the likeliest first."""
        parameters = list(filter(self._may_be_parameter, self.sources(name)))
        if len(parameters) == 1:
            yield parameters[0]
        for node, index in self._readers[name][:1]:
            leaf = "bias" if node.op_type == "Add" else "weight"
            leaf = _PARAMETERS.get(node.op_type, {}).get(index, leaf)
            layers = [*self._layers_of_biases(node), _scope_in_metadata(node), _scope_in_name(node)]
            yield from (f"{layer}.{leaf}" for layer in layers if layer)

    def _layers_of_biases(self, node: onnx.NodeProto) -> list[str]:
        """The layers whose biases a product takes, or is added to."""
        if node.op_type not in _PARAMETERS:
            return []
        readers = [reader for output in node.output[:1] for reader, _ in self._readers[output]]
        sums = [reader for reader in readers if reader.op_type == "Add"]
        beside = [name for op in (node, *sums) for name in op.input if name in self._stored]
        return [name.removesuffix(".bias") for name in beside if name.endswith(".bias")]


def _scope_in_metadata(node: onnx.NodeProto) -> str:
    *modules, _ = _listed(_metadata(node, _SCOPES)) or [""]
    return modules[-1] if modules else ""


def _scope_in_name(node: onnx.NodeProto) -> str:
    """Turns `/blocks/blocks.0/attn/MatMul` into `blocks.0.attn`."""
    modules: list[str] = []
    for module in filter(None, node.name.split("/")[:-1]):
        if modules and module.startswith(f"{modules[-1]}."):
            modules.pop()
        modules.append(module)
    return ".".join(modules)
