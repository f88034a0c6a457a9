import numpy as np
import scipy.linalg
from harness import Sample, normal


def complex_normal(*shape):
    return normal(*shape, dtype=complex)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def from_lower(a):
    below = np.tril(a, -1)
    return below + adjoint(below) + a.real * np.eye(a.shape[-1])


def with_standard_phases(vectors):
    largest = np.take_along_axis(vectors, np.abs(vectors).argmax(-2, keepdims=True), -2)
    return vectors / np.sign(largest)


def eigh(a):
    values, vectors = np.linalg.eigh(from_lower(a))
    return values, with_standard_phases(vectors)


def eig(a):
    values, vectors = np.linalg.eig(a)
    order = np.abs(values).argsort()
    return values[order], with_standard_phases(vectors[:, order])


def singular_values(a):
    return np.linalg.svd(a, compute_uv=False)


def lu(a):
    indices, lower, upper = scipy.linalg.lu(a, p_indices=True)
    return np.tril(lower, -1) + upper, indices.argsort()


def reflectors(a):
    return scipy.linalg.qr(a, mode="raw")[0]


def from_bands(bands, above):
    """Row k of `bands` holds the diagonal `above - k`, indexed by the matrix's rows."""
    size = bands.shape[-1]
    return sum(band[:, None] * np.eye(size, k=above - k) for k, band in enumerate(bands))


def cholesky_grad(factor, grad):
    factor = np.tril(factor)
    middle, inverse = from_lower(factor.T @ np.tril(grad)), np.linalg.inv(factor)
    return inverse.T @ middle @ inverse / 2


SQUARE, PAIR = complex_normal(3, 3), normal(2, 2) + 3 * np.eye(2)
DOMINANT = complex_normal(2, 3, 3) + 5 * np.eye(3)
COLUMN, RHS, BANDS = normal(2, 1), complex_normal(4, 2), complex_normal(3, 4)

SOLVERS = [
    Sample(
        "MatrixSolve",
        SQUARE,
        complex_normal(3, 2),
        adjoint=True,
        expect=lambda a, b: np.linalg.solve(adjoint(a), b),
    ),
    Sample("MatrixInverse", complex_normal(2, 3, 3), expect=np.linalg.inv),
    Sample(
        "MatrixTriangularSolve",
        DOMINANT,
        complex_normal(3, 2),
        lower=False,
        adjoint=True,
        expect=lambda a, b: np.linalg.solve(adjoint(np.triu(a)), b),
    ),
    Sample(
        "stablehlo.triangular_solve",
        PAIR,
        COLUMN,
        lower=True,
        unit_diagonal=True,
        expect=np.linalg.solve(np.tril(PAIR, -1) + np.eye(2), COLUMN),
    ),
    Sample(
        "MatrixSolveLs",
        normal(2, 3),
        COLUMN,
        np.array(0.5),
        expect=lambda a, b, weight: np.linalg.solve(a.T @ a + weight * np.eye(3), a.T @ b),
    ),
    Sample("gradc.pseudo_inverse", complex_normal(3, 2), expect=np.linalg.pinv),
    Sample("MatrixDeterminant", SQUARE, expect=np.linalg.det),
    Sample("LogMatrixDeterminant", SQUARE, expect=tuple(np.linalg.slogdet(SQUARE))),
    Sample("gradc.adjugate", SQUARE, expect=np.linalg.det(SQUARE) * np.linalg.inv(SQUARE)),
    Sample(
        "gradc.adjugate_derivative",
        PAIR,
        np.array([[1.0, 2], [3, 4]]),
        expect=np.array([[4.0, -2], [-3, 1]]),
    ),
    Sample("BatchMatrixSolve", PAIR, COLUMN, expect=np.linalg.solve),
    Sample("BatchMatrixInverse", PAIR, expect=np.linalg.inv),
    Sample(
        "BatchMatrixTriangularSolve", PAIR, COLUMN, expect=np.linalg.solve(np.tril(PAIR), COLUMN)
    ),
    Sample("BatchMatrixSolveLs", PAIR, COLUMN, 0.0, expect=np.linalg.solve),
    Sample("BatchMatrixDeterminant", PAIR, expect=np.linalg.det),
]

