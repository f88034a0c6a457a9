"""Linear algebra on singular, badly scaled, large and empty matrices, and on bad operands."""

import re

import numpy as np
import pytest
import scipy.linalg
from harness import Sample, assert_close, normal, run

import gradc

IDENTITY = np.eye(5)
AWKWARD = np.stack(
    [
        normal(5, 2) @ normal(2, 5),
        np.ones((5, 5)),
        np.zeros((5, 5)),
        IDENTITY,
        np.roll(IDENTITY, 1, 0),
        np.eye(5, k=1),
        np.diag(np.arange(5.0)),
    ]
)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_singular_vectors_stay_orthonormal_at_any_rank_and_scale(scale):
    s, u, v = Sample("Svd", AWKWARD * scale).run()
    assert_close(s / scale, np.linalg.svd(AWKWARD, compute_uv=False))
    assert_close(u * s[:, None] @ v.mT / scale, AWKWARD)
    for vectors in (u, v):
        assert_close(vectors.mT @ vectors, np.broadcast_to(IDENTITY, u.shape))


def test_a_tall_matrix_gets_a_full_basis():
    a = normal(7, 2)
    s, u, v = Sample("Svd", a, full_matrices=True).run()
    assert_close(u[:, :2] * s @ v.T, a)
    assert_close(u.T @ u, np.eye(7))


def test_repeated_eigenvalues():
    a = AWKWARD + AWKWARD.mT
    e, v = Sample("SelfAdjointEigV2", a).run()
    assert_close(e, np.linalg.eigvalsh(a))
    assert_close(v * e[:, None] @ v.mT, a)


def test_eigenvalues_of_a_cycle():
    e, v = Sample("Eig", AWKWARD[4], Tout=np.dtype(complex)).run()
    assert_close(np.poly(e), [1, 0, 0, 0, 0, -1])
    assert_close(AWKWARD[4] @ v, v * e)


def test_square_roots_of_singular_and_negative_matrices():
    a = np.stack([np.ones((5, 5)), np.diag([4.0, 0, 0, 0, 1]), -IDENTITY])
    (root,) = Sample("MatrixSquareRoot", a).run()
    assert_close(root[:2] @ root[:2], a[:2])
    assert np.isnan(root[2]).all()


def test_the_gradient_of_a_singular_determinant_is_its_cofactors():
    expected = np.zeros_like(AWKWARD)
    for i, j in np.ndindex(5, 5):
        minors = np.delete(np.delete(AWKWARD, i, 1), j, 2)
        expected[:, i, j] = (-1) ** (i + j) * np.linalg.det(minors)
    program = "input a: f64[7, 5, 5]\nda = grad(MatrixDeterminant(a), a)\noutput da"
    assert_close(run(program, AWKWARD)[0], expected)


def test_a_determinant_whose_partial_products_overflow():
    (det,) = Sample("MatrixDeterminant", np.diag([1e200, -1e200, 1e-200, 1e-200])).run()
    assert_close(det, -1)


def test_lu_of_more_than_one_panel():
    a = normal(131, 131)
    indices, lower, upper = scipy.linalg.lu(a, p_indices=True)
    factors, order = Sample("Lu", a).run()
    assert_close(order, indices.argsort())
    assert_close(factors, np.tril(lower, -1) + upper)


def test_slow_least_squares_gives_the_shortest_solution():
    a, b = AWKWARD[0], normal(5, 2)
    (x,) = Sample("MatrixSolveLs", a, b, 0.0, fast=False).run()
    assert_close(x, np.linalg.pinv(a) @ b)


def test_a_tridiagonal_system_pivots_and_ignores_its_corners():
    diagonals = np.array([[2, np.nan], [0, 0], [np.nan, 4]])
    (x,) = Sample("TridiagonalSolve", diagonals, np.array([[6.0], [4.0]])).run()
    assert_close(x, [[1], [3]])


def test_a_perturbed_singular_system_points_along_its_null_vector():
    sample = Sample("TridiagonalSolve", np.ones((3, 2)), np.eye(2, 1), perturb_singular=True)
    (x,) = sample.run()
    assert_close(x / x[0], [[1], [-1]])


def test_empty_matrices():
    program = """
input a: f32[2, 0, 0]
input b: f32[2, 0]
det = MatrixDeterminant(a)
q, r = Qr(b, full_matrices=true)
da = grad(det, a)
output det, q, da
"""
    det, q, da = run(program, np.zeros((2, 0, 0), np.float32), np.zeros((2, 0), np.float32))
    assert_close(det, [1, 1])
    assert_close(q, np.eye(2))
    assert da.shape == (2, 0, 0)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("Cholesky(x)", "Cholesky needs operand 'input' to hold square matrices"),
        ("MatrixInverse(x[0])", "needs operand 'input' to have rank 2 or more"),
        ("MatrixSolve(x[:1, :1], x)", "needs the same batch axes and number of rows"),
        ("MatrixTriangularSolve(x[:1, :1], x)", "cannot solve f32[1,1] for f32[2,3]: 1 is not 2"),
        ("TridiagonalSolve(x, x)", "needs operand 'diagonals' to have shape [3,2]"),
        ("BandedTriangularSolve(x[:0, :2], x)", "needs at least one band"),
    ],
)
def test_errors(expression, message):
    with pytest.raises(gradc.Error, match=re.escape(message)):
        gradc.parse(f"input x: f32[2, 3]\ny = {expression}\noutput y")
