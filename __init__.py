"""gradc: a compiler for gradient graphs.

module = gradc.grad(gradc.load("model.txt"), wrt=["w"])
gradc.lower(module).as_text()    # StableHLO
gradc.compile(module)(x, w)      # the outputs, then the gradients
"""

import importlib
from typing import TYPE_CHECKING, Any

from .compiler.errors import Error, GraphWarning, UnsupportedError
from .compiler.module import Module
from .passes.jacobians import hessian, jacobian
from .passes.loading import load, parse
from .passes.transforms import grad, jvp, vjp
from .runtime.lowered import lower

if TYPE_CHECKING:
    from . import ops
    from .compiler.ir import Value
    from .passes.building.tracing import trace
    from .passes.extending import custom_gradient, register_gradient, register_op, register_pass
    from .passes.lower_into import lower_into
    from .passes.remat.decorator import remat
    from .passes.rewriting import rewrite
    from .passes.training import train_step
    from .runtime.checking import check_gradients
    from .runtime.executable import compile
    from .runtime.jax_function import as_jax
    from .runtime.jax_ops import from_jax
    from .runtime.tape import ForwardAccumulator, GradientTape

__version__ = "0.1.0"
__all__ = [
    "Error",
    "ForwardAccumulator",
    "GradientTape",
    "GraphWarning",
    "Module",
    "UnsupportedError",
    "Value",
    "as_jax",
    "check_gradients",
    "compile",
    "custom_gradient",
    "from_jax",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "load",
    "lower",
    "lower_into",
    "ops",
    "parse",
    "register_gradient",
    "register_op",
    "register_pass",
    "remat",
    "rewrite",
    "trace",
    "train_step",
    "vjp",
]

# The commands need few of these, and jax takes longer to import than most graphs take to lower.
_LAZY = {
    "ForwardAccumulator": ".runtime.tape",
    "GradientTape": ".runtime.tape",
    "Value": ".compiler.ir",
    "custom_gradient": ".passes.extending",
    "from_jax": ".runtime.jax_ops",
    "lower_into": ".passes.lower_into",
    "register_gradient": ".passes.extending",
    "register_op": ".passes.extending",
    "register_pass": ".passes.extending",
    "remat": ".passes.remat.decorator",
    "rewrite": ".passes.rewriting",
    "trace": ".passes.building.tracing",
    "train_step": ".passes.training",
    "as_jax": ".runtime.jax_function",
    "check_gradients": ".runtime.checking",
    "compile": ".runtime.executable",
}


def __getattr__(name: str) -> Any:
    if name == "ops":
        return importlib.import_module(".ops", __name__)
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)