BANDED = [
    Sample("TridiagonalSolve", BANDS, RHS, expect=np.linalg.solve(from_bands(BANDS, 1), RHS)),
    Sample("TridiagonalMatMul", *BANDS[:, None], RHS, expect=from_bands(BANDS, 1) @ RHS),
    Sample(
        "BandedTriangularSolve",
        BANDS + 3,
        RHS,
        adjoint=True,
        expect=np.linalg.solve(adjoint(from_bands(BANDS + 3, 0)), RHS),
    ),
    Sample(
        "gradc.band_solve",
        PAIR,
        COLUMN,
        above=1,
        perturbs=False,
        expect=np.linalg.solve(from_bands(PAIR, 1), COLUMN),
    ),
]

DECOMPOSITIONS = [
    Sample("Cholesky", DOMINANT, expect=np.linalg.cholesky(from_lower(DOMINANT))),
    Sample("stablehlo.cholesky", np.array([[4.0]]), expect=np.sqrt),
    Sample("CholeskyGrad", PAIR, normal(2, 2), expect=cholesky_grad),
    Sample("Lu", SQUARE, expect=lu),
    Sample("gradc.tall_lu", normal(3, 2), expect=lambda a: scipy.linalg.lu_factor(a)[0]),
    Sample("gradc.reflectors", complex_normal(3, 2), expect=reflectors),
    Sample(
        "Qr", complex_normal(4, 2), full_matrices=True, expect=lambda a: np.linalg.qr(a, "complete")
    ),
    Sample("gradc.qr", normal(2, 3), width=2, always_reflects=False, expect=np.linalg.qr),
    Sample("SelfAdjointEigV2", SQUARE, expect=eigh),
    Sample("SelfAdjointEig", PAIR, expect=np.vstack([eigh(PAIR)[0], eigh(PAIR)[1].T])),
    Sample("gradc.eigh", PAIR, expect=np.linalg.eigvalsh),
    Sample("Svd", complex_normal(2, 4), full_matrices=True, expect=singular_values),
    Sample("gradc.svd", PAIR, expect=singular_values),
    # These two hold the basis still, so only with one value is each result's slope the true one.
    Sample("gradc.diagonalize", normal(2, 1), hermitian=False, expect=lambda a: np.sqrt(a.T @ a)),
    Sample("gradc.core_eigh", normal(1, 1), expect=lambda a: (a[0], np.eye(1))),
    Sample("Eig", SQUARE, Tout=SQUARE.dtype, expect=eig),
    Sample("gradc.eig", SQUARE[:1, :1], expect=(SQUARE[0, :1], np.ones((1, 1)))),
    Sample("BatchCholesky", PAIR, expect=np.linalg.cholesky(from_lower(PAIR))),
    Sample("BatchCholeskyGrad", PAIR, normal(2, 2), expect=cholesky_grad),
    Sample("BatchSelfAdjointEig", np.array([[3.0]]), expect=np.array([[3.0], [1.0]])),
    Sample("BatchSelfAdjointEigV2", PAIR, compute_v=False, expect=np.linalg.eigvalsh),
    Sample("BatchSvd", PAIR, compute_uv=False, expect=singular_values),
]

FUNCTIONS = [
    Sample("MatrixSquareRoot", PAIR, expect=scipy.linalg.sqrtm),
    Sample("MatrixLogarithm", complex_normal(2, 2), expect=scipy.linalg.logm),
    Sample("MatrixExponential", SQUARE, expect=scipy.linalg.expm),
]

SAMPLES = SOLVERS + BANDED + DECOMPOSITIONS + FUNCTIONS
