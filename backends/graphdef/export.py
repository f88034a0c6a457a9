"""Writes a module's backprop graph as a GraphDef."""

from __future__ import annotations

from dataclasses import replace

from ...compiler.module import Module
from ...passes.fix_sizes import require_numbers
from ...passes.pipeline import run_passes, with_prerequisites
from ..stablehlo.lower import without_unreturned_state
from .frame_writer import FrameWriter
from .tensorflow_forms import to_tensorflow_ops
from .tensorflow_kernels import for_cpu_kernels
from .writer import Writer, write_graph_def


def to_graph_def(module: Module, v1_control_flow: bool = False) -> bytes:
    """With `v1_control_flow`, loops and branches are frames instead of functions."""
    require_numbers(module, "a GraphDef")
    module = run_passes(
        without_unreturned_state(module), with_prerequisites(["lower-loops", "cse", "prune-loops"])
    )
    main = to_tensorflow_ops(for_cpu_kernels(module.main))
    module = run_passes(replace(module, main=main), ["cse"])
    return write_graph_def(module, FrameWriter if v1_control_flow else Writer)
