"""Another compiler's MLIR gets the StableHLO of FusedBatchNormGradV3. jax is never imported."""

from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _jax_mlir_ext
from jaxlib.mlir.dialects import func

import gradc

registry = ir.DialectRegistry()
_jax_mlir_ext.register_dialects(registry)
context = ir.Context()
context.append_dialect_registry(registry)
context.load_all_available_dialects()

with context, ir.Location.name("batch_norm_grad"):
    module = ir.Module.create()
    images = ir.RankedTensorType.get([8, 4, 4, 3], ir.F32Type.get())
    channels = ir.RankedTensorType.get([3], ir.F32Type.get())
    with ir.InsertionPoint(module.body):
        signature = [images, images, channels, channels, channels], [images, channels, channels]
        function = func.FuncOp("main", signature)
    with ir.InsertionPoint(function.add_entry_block()):
        dy, x, scale, mean, variance = function.arguments
        dx, dscale, doffset, *_ = gradc.lower_into(
            "FusedBatchNormGradV3", [dy, x, scale, mean, variance, []], epsilon=1e-3
        )
        func.ReturnOp([dx, dscale, doffset])
    module.operation.verify()
    print(module)
