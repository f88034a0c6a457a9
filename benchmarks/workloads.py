"""What a workload is, and how the comparison's processes find it on disk."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

CHAINS = {"chain_10k": 10_000, "chain_100k": 100_000}  # Nodes. These are lowered and not run.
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
