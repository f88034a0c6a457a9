"""Symbolic sizes: polynomials in named sizes, with floor division.

A `Size` stands wherever a shape holds an int, and arithmetic that cancels gives a plain int. `==`
compares spellings, so it is true only of sizes that are always equal. An ordering is decided from
the fact that every named size is at least 1. What the name alone cannot answer raises
`NeedsSizeError`.

A bounded size is a run-time value from 0 to a static bound, such as the number of rows that a mask
keeps. It belongs to no parameter: an op defines it, and `pad-sizes` removes it.
"""

from __future__ import annotations

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn, TypeAlias, cast

from .errors import UnsupportedError


class Quotient(NamedTuple):
    """A floor division that does not cancel."""

    dividend: int
    divisor: int

    def __str__(self) -> str:
        sides = [str(side) if str(side).isalnum() else f"({side})" for side in self]
        return "//".join(sides)


class Bounded(NamedTuple):
    """A size that the data decides. One without a bound waits for the values of some inputs."""

    name: str
    bound: int | None

    def __str__(self) -> str:
        return self.name if self.bound is None else f"{self.name}<={self.bound}"


Factor: TypeAlias = str | Quotient | Bounded
Product: TypeAlias = tuple[Factor, ...]  # In order. The empty one is the number 1.
Terms: TypeAlias = Mapping[Product, int]  # The coefficient of each product.


class NeedsSizeError(UnsupportedError):
    """An op cannot do with the name of a size."""

    def __init__(self, *sizes: Any, subject: str = "") -> None:
        names = " and ".join(map(repr, names_in(sizes)))
        advice = "give a number in its place, as with --input NAME=f32[8,3]"
        message = f"needs to know the size {names}; {advice}"
        if varying := bounded_in(sizes):
            message = f"needs to know the size {varying[0]}, which depends on run-time data"
        super().__init__(f"{subject} {message}".lstrip())
        self.has_subject = bool(subject)


def _arithmetic(method: Callable[[int, int], Any]) -> Callable[[Size, Any], Any]:
    """An operator on two sizes. With a float, the answer would have to be a number."""

    def apply(size: Size, other: Any) -> Any:
        if isinstance(other, float):
            raise NeedsSizeError(size)
        if not isinstance(other, Size):
            if getattr(other, "ndim", 0) or not hasattr(other, "__index__"):
                return NotImplemented
            other = operator.index(other)
        return method(cast(int, size), other)

    return apply


def _add(first: int, second: int) -> int:
    terms = Counter(terms_of(first))
    terms.update(terms_of(second))
    return _polynomial(terms)


def _multiply(first: int, second: int) -> int:
    terms: Counter[Product] = Counter()
    for left, a in terms_of(first).items():
        for right, b in terms_of(second).items():
            terms[tuple(sorted(left + right, key=str))] += a * b
    return _polynomial(terms)


def _floor_divide(dividend: int, divisor: int) -> int:
    if isinstance(divisor, Size):
        exact = _exact_quotient(dividend, divisor)
        return _single(Quotient(dividend, divisor)) if exact is None else exact
    if divisor < 0:
        return -dividend // -divisor
    # a // k is also -((k - 1 - a) // k). Taking the smaller form gives both one spelling.
    whole, rest = _split(dividend, divisor)
    other_whole, other_rest = _split(divisor - 1 - dividend, divisor)
    if not isinstance(rest, Size):
        return whole
    if list(terms_of(other_rest).values()) < list(terms_of(rest).values()):
        return -(other_whole + _lowest_terms(other_rest, divisor))
    return whole + _lowest_terms(rest, divisor)


