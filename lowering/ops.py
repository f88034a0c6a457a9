"""A builder for each of TensorFlow's ops, such as `ops.Sum(x, [0], keep_dims=True)`.

They are made on first use from the signature table. `scripts/generate_stubs.py` writes their types.
"""

from __future__ import annotations

import typing  # Not its `Any`, which would hide the op of that name.
from collections.abc import Callable, Sequence

from ..compiler.errors import Error, counted
from ..compiler.ir import Value, call
from ..compiler.signatures import Signature, find_signature


def builder_of(
    signature: Signature, add: Callable[..., Sequence[Value]] = call
) -> Callable[..., Value | Sequence[Value]]:
    name = signature.name
    gives_one = len(signature.results) == 1 and not signature.results[0].count

    def build(*operands: typing.Any, **attrs: typing.Any) -> Value | Sequence[Value]:
        arguments = signature.operands_given(len(operands))
        if len(operands) != len(arguments):
            raise Error(f"{name} takes {counted(len(arguments), 'operand')}, not {len(operands)}")
        flat = []
        for argument, operand in zip(arguments, operands, strict=True):
            flat += operand if argument.count else [operand]
        results = add(name, *flat, **attrs)
        return results[0] if gives_one else results

    build.__name__ = build.__qualname__ = name
    return build


def __getattr__(name: str) -> Callable[..., Value | Sequence[Value]]:
    signature = find_signature(name)
    if signature is None:
        raise AttributeError(f"there is no op named {name}")
    builder = globals()[name] = builder_of(signature)
    return builder
