"""The custom calls that JAX writes for linear algebra, on a CPU, a GPU or a TPU, as gradc's ops.

Each gives what its LAPACK routine does. A result that is only the routine's scratch space is the
operand that it overwrites. The status, `info`, is 0 on success.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value, call
from ....lowering import hlo, ops
from ....lowering.linalg import householder, lu
from ....lowering.linalg.matrices import (
    adjoint,
    diagonal,
    lower_triangle,
    take_rows,
    upper_triangle,
)
from ....lowering.primitives.triangular import triangular_solve as solve_triangle
from .linear import cholesky, triangular_solve
from .nodes import Converter, Read

_TRANSPOSES = {"N": "NO_TRANSPOSE", "T": "TRANSPOSE", "C": "ADJOINT"}


def _letters(op: Read) -> dict[str, str]:
    """LAPACK's options, each of which is one letter."""
    return {key: chr(int(code)) for key, code in re.findall(r"(\w+) = (\d+) : ui8", op["text"])}


def _is_set(op: Read, flag: str) -> bool:
    """Reads an option of a GPU's routine."""
    return re.search(rf"\b{flag} = true", op["text"]) is not None


def _reads_lower(op: Read) -> bool:
    return _letters(op).get("uplo") == "L" or _is_set(op, "lower")


def _success(a: Value) -> Value:
    return hlo.full(a.shape[:-2], 0, dtypes.I32)


def _potrf(op: Read, a: Value) -> Sequence[Value]:
    is_lower = _reads_lower(op)
    factor = cholesky(op.with_attrs(lower=is_lower), a)
    rest = (upper_triangle if is_lower else lower_triangle)(a, strict=True)
    failed = hlo.reduce_any(hlo.is_nan(diagonal(factor)), [-1])
    triangle = (lower_triangle if is_lower else upper_triangle)(factor)
    return [triangle + rest, hlo.cast(failed, dtypes.I32)]


def _trsm(op: Read, a: Value, b: Value, *scale: Value) -> Value:
    letters = _letters(op)
    options = op.with_attrs(
        left_side=letters["side"] == "L",
        lower=letters["uplo"] == "L",
        unit_diagonal=letters["diag"] == "U",
        transpose_a=_TRANSPOSES[letters["trans_x"]],
    )
    return triangular_solve(options, a, b * scale[0] if scale else b)


def _lu(op: Read, a: Value) -> Sequence[Value]:
    """Returns the factors, the row that each step swaps with its own, and the order of the rows."""
    rows, columns = a.shape[-2:]
    if rows > columns:
        factors, order = call("gradc.tall_lu", a)
        return factors, lu.swaps_of(order, columns), order
    factors, order = ops.Lu(a[..., :rows] if rows < columns else a)
    if rows < columns:
        rest = take_rows(a[..., rows:], order)
        right = solve_triangle(factors, rest, lower=True, unit_diagonal=True)
        factors = ops.ConcatV2([factors, right], -1)
    return factors, lu.swaps_of(order, rows), order


def _getrf(op: Read, a: Value) -> Sequence[Value]:
    """Counts from 1. The status is the place of the first pivot that is 0."""
    factors, swaps, _ = _lu(op, a)
    is_zero = hlo.equal(diagonal(factors)[..., : swaps.shape[-1]], 0)
    first = ops.ArgMax(hlo.cast(is_zero, dtypes.I32), -1, output_type=dtypes.I32)
    return factors, swaps + 1, hlo.select(hlo.reduce_any(is_zero, [-1]), first + 1, 0)


def _pivots_to_permutation(op: Read, swaps: Value) -> Value:
    return lu.order_of(swaps, op["types"][0].shape[-1])


def _geqrf(op: Read, a: Value) -> Sequence[Value]:
    return call("gradc.reflectors", a)


def _uncropped(a: Value) -> Value:
    """Looks through a slice or a padding that leaves the first rows and columns in place."""
    op = a.op
    if op is None or op.name not in ("stablehlo.slice", "stablehlo.pad"):
        return a
    moves = any(any(op.attrs.get(name, ())) for name in ("start_indices", "low", "interior"))
    skips = any(stride != 1 for stride in op.attrs.get("strides", ()))
    return a if moves or skips or op.operands[0].shape[:-1] != a.shape[:-1] else op.operands[0]