def _split(dividend: int, divisor: int) -> tuple[int, int]:
    """The part of the dividend that is a multiple of the divisor, divided; and the rest."""
    terms = terms_of(dividend)
    whole = _polynomial({product: coefficient // divisor for product, coefficient in terms.items()})
    return whole, dividend - whole * divisor


def _lowest_terms(dividend: int, divisor: int) -> int:
    common = math.gcd(
        divisor, *(coefficient for product, coefficient in terms_of(dividend).items() if product)
    )
    return _single(Quotient(_split(dividend, common)[0], divisor // common))


def _exact_quotient(dividend: int, divisor: int) -> int | None:
    """Long division of polynomials, if it leaves nothing over."""
    leading, scale = next(iter(terms_of(divisor).items()))
    quotient = 0
    while dividend != 0:
        product, coefficient = next(iter(terms_of(dividend).items()))
        if coefficient % scale or Counter(leading) - Counter(product):
            return None
        factors = tuple((Counter(product) - Counter(leading)).elements())
        step = _polynomial({factors: coefficient // scale})
        quotient, dividend = quotient + step, dividend - step * divisor
    return quotient


def _less(first: int, second: int) -> bool:
    if surely_less(first, second):
        return True
    if surely_at_most(second, first):
        return False
    raise NeedsSizeError(first, second)


class Size:
    """A size that is not a number yet. Make one with `named`, and others by arithmetic."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms  # Those of the highest degree first.
        self._hash = hash(tuple(terms.items()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Size) and self.terms == other.terms

    def __repr__(self) -> str:
        is_alone = len(self.terms) == 1
        spelled = "".join(_spell_term(*term, is_alone) for term in self.terms.items())
        return spelled.removeprefix("+")

    __add__ = __radd__ = _arithmetic(_add)
    __mul__ = __rmul__ = _arithmetic(_multiply)
    __sub__ = _arithmetic(lambda size, other: size + -1 * other)
    __rsub__ = _arithmetic(lambda size, other: other + -1 * size)
    __floordiv__ = _arithmetic(_floor_divide)
    __rfloordiv__ = _arithmetic(lambda size, other: _floor_divide(other, size))
    __mod__ = _arithmetic(lambda size, other: size - size // other * other)
    __rmod__ = _arithmetic(lambda size, other: other - other // size * size)
    __lt__ = _arithmetic(_less)
    __gt__ = _arithmetic(lambda size, other: _less(other, size))
    __le__ = _arithmetic(lambda size, other: not _less(other, size))
    __ge__ = _arithmetic(lambda size, other: not _less(size, other))

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __bool__(self) -> bool:
        return bool(abs(self) > 0)

    def _needs_number(self, *others: object) -> NoReturn:
        raise NeedsSizeError(self)

    __index__ = __float__ = __truediv__ = __rtruediv__ = __pow__ = __rpow__ = _needs_number

    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(int, name) and not name.startswith("_"):  # Such as bit_length.
            raise NeedsSizeError(self)
        raise AttributeError(name)


def _spell_term(product: Product, coefficient: int, is_alone: bool) -> str:
    is_bare = coefficient == 1 and len(product) == 1
    is_bare = is_bare and (is_alone or not isinstance(product[0], Bounded))
    factors = [
        factor if isinstance(factor, str) or is_bare else f"({factor})" for factor in product
    ]
    scale = [] if product and abs(coefficient) == 1 else [abs(coefficient)]
    return ("+" if coefficient > 0 else "-") + "*".join(map(str, [*scale, *factors]))


def terms_of(size: int) -> Terms:
    return size.terms if isinstance(size, Size) else {(): size}


def _polynomial(terms: Terms) -> int:
    products = [product for product, coefficient in terms.items() if coefficient]
    if not any(products):
        return terms.get((), 0)
    products.sort(key=lambda product: (-len(product), list(map(str, product))))
    return cast(int, Size({product: terms[product] for product in products}))


def _single(factor: Factor) -> int:
    return _polynomial({(factor,): 1})


def named(name: str) -> int:
    return _single(name)


def bounded(name: str, bound: int | None) -> int:
    return _single(Bounded(name, bound))


def is_symbolic(size: object) -> bool:
    return isinstance(size, Size)


def is_name(size: object) -> bool:
    return names_in(size) == [str(size)]


def is_static(shape: Iterable[int]) -> bool:
    return Size not in map(type, shape)


def names_in(nested: Any) -> list[str]:
    """The named sizes in a size, or in nested tuples and lists that hold sizes."""
    if isinstance(nested, Size):
        factors = [factor for product in nested.terms for factor in product]
        groups = [[factor] if isinstance(factor, str) else names_in(factor) for factor in factors]
    else:
        groups = [names_in(member) for member in nested] if isinstance(nested, tuple | list) else []
    return list(dict.fromkeys(name for group in groups for name in group))


def bounded_in(nested: Any) -> list[Bounded]:
    """The bounded sizes in a size, or in nested tuples and lists that hold sizes."""
    if isinstance(nested, Bounded):
        return [nested]
    if isinstance(nested, Size):
        nested = list(nested.terms)
    members = nested if isinstance(nested, tuple | list) else ()
    return list(dict.fromkeys(size for member in members for size in bounded_in(member)))


def is_bounded(size: object) -> bool:
    """Whether the size depends on run-time data."""
    return isinstance(size, Size) and bool(bounded_in(size))


def bound_of(size: int) -> int | None:
    """The most that a size can be, as a number or in named sizes. None if nothing limits it."""
    if any(factor.bound is None for factor in bounded_in(size)):
        return None
    return _extreme(size, is_most=True)


def bound_or_size(size: int) -> int:
    """The most that a size can be, or the size itself if nothing limits it."""
    bound = bound_of(size)
    return size if bound is None else bound


def _extreme(size: int, is_most: bool) -> int:
    """The size with each bounded one at the end of its range that makes its term most, or least."""

    def end(factor: Factor, is_upper: bool) -> int:
        if isinstance(factor, Bounded):
            return cast(int, factor.bound) if is_upper else 0
        if isinstance(factor, str):
            return named(factor)
        dividend = _extreme(factor.dividend, is_upper)
        if is_bounded(factor.divisor):
            return dividend if is_upper else 0
        return dividend // factor.divisor

    return sum(
        coefficient * math.prod(end(factor, is_most == (coefficient > 0)) for factor in product)
        for product, coefficient in terms_of(size).items()
    )


def substituted(nested: Any, sizes: Mapping[Any, int]) -> Any:
    """A size, or nested tuples and lists that hold sizes, with names or bounded sizes replaced."""
    if type(nested) in (tuple, list):
        return type(nested)(substituted(member, sizes) for member in nested)
    if not isinstance(nested, Size):
        return nested

    def value_of(factor: Factor) -> int:
        if isinstance(factor, str):
            return sizes.get(factor, named(factor))
        if isinstance(factor, Bounded):
            return sizes.get(factor, bounded(factor.name, substituted(factor.bound, sizes)))
        dividend, divisor = (substituted(side, sizes) for side in factor)
        return cast(int, dividend // divisor)

    return sum(
        coefficient * math.prod(map(value_of, product))
        for product, coefficient in nested.terms.items()
    )


def surely_at_most(first: int, second: int) -> bool:
    """Whether `first <= second` whatever the named sizes are."""
    gap = second - first
    return _lowest(gap) >= 0 if isinstance(gap, Size) else gap >= 0


def surely_less(first: int, second: int) -> bool:
    return surely_at_most(first + 1, second)


def may_ascend(*sizes: int) -> bool:
    """Whether each size can be at most the next. A check of bounds refuses only if it is not so."""
    return not any(map(surely_less, sizes[1:], sizes))


@functools.lru_cache(maxsize=4096)
def _lowest(size: int) -> float:
    """A number that the size is never below."""
    if not isinstance(size, Size):
        return size
    return max(_lowest_by_growth(size), _lowest_without_rounding(size))


def _lowest_by_growth(size: int) -> float:
    """A lower bound of a size that grows with each factor: its value where they all are lowest."""
    shifted = 0
    for product, coefficient in terms_of(size).items():
        term = coefficient
        for factor in product:
            least = _lowest_factor(factor)
            if least == -math.inf:
                return least
            term *= _single(factor) + int(least)
        shifted += term
    terms = terms_of(shifted)
    grows = all(coefficient > 0 for product, coefficient in terms.items() if product)
    return terms.get((), 0) if grows else -math.inf


def _lowest_factor(factor: Factor) -> float:
    if not isinstance(factor, Quotient):
        return 1 if isinstance(factor, str) else 0
    dividend, divisor = factor
    if not surely_at_most(0, dividend) or not surely_less(0, divisor):
        return -math.inf
    return 0 if is_symbolic(divisor) else _lowest(dividend) // divisor


def _lowest_without_rounding(size: int) -> float:
    """Replaces one quotient, since k * (a // k) lies between a - k + 1 and a."""
    for product, coefficient in terms_of(size).items():
        factor = product[0] if len(product) == 1 else None
        if isinstance(factor, Quotient) and not is_symbolic(factor.divisor):
            dividend, divisor = factor
            bound = dividend - divisor + 1 if coefficient > 0 else dividend
            scaled = _lowest((size - coefficient * _single(factor)) * divisor + coefficient * bound)
            return scaled if scaled == -math.inf else -(-scaled // divisor)
    return -math.inf
