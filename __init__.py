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
from .passes.lower import lower
from .passes.transforms import grad, jvp, vjp

if TYPE_CHECKING:
    from .runtime.checking import check_gradients
    from .runtime.executable import compile
    from .runtime.jax_function import as_jax

__version__ = "0.1.0"
__all__ = [
    "Error",
    "GraphWarning",
    "Module",
    "UnsupportedError",
    "as_jax",
    "check_gradients",
    "compile",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "load",
    "lower",
    "parse",
    "vjp",
]

# These need jax, which takes longer to import than most graphs take to lower.
_LAZY = {
    "as_jax": ".runtime.jax_function",
    "check_gradients": ".runtime.checking",
    "compile": ".runtime.executable",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)
