"""What a workload is, and how the comparison's processes find it on disk."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

CHAINS = {"chain_10k": 10_000, "chain_100k": 100_000}  # Nodes. These are lowered and not run.
ONNX_MODELS = ("resnet18", "gpt")  # These are also read from PyTorch's export.
LOSS = "loss"


@dataclass(frozen=True)
class Workload:
    """A GraphDef with a scalar node `loss`. Its data and its weights are placeholders."""

    name: str
    folder: str
    inputs: dict[str, tuple[str, list[int]]]  # NumPy's name of the dtype, and the shape.
    weights: list[str]

    def file(self, suffix: str) -> Path:
        return Path(self.folder, f"{self.name}.{suffix}")

    def save(self) -> None:
        self.file("json").write_text(json.dumps(asdict(self)))


def read_workload(path: Path) -> Workload:
    return Workload(**json.loads(path.read_text()))


def order_of(name: str, rank: int) -> Sequence[int]:
    """The permutation from a graph's input to PyTorch's layout. Its name starts with its kind."""
    orders = {"filter": (3, 2, 0, 1), "depthwise": (2, 3, 0, 1), "matrix": (1, 0)}
    kind = name.partition("_")[0]
    return (0, 3, 1, 2) if kind == "data" and rank == 4 else orders.get(kind, range(rank))
