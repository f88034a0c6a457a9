"""The builder of each op as users call it: documented, and with state for the random ones."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...compiler import dtypes, literals
from ...compiler.errors import Error
from ...compiler.ir import ACTIVE_MAKER, Operand, Value, call
from ...compiler.module import Parameter, Role
from ...compiler.plugin_names import written_name
from ...compiler.signatures import REQUIRED, Argument, Attribute, Signature, find_signature
from ...compiler.types import TensorType
from ...lowering.builder import Builder
from ...lowering.ops import builder_of
from ...lowering.registry import LEGALIZATIONS
from ..importer.handlers.random_draws import RANDOM_OPS, drawn
from .hosts import current_host

_DOCSTRING_WIDTH = 92


def builder_names() -> list[str]:
    return sorted(name for name in (*LEGALIZATIONS, *RANDOM_OPS) if name.isidentifier())


def find_builder(name: str) -> Callable[..., Any] | None:
    if name not in LEGALIZATIONS and name not in RANDOM_OPS:
        return None
    signature = find_signature(name)
    if signature is None:
        build = _registered(name)
    else:
        build = builder_of(signature, _draw if name in RANDOM_OPS else call)
    build.__name__ = build.__qualname__ = written_name(name)
    build.__doc__ = documentation(signature) if signature else LEGALIZATIONS[name].function.__doc__
    return build


def _draw(name: str, /, *operands: Operand, **attrs: Any) -> Sequence[Value]:
    (seed,) = call("Pack", *current_host(name).next_draw())
    return drawn(name, operands, attrs, seed)


def _registered(name: str) -> Callable[..., Any]:
    def build(*operands: Operand, **attrs: Any) -> Value | Sequence[Value]:
        results = call(name, *operands, **attrs)
        return results[0] if len(results) == 1 else results

    return build


def documentation(signature: Signature) -> str:
    """What the signature table says about an op."""
    attributes = signature.attributes.values()
    sections = {
        "Operands": map(_argument, signature.operands),
        "Attributes": (_attribute(a) for a in attributes if a.name not in signature.inferred),
        "Results": map(_argument, signature.results),
    }
    lines = [signature.summary or f"TensorFlow's {signature.name}.", ""]
    for heading, items in sections.items():
        if listed := ", ".join(items):
            lines += _wrapped(f"{heading}: {listed}.")
    for attribute in attributes:
        if choices := ", ".join(_choices(attribute)):
            lines += _wrapped(f"{attribute.name} is one of {choices}.")
    return "\n".join(lines)


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, _DOCSTRING_WIDTH, subsequent_indent="    ")


def _argument(argument: Argument) -> str:
    kind = "list of " if argument.count else "optional " if argument.is_optional else ""
    return f"{argument.name} ({kind}{argument.type})"


def _attribute(attribute: Attribute) -> str:
    default = "required" if attribute.default is REQUIRED else f"default {attribute.default!r}"
    return f"{attribute.name} ({attribute.kind}, {default})"


def _choices(attribute: Attribute) -> Iterator[str]:
    if "type" in attribute.kind:
        return (name for name in dtypes.BY_NAME if name in attribute.allowed)
    return map(repr, attribute.allowed)


def _array(literal: Any, dtype: Any) -> dtypes.Array:
    if dtype is None and hasattr(literal, "dtype"):
        dtype = literal.dtype
    if dtype is not None:
        dtype = Attribute("dtype", "type").checked(dtype)
        if not dtypes.is_supported(dtype):
            raise Error(f"dtype {dtype} is not supported")
    return literals.typed(literal, dtype).copy()


def constant(literal: Any, dtype: Any = None) -> Value:
    """A value from a number, a nested list or an array. The dtype may be a name such as "f64"."""
    array, maker = _array(literal, dtype), ACTIVE_MAKER.get(None)
    if isinstance(maker, Builder):
        return maker.constant(array)
    return current_host("constant").value_of(array)


def variable(name: str, initial: Any, *, trainable: bool = True) -> Value:
    """Declares a variable of the traced module, or of the tapes that are recording."""
    if isinstance(initial, Value) and not hasattr(initial, "__array__"):
        raise Error(f"variable {name!r} needs an array as its initial value, not a traced value")
    array = _array(initial, None)
    role = Role.TRAINABLE if trainable and dtypes.is_inexact(array.dtype) else Role.STATE
    type = TensorType(array.dtype, array.shape)
    return current_host("variable").variable(Parameter(name, role, array), type)


def _derivative(name: str, ys: Any, xs: Any, seeds: Any) -> Any:
    if not isinstance(ACTIVE_MAKER.get(None), Builder):
        raise Error(f"{name} needs a trace; on arrays, use GradientTape or ForwardAccumulator")
    is_single = isinstance(xs if name == "grad" else ys, Value)
    if seeds is not None and isinstance(ys if name == "grad" else xs, Value):
        seeds = [seeds]
    ys, xs = ([group] if isinstance(group, Value) else group for group in (ys, xs))
    results = call(name, *ys, *xs, *(seeds or ()), ys=len(ys), xs=len(xs))
    return results[0] if is_single else results


def grad(ys: Any, xs: Any, grad_ys: Any = None) -> Any:
    """In a trace: the gradient of the sum of `ys` for each of `xs`. Each is a value or a list."""
    return _derivative("grad", ys, xs, grad_ys)


def jvp(ys: Any, xs: Any, tangents: Any = None) -> Any:
    """In a trace: the change of each of `ys` along the tangents of `xs`, by default ones."""
    return _derivative("jvp", ys, xs, tangents)