def _orgqr(op: Read, packed: Value, taus: Value) -> Value:
    """Multiplies out the reflections. Where they are a matrix's own, this is that matrix's Q.

    Q is smooth where its reflections are not: at a column that has nothing to clear.
    """
    maker, width = taus.op, packed.shape[-1]
    if maker and maker.name == "gradc.reflectors" and _uncropped(packed) is maker.result:
        q, _ = ops.Qr(maker.operands[0], full_matrices=width != taus.shape[-1])
        return hlo.slice_axis(q, -1, 0, width)
    return householder.product(packed, taus, width)


def _eigh(a: Value, reads_lower: bool) -> Sequence[Value]:
    values, vectors = ops.SelfAdjointEigV2(a if reads_lower else adjoint(a))
    return vectors, _real(values)


def _real(values: Value) -> Value:
    return hlo.real(values) if dtypes.is_complex(values.dtype) else values


def _syevd(op: Read, a: Value) -> Sequence[Value]:
    return *_eigh(a, _reads_lower(op)), _success(a)


def _tpu_eigh(op: Read, a: Value) -> Sequence[Value]:
    return _eigh(a, op["backend_config"].startswith("1,"))


def _gesvdj(op: Read, a: Value) -> Sequence[Value]:
    is_full = _letters(op).get("mode") == "A" or _is_set(op, "full_matrices")
    s, u, v = ops.Svd(a, full_matrices=is_full)
    return a, _real(s), u, v, _success(a)


def _gesvd(op: Read, a: Value) -> Sequence[Value]:
    """Gives the adjoint of V. With `transposed`, that comes before U."""
    scratch, s, u, v, info = _gesvdj(op, a)
    bases = (adjoint(v), u) if _is_set(op, "transposed") else (u, adjoint(v))
    return scratch, s, *bases, info


def _tridiagonal_solve(op: Read, below: Value, main: Value, above: Value, b: Value) -> Value:
    perturbs = "perturbed" in op["call_target_name"]
    bands = ops.Pack([above, main, below], axis=-2)
    return ops.TridiagonalSolve(bands, b, perturb_singular=perturbs)


def _gtsv(op: Read, below: Value, main: Value, above: Value, b: Value) -> Sequence[Value]:
    x = _tridiagonal_solve(op, below, main, above, b)
    failed = hlo.reduce_any(~hlo.is_finite(hlo.abs(x)), [-2, -1])
    return below, main, above, x, hlo.cast(failed, dtypes.I32)


_CPU, _GPU = "lapack_[sdcz]", "(cu|hip)solver_"
_SOLVERS: dict[str, Converter] = {
    f"({_CPU}|{_GPU})potrf_ffi": _potrf,
    f"{_CPU}trsm_ffi": _trsm,
    f"({_CPU}|{_GPU})getrf_ffi": _getrf,
    "LuDecomposition": _lu,
    "(cu|hip)_lu_pivots_to_permutation": _pivots_to_permutation,
    f"({_CPU}|{_GPU})geqrf_ffi|Qr": _geqrf,
    f"({_CPU}|{_GPU})(or|un)gqr_ffi|ProductOfElementaryHouseholderReflectors": _orgqr,
    f"({_CPU}|{_GPU})(sy|he)evd_ffi": _syevd,
    "Eigh": _tpu_eigh,
    f"({_CPU}|{_GPU})ges(dd|vd)_ffi": _gesvd,
    f"{_GPU}gesvd[jp]_ffi": _gesvdj,
    f"{_CPU}gtsv_ffi": _gtsv,
    "(cu|hip)sparse_gtsv2_ffi": _tridiagonal_solve,
    "(cu_|hip_)?tridiagonal_solve_perturbed(_ffi)?": _tridiagonal_solve,
}


def find_solver(target: str) -> Converter | None:
    """Returns the handler of a custom call's target, if it is one of these."""
    return next((solver for names, solver in _SOLVERS.items() if re.fullmatch(names, target)), None)
