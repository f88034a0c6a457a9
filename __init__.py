"""gradc: a compiler for gradient graphs.

module = gradc.grad(gradc.load("model.txt"), wrt=["w"])
gradc.lower(module).as_text()    # StableHLO
gradc.compile(module)(x, w)      # the outputs, then the gradients
"""

import importlib
from typing import TYPE_CHECKING, Any

from .compiler.errors import Error, GraphWarning, UnsupportedError
from .compiler.ir import Function, Op, Value
from .compiler.module import Module
from .frontends.loading import load, parse
from .runtime.lowered import lower
from .transforms.gradients import grad, jvp, vjp
from .transforms.jacobians import hessian, jacobian
from .transforms.mapping import vmap

if TYPE_CHECKING:
    from . import ops
    from .backends.stablehlo.lower_into import lower_into
    from .extending import custom_gradient, register_gradient, register_op, register_pass
    from .frontends.python.remat_decorator import remat
    from .frontends.python.tracing import trace
    from .frontends.pytorch import from_torch
    from .passes.rewriting import rewrite
    from .runtime.bridges.differentiable import differentiable
    from .runtime.bridges.jax_function import as_jax
    from .runtime.bridges.jax_ops import from_jax
    from .runtime.bridges.torch_function import as_torch
    from .runtime.checking import check_gradients
    from .runtime.executable import compile
    from .runtime.tape import ForwardAccumulator, GradientTape
    from .training import train_step, update, with_loss

__version__ = "0.2.0"
__all__ = [
    "Error",
    "ForwardAccumulator",
    "Function",
    "GradientTape",
    "GraphWarning",
    "Module",
    "Op",
    "UnsupportedError",
    "Value",
    "as_jax",
    "as_torch",
    "check_gradients",
    "compile",
    "custom_gradient",
    "differentiable",
    "from_jax",
    "from_torch",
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
    "update",
    "vjp",
    "vmap",
    "with_loss",
]

# The commands need few of these, and jax takes longer to import than most graphs take to lower.
_LAZY = {
    "ForwardAccumulator": ".runtime.tape",
    "GradientTape": ".runtime.tape",
    "custom_gradient": ".extending",
    "differentiable": ".runtime.bridges.differentiable",
    "from_jax": ".runtime.bridges.jax_ops",
    "from_torch": ".frontends.pytorch",
    "lower_into": ".backends.stablehlo.lower_into",
    "register_gradient": ".extending",
    "register_op": ".extending",
    "register_pass": ".extending",
    "remat": ".frontends.python.remat_decorator",
    "rewrite": ".passes.rewriting",
    "trace": ".frontends.python.tracing",
    "train_step": ".training",
    "update": ".training",
    "with_loss": ".training",
    "as_jax": ".runtime.bridges.jax_function",
    "as_torch": ".runtime.bridges.torch_function",
    "check_gradients": ".runtime.checking",
    "compile": ".runtime.executable",
}


def __getattr__(name: str) -> Any:
    if name == "ops":
        return importlib.import_module(".ops", __name__)
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
