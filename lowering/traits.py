"""Facts about ops that passes ask about, as in `op.name in traits.ELEMENTWISE`.

A trait is the set of the ops that have it. An op declares its traits where it is defined.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

Trait: TypeAlias = set[str]

# What it computes.
ELEMENTWISE: Trait = set()
REARRANGES: Trait = set()  # Each element of its result is one of its only operand's.
COPIES: Trait = set()  # Its result holds its first operand's elements, in their order.
LOOKUP: Trait = set()  # It reads a part of its first operand.
ROUNDS: Trait = set()  # Its result jumps where an operand, or their quotient, is a whole number.
CONTRACTION: Trait = set()  # A sum of products, which has a precision.
BIT_LEVEL: Trait = set()  # What it computes is defined by the bits of its dtype.

# Its place in the pipeline.
CONTROL_FLOW: Trait = set()  # A loop or branch. Its last operands are its functions' parameters.
STRUCTURED_LOOP: Trait = set()  # A loop that becomes `stablehlo.while` after differentiation.
HOLDS_SCAN: Trait = set()  # Its legalization has a scan, so it is inlined before loops are lowered.
FUSED: Trait = set()  # A whole layer with fast forms of its own, which no pass looks into.
DERIVATIVE_REQUEST: Trait = set()  # `differentiate` replaces it by the derivative.

# Its derivative. An op that is neither EXPANDS nor ZERO has a rule in `autodiff/rules`.
EXPANDS: Trait = set()  # The derivative of its legalization is right everywhere.
ZERO: Trait = set()  # Its results are integers, or piecewise constant.
LINEAR: Trait = set()  # In all its floating operands together, if its body adds or replaces.
LINEAR_IN_FIRST: Trait = set()  # In that operand, while the other is constant.
LINEAR_IN_SECOND: Trait = set()
CUSTOM_RULE: Trait = set()  # A plug-in gave it a rule, so it is never inlined as it is built.
STOPS_GRADIENT: Trait = set()
STRAIGHT_THROUGH: Trait = set()  # Its gradient ignores its rounding.

# What it costs under XLA.
FREE: Trait = set()  # Fused into each user, it costs less than keeping it in memory would.
CHEAP: Trait = set()  # XLA repeats it in each user, if it reads only one whole tensor.
COSTLY: Trait = set()  # Too slow to compute a second time for the sake of memory.
WRITES_MEMORY: Trait = set()  # Its result is never fused into a user.
READS_MEMORY: Trait = set()  # Its operands are never fused into it.
ALIASES: Trait = set()  # Its results lie in its operands' memory.


def declare(name: str, traits: Iterable[Trait]) -> None:
    for trait in traits:
        trait.add(name)
