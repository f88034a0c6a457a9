"""Einsum, and the contraction of labelled axes that it shares with the batched products."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error, counted
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..shapes import at_axes, other_axes

_TERM = re.compile(r"[^.,>-]*(\.\.\.)?[^.,>-]*")


class Labelled(NamedTuple):
    """A tensor with one character for each axis."""

    value: Value
    labels: str

    def axes_of(self, labels: Sequence[str]) -> list[int]:
        return [self.labels.index(label) for label in labels]

    def without(self, axes: Sequence[int]) -> str:
        return "".join(self.labels[axis] for axis in other_axes(axes, len(self.labels)))

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.labels, self.value.shape, strict=True))


class Equation(NamedTuple):
    """An equation in which each ellipsis is spelled out."""

    operands: list[Labelled]
    output: str
    broadcast: str  # The labels that stand for the ellipsis.


def parse_equation(equation: str, inputs: Sequence[Value]) -> Equation:
    left, arrow, output = "".join(equation.split()).partition("->")
    terms = left.split(",")
    if not arrow or not all(_TERM.fullmatch(term) for term in [*terms, output]):
        raise Error(f"cannot read the equation {equation!r}; write one like 'ij,jk->ik'")
    if len(terms) != len(inputs) or len(inputs) > 2:
        given = counted(len(inputs), "operand")
        raise Error(f"needs one or two operands, one for each term of {equation!r}, not {given}")
    spans = [x.rank - len(term.replace("...", "")) for x, term in zip(inputs, terms, strict=True)]
    unused = "".join(letter for letter in string.ascii_letters if letter not in equation)
    broadcast = unused[: max(spans)]
    operands = []
    for x, term, span in zip(inputs, terms, spans, strict=True):
        labels = term.replace("...", broadcast[len(broadcast) - span :])
        if span < 0 or len(labels) != x.rank:
            raise Error(f"cannot label the axes of {x.type} with {term!r}")
        operands.append(Labelled(x, labels))
    if broadcast and "..." not in output:
        raise Error(f"needs an ellipsis in the output of {equation!r}, to hold the broadcast axes")
    output = output.replace("...", broadcast)
    for label in output:
        if not any(label in operand.labels for operand in operands):
            raise Error(f"has the label {label!r} in the output of {equation!r}, but in no operand")
    return Equation(operands, output, broadcast)


def _check_sizes(equation: Equation) -> None:
    sizes: dict[str, int] = {}
    for x, labels in equation.operands:
        for label, size in zip(labels, x.shape, strict=True):
            stretches = size == 1 and label in equation.broadcast
            if not stretches and sizes.setdefault(label, size) != size:
                types = " and ".join(str(operand.value.type) for operand in equation.operands)
                name = "..." if label in equation.broadcast else label
                raise Error(f"cannot match {name!r} in {types}: {sizes[label]} is not {size}")


def _keep_diagonals(x: Value, labels: str) -> Value:
    """`x` with zeros wherever two axes with one label are at different positions."""
    for axis, label in enumerate(labels):
        if (first := labels.index(label)) != axis:
            here, there = (hlo.iota(dtypes.I32, x.shape, along) for along in (axis, first))
            x = hlo.select(hlo.equal(here, there), x, hlo.zeros_like(x))
    return x


def _reduced(operand: Labelled, needed: str) -> Labelled:
    """Takes the diagonal of each repeated label, and sums over labels that are not needed."""
    x, labels = operand
    axes = [
        axis
        for axis, label in enumerate(labels)
        if label not in needed or labels.index(label) != axis
    ]
    return Labelled(hlo.reduce_sum(_keep_diagonals(x, labels), axes), operand.without(axes))


def _arranged(operand: Labelled, output: str) -> Value:
    """Orders the axes as in `output`, where a repeated label makes a diagonal."""
    distinct = list(dict.fromkeys(output))
    x = hlo.transpose(operand.value, operand.axes_of(distinct))
    shape = [operand.sizes[label] for label in output]
    broadcast = hlo.broadcast_in_dim(x, shape, [output.index(label) for label in distinct])
    return _keep_diagonals(broadcast, output)


def _unstretched(x: Labelled, other: Labelled) -> Labelled:
    """Drops the axes of size 1 that would be broadcast, so that nothing has to be repeated."""
    axes = x.axes_of([a for a, size in x.sizes.items() if size == 1 != other.sizes.get(a, 1)])
    shape = at_axes(x.value.shape, other_axes(axes, x.value.rank))
    return Labelled(hlo.reshape(x.value, shape), x.without(axes))


def contract(x: Labelled, y: Labelled, output: str) -> Value:
    """One dot product, which sums over the shared labels that `output` lacks."""
    x, y = _unstretched(x, y), _unstretched(y, x)
    batch = "".join(a for a in dict.fromkeys(output) if a in x.labels and a in y.labels)
    summed = "".join(label for label in x.labels if label not in output)
    x_free, y_free = (factor.without(factor.axes_of(batch + summed)) for factor in (x, y))
    if x_free and y_free and output.index(y_free[-1]) < output.index(x_free[-1]):
        # The product then needs no transpose, or at least one that keeps its last axis.
        x, y, x_free, y_free = y, x, y_free, x_free
    product = hlo.dot_general(
        x.value, y.value, x.axes_of(summed), y.axes_of(summed), x.axes_of(batch), y.axes_of(batch)
    )
    return _arranged(Labelled(product, batch + x_free + y_free), output)


@legalizes("Einsum")
def einsum(inputs: Sequence[Value], *, equation: str) -> Value:
    parsed = parse_equation(equation, inputs)
    _check_sizes(parsed)
    operands, output, _ = parsed
    if len(operands) == 1:
        return _arranged(_reduced(operands[0], output), output)
    x, y = operands
    return contract(_reduced(x, output + y.labels), _reduced(y, output + x.labels), output)
