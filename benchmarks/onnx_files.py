"""Writes some of the comparison's models as ONNX, with PyTorch's exporter.

python -m benchmarks.onnx_files FOLDER NAME...
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .models import MODELS
from .torch_net import TorchNet, as_tensor
from .workloads import LOSS, Workload, read_workload


class _Loss(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = MODELS[name]

    def forward(self, *tensors: Any) -> Any:
        net = TorchNet(tensors)
        return net.cross_entropy(self._model(net))


def export(workload: Workload) -> None:
    """As in the GraphDef, the weights are inputs. They have PyTorch's layouts."""
    arrays = np.load(workload.file("npz"))
    tensors = {name: as_tensor(name, array).contiguous() for name, array in arrays.items()}
    names = {"input_names": list(tensors), "output_names": [LOSS]}
    module = _Loss(workload.name).eval()
    torch.onnx.export(module, (*tensors.values(),), workload.file("onnx"), **names)


def main(folder: str, *names: str) -> None:
    for name in names:
        export(read_workload(Path(folder, f"{name}.json")))


if __name__ == "__main__":
    main(*sys.argv[1:])
