"""Functions of a matrix that are written with its eigenvalues or singular values.

A product may sum over the values an index that two vectors have, as V diag(f(λ)) V^H and U V^H do,
or that none has, as the sum of f(λ) does. Either is linear in a function of the matrix's core,
which `gradc.spectral` differentiates at equal values too.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.folding import static_ints
from ...lowering.legalizations.spectral import dilation_block
from ...lowering.linalg.matrices import as_column, diagonal
from ...lowering.shapes import axes_in
from ...lowering.shortcuts import conj
from .products import (
    DIAGONAL_MATRICES,
    Factor,
    Product,
    equation_of,
    long_axes,
    rearrangement,
    with_operands,
)
from .region import Region, SmoothForm
from .scalar_functions import of_eigenvalues, of_singular_values
from .spectra import DECOMPOSITIONS, Decomposition, Spectra

STARTS = DECOMPOSITIONS


class _Sum(NamedTuple):
    """The factors of a product that have an index along the values of a decomposition."""

    decomposition: Decomposition
    indices: tuple[Hashable, ...]  # Those of the batch, and then that index.
    vectors: Sequence[Factor]  # Two, or none.
    scales: Sequence[Factor]

    @property
    def carrier(self) -> Factor:
        """The factor whose replacement holds the function of the core."""
        return (self.vectors or self.scales)[0]


def find_forms(region: Region) -> Iterator[SmoothForm]:
    """Finds the products that end a sum over the values of a decomposition."""
    spectra = Spectra(region)
    unfinished: set[Op | None] = set()  # The products in which such a sum may be to come.

    def opens(op: Op) -> bool:
        return op.result not in spectra.vectors and (op in unfinished or bool(rearrangement(op)))

    def starts_product(op: Op) -> bool:
        is_reached = any(x in spectra or x.op in unfinished for x in op.operands)
        return is_reached and equation_of(op, region) is not None

    def continues_product(op: Op) -> bool:
        """Tells (V^H x) / λ from a function of λ alone, which has the same shape."""
        is_continued = any(x.op in unfinished and x.size == op.result.size for x in op.operands)
        return is_continued and starts_product(op)

    for op in region.ops:
        if op.name in DIAGONAL_MATRICES:
            unfinished.add(op)
        elif _multiplies_values(op, spectra):
            sources = region.ancestors(op.operands, spectra.__contains__)
            yield SmoothForm(op, sources, functools.partial(_with_determinant, op, spectra))
        elif continues_product(op) or (not spectra.track(op) and starts_product(op)):
            product = Product(op, region, opens)
            tracked = [factor for factor in product.factors if factor.value in spectra]
            summed = [x.indices[-1] for x in tracked if x.indices[-1] not in product.root.indices]
            found = [_sum_over(index, product, spectra) for index in dict.fromkeys(summed)]
            sums = [total for total in found if total is not None]
            finished = {factor for total in sums for factor in (*total.vectors, *total.scales)}
            if not tracked or not finished.issuperset(tracked):
                unfinished.add(op)
            if sums:
                sources = region.ancestors([x.value for x in finished], spectra.__contains__)
                build = functools.partial(_rebuilt, product, sums, spectra)
                yield SmoothForm(op, [*product.ops, *sources], build)


def _sum_over(index: Hashable, product: Product, spectra: Spectra) -> _Sum | None:
    """Returns the sum over an index, if it is linear in a function of the matrix."""
    factors = [factor for factor in product.factors if index in factor.indices]
    vectors = [factor for factor in factors if factor.value in spectra.vectors]
    scales = [factor for factor in factors if factor not in vectors]
    if len(vectors) == 2 and _are_adjoints(*vectors, spectra=spectra):
        decomposition = spectra.vectors[vectors[0].value].decomposition
        total = _Sum(decomposition, _without_rows(vectors[0]), vectors, scales)
    elif all(factor.value in spectra.values for factor in factors):
        total = _Sum(spectra.values[scales[0].value], scales[0].indices, (), scales)
    else:
        return None
    if total.indices[-1] != index or len(set(total.indices)) < len(total.indices):
        return None
    if any(x.indices != tuple(i for i in total.indices if i in x.indices) for x in scales):
        return None
    has_room = dtypes.is_complex(total.carrier.value.dtype) or not _is_complex(total)
    return total if has_room and not total.carrier.is_divisor else None


def _is_complex(total: _Sum) -> bool:
    return any(dtypes.is_complex(scale.value.dtype) for scale in total.scales)


def _without_rows(vectors: Factor) -> tuple[Hashable, ...]:
    return (*vectors.indices[:-2], vectors.indices[-1])


def _are_adjoints(left: Factor, right: Factor, *, spectra: Spectra) -> bool:
    """Whether the factors pair each vector with the conjugate of one that has the same value."""
    decomposition = spectra.vectors[left.value].decomposition
    if decomposition != spectra.vectors[right.value].decomposition or right.is_divisor:
        return False
    if dtypes.is_complex(decomposition.matrix.dtype) and left.is_conjugated == right.is_conjugated:
        return False
    indices = _without_rows(left)
    return all(
        _without_rows(factor) == indices
        and factor.indices[-2] not in indices
        and factor.value.shape[-1] == decomposition.shape[-1]
        for factor in (left, right)
    )


def _rebuilt(product: Product, sums: Sequence[_Sum], spectra: Spectra) -> Value:
    """Builds the product with the scales of each sum taken into a function of its core."""
    values: dict[Factor, Value] = {}
    for total in sums:
        values |= {scale: hlo.full_like(scale.value, 1) for scale in total.scales}
        core, u, v = total.decomposition.diagonalized()
        sides = [spectra.vectors[factor.value].is_u for factor in total.vectors] or [False, False]
        function = _function_of_core(core, total, spectra, *sides)
        if total.vectors:
            left, right = (u if is_u else v for is_u in sides)
            values[total.vectors[1]] = hlo.cast(right, total.vectors[1].value.dtype)
            carried = _matrix_product(hlo.cast(left, function.dtype), function)
        else:
            carried = hlo.reshape(diagonal(function), total.carrier.value.shape)
        values[total.carrier] = hlo.cast(carried, total.carrier.value.dtype)
    return product.root.rebuilt(values)


def _matrix_product(x: Value, y: Value) -> Value:
    """Multiplies by the primitive, since a plug-in may have given MatMul another gradient."""
    batch = range(x.rank - 2)
    return hlo.dot_general(x, y, [x.rank - 1], [x.rank - 2], batch, batch)


def _multiplies_values(op: Op, spectra: Spectra) -> bool:
    if op.name != "Prod" or op.operands[0] not in spectra.values:
        return False
    x, axes = op.operands
    is_along_values = long_axes(x.shape)[-1] in axes_in(static_ints(axes), x.rank)
    return is_along_values and spectra.region.may_replace(op)


def _with_determinant(op: Op, spectra: Spectra) -> Value:
    """Builds a product of the f(λ) from the determinant of f(core), and ones."""
    x = op.operands[0]
    factor = Factor(x, tuple(long_axes(x.shape)))
    total = _Sum(spectra.values[x], factor.indices, (), [factor])
    core, _, _ = total.decomposition.diagonalized()
    determinant = ops.MatrixDeterminant(_function_of_core(core, total, spectra, False, False))
    factors = hlo.pad_axis(as_column(determinant), -1, 0, core.shape[-1] - 1, fill=1)
    return with_operands(op, hlo.reshape(hlo.cast(factors, x.dtype), x.shape))


def _function_of_core(
    core: Value, total: _Sum, spectra: Spectra, from_u: bool, to_u: bool
) -> Value:
    """Builds f(core), where f is the product of the scales."""

    def real_function(part: Callable[[Value], Value]) -> Value:
        def scale(x: Value) -> Value:
            return part(_scale(total, spectra, x))

        if total.decomposition.is_hermitian:
            return of_eigenvalues(core, scale)
        return dilation_block(of_singular_values(core, scale, from_u != to_u), from_u, to_u)

    if not _is_complex(total):
        return real_function(lambda x: x)
    dtype = dtypes.complex_of(core.dtype)
    real, imaginary = (hlo.cast(real_function(part), dtype) for part in (hlo.real, hlo.imag))
    return hlo.add(real, hlo.multiply(imaginary, 1j))


def _scale(total: _Sum, spectra: Spectra, x: Value) -> Value:
    """Builds the product of the scales, with `x` for the decomposition's values."""
    dtype = dtypes.complex_of(x.dtype) if _is_complex(total) else x.dtype
    decomposition, result = total.decomposition, hlo.full(x.shape, 1, dtype)
    for factor in total.scales:
        if spectra.values.get(factor.value) == decomposition and factor.indices == total.indices:
            value = spectra.rebuilt(factor.value, x)
        else:
            pairs = zip(total.indices, long_axes(decomposition.shape), strict=True)
            sizes = [decomposition.shape[axis] if i in factor.indices else 1 for i, axis in pairs]
            value = decomposition.aligned(factor.value, sizes)
        value = hlo.cast(value, dtype)
        value = value if factor.is_conjugated == total.carrier.is_conjugated else conj(value)
        result = hlo.divide(result, value) if factor.is_divisor else hlo.multiply(result, value)
    return result
