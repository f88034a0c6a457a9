"""Writes a module's backprop graph as a GraphDef."""

from __future__ import annotations

from dataclasses import replace

from ...compiler.module import Module
from ...passes.cse import eliminate_common_subexpressions
from ...passes.fix_sizes import require_numbers
from ...passes.loops.prune_loops import prune_loops
from ...passes.pipeline import Stage, run_pipeline
from ..stablehlo.lower import without_unreturned_state
from .frame_writer import FrameWriter
from .tensorflow_forms import to_tensorflow_ops
from .tensorflow_kernels import for_cpu_kernels
from .writer import Writer, write_graph_def


def to_graph_def(module: Module, v1_control_flow: bool = False) -> bytes:
    """Serializes the module. With `v1_control_flow`, loops and branches are frames."""
    require_numbers(module, "a GraphDef")
    module = run_pipeline(without_unreturned_state(module), until=Stage.LOOPS_LOWERED)
    main = prune_loops(eliminate_common_subexpressions(module.main))
    main = eliminate_common_subexpressions(to_tensorflow_ops(for_cpu_kernels(main)))
    module = replace(module, main=main)
    return write_graph_def(module, FrameWriter if v1_control_flow else Writer)
