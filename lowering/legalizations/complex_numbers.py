"""Complex numbers from their parts, and the parts of complex numbers."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..traits import EXPANDS


def _declared_as(result: Value, declared: DType) -> Value:
    if result.dtype != declared:
        wanted, given = dtypes.name_of(result.dtype), dtypes.name_of(declared)
        raise Error(f"needs Tout={wanted} for operands of this precision, not {given}")
    return result


@legalizes("Complex")
def from_parts(real: Value, imaginary: Value, *, Tout: DType) -> Value:
    return _declared_as(hlo.complex(real, imaginary), Tout)


@legalizes("Real")
def real(x: Value, *, Tout: DType) -> Value:
    return _declared_as(hlo.real(x), Tout)


@legalizes("Imag")
def imag(x: Value, *, Tout: DType) -> Value:
    return _declared_as(hlo.imag(x), Tout)


@legalizes("ComplexAbs")
def magnitude(x: Value, *, Tout: DType) -> Value:
    return _declared_as(hlo.abs(x), Tout)


@legalizes("Angle", derivative=EXPANDS)
def angle(x: Value, *, Tout: DType) -> Value:
    return _declared_as(hlo.atan2(hlo.imag(x), hlo.real(x)), Tout)


@legalizes("Conj")
def conj(x: Value) -> Value:
    return hlo.complex(hlo.real(x), hlo.negate(hlo.imag(x))) if dtypes.is_complex(x.dtype) else x
