"""A builder for each op, such as `ops.Sum(x, [0], keep_dims=True)`, and loops and branches.

In `gradc.trace` a builder adds to the graph. Anywhere else it runs at once, on arrays. The builders
are made on first use; `ops.pyi` has their types.
"""

from __future__ import annotations

import functools
import typing  # Not its `Any`, which would hide the op of that name.
from collections.abc import Callable

from .compiler.errors import suggestion
from .compiler.ir import ACTIVE_MAKER
from .compiler.plugin_names import ir_name
from .frontends.python import builders, control_flow


def _usable_anywhere(build: Callable[..., typing.Any]) -> Callable[..., typing.Any]:
    @functools.wraps(build)
    def builder(*operands: typing.Any, **attrs: typing.Any) -> typing.Any:
        if ACTIVE_MAKER.get(None) is not None:
            return build(*operands, **attrs)
        from .runtime.eager import running_at_once  # It needs jax, and a trace does not.

        with running_at_once():
            return build(*operands, **attrs)

    return builder


constant = _usable_anywhere(builders.constant)
variable = _usable_anywhere(builders.variable)
grad = builders.grad
jvp = builders.jvp
case = _usable_anywhere(control_flow.case)
cond = _usable_anywhere(control_flow.cond)
fixed_point = _usable_anywhere(control_flow.fixed_point)
scan = _usable_anywhere(control_flow.scan)
while_loop = _usable_anywhere(control_flow.while_loop)


def __getattr__(name: str) -> Callable[..., typing.Any]:
    return _builder(ir_name(name))  # Not kept in the module: a plug-in may yet take the name.


@functools.cache
def _builder(name: str) -> Callable[..., typing.Any]:
    build = None if name.startswith("__") else builders.find_builder(name)
    if build is None:
        raise AttributeError(f"gradc.ops has no builder {name}{suggestion(name, __dir__())}")
    return _usable_anywhere(build)


def __dir__() -> list[str]:
    others = [
        "case",
        "cond",
        "constant",
        "fixed_point",
        "grad",
        "jvp",
        "scan",
        "variable",
        "while_loop",
    ]
    return [*builders.builder_names(), *others]
