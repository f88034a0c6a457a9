"""An identity whose derivative is built on demand, by code that a front end supplies.

A custom gradient holds its backward function, which cannot hold itself. A rule can: the derivative
that it builds may have the same rule again, so it holds to any order.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from ...compiler import dtypes
from ...compiler.errors import Error, counted
from ...compiler.ir import Value, call
from ...compiler.op_names import CUSTOM_RULE
from ...compiler.types import Ints
from .. import ops
from ..registry import legalizes


class Rule(ABC):
    """Builds derivatives of some ys for some xs. Values are named by their positions in those."""

    name: str

    @property
    @abstractmethod
    def has_forward_mode(self) -> bool:
        """Whether to call `push_forward`. If not, `pull_back` is transposed."""

    @abstractmethod
    def pull_back(
        self,
        xs: Sequence[Value],
        dys: Mapping[int, Value],
        wrt: tuple[int, ...],
        sizes: tuple[int, ...],
    ) -> Sequence[Value]:
        """Returns the cotangent of each x in `wrt`."""

    @abstractmethod
    def push_forward(
        self,
        xs: Sequence[Value],
        dxs: Mapping[int, Value],
        of: tuple[int, ...],
        sizes: tuple[int, ...],
    ) -> Sequence[Value]:
        """Returns the tangent of each y in `of`."""

    def __str__(self) -> str:
        return f'"{self.name}"'  # A printed graph has only the name.


@legalizes(CUSTOM_RULE)
def custom_rule(*operands: Value, ys: int, rule: Rule | str, sizes: Ints = ()) -> Sequence[Value]:
    """Returns the ys. The other operands are the xs.

    `sizes` are the named sizes that the rule needs. As an attribute they become numbers when the
    module's do.
    """
    if not 0 <= ys <= len(operands):
        raise Error(f"cannot take {ys} ys from {counted(len(operands), 'operand')}")
    return operands[:ys]


def with_rule(
    ys: Sequence[Value], xs: Sequence[Value], rule: Rule, sizes: Ints = ()
) -> Sequence[Value]:
    """`ys`, with the rule's derivative for `xs` in place of their own."""
    detached = [ops.StopGradient(y) if dtypes.is_inexact(y.dtype) else y for y in ys]
    return call(CUSTOM_RULE, *detached, *xs, ys=len(ys), rule=rule, sizes=sizes)
