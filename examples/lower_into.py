"""Adds the StableHLO of FusedBatchNormGradV3 to an MLIR module. jax is never imported."""

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

import gradc

# Any module will do whose context has the dialect `func`, such as one of your own compiler's.
module = gradc.lower(gradc.parse("input x: f32[8,4,4,3]\noutput x")).mlir_module

with module.context, ir.Location.name("batch_norm_grad"):
    images = ir.RankedTensorType.get([8, 4, 4, 3], ir.F32Type.get())
    channels = ir.RankedTensorType.get([3], ir.F32Type.get())
    with ir.InsertionPoint(module.body):
        signature = [images, images, channels, channels, channels], [images, channels, channels]
        function = func.FuncOp("backward", signature)
    with ir.InsertionPoint(function.add_entry_block()):
        dy, x, scale, mean, variance = function.arguments
        dx, dscale, doffset, *_ = gradc.lower_into(
            "FusedBatchNormGradV3", [dy, x, scale, mean, variance, []], target="cpu", epsilon=1e-3
        )
        func.ReturnOp([dx, dscale, doffset])
    module.operation.verify()
    print(module)
