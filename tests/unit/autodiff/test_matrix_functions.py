"""Functions of a matrix have their true derivatives at equal and nearly equal values."""

import numpy as np
import pytest
from differences import Differences
from harness import assert_close, normal, run

import gradc
from gradc import ops
from gradc.frontends.text.printer import print_module
from gradc.passes.pipeline import Stage, run_pipeline

SVD, EIG = "s, u, v = Svd(x)\n", "e, v = SelfAdjointEigV2(x)\n"
SPECTRA = [[1], [1, 1, 2], [1, 1 + 1e-13, 1 + 1e-9, 2], [1, 1 + 1e-7, 1 + 1e-4], [1, 1.003, 1.1]]
TOLERANCES = {2: (1e-2, 3e-2), 4: (5e-5, 1e-3), 8: (1e-10, 1e-7)}  # By the size of a real number.
POLAR = "input x: f64[3,3]\n" + SVD + "y = MatMul(u, v, transpose_b=true)\n"
SEED = normal(3, 3, seed=2)


def times_adjoint(left, right):
    return f"BatchMatMulV2({left}, {right}, adj_y=true)"


def matrix(shape, values, dtype=np.float64, hermitian=False, seed=0):
    """Has these singular values, repeated as need be. Each of a batch has its own vectors."""
    if len(shape) > 2:
        members = [matrix(shape[1:], values, dtype, hermitian, seed + i) for i in range(shape[0])]
        return np.stack(members)
    wide = np.result_type(dtype, np.float64)
    u, v = (
        np.linalg.qr(normal(size, min(shape), seed=key, dtype=wide))[0]
        for size, key in zip(shape, (seed, seed if hermitian else -1 - seed), strict=True)
    )
    return ((u * np.resize(values, min(shape))) @ v.conj().T).astype(dtype)


def case(name, body, shape, dtype=np.float64, slow=True):
    return pytest.param(body, shape, dtype, id=name, marks=[pytest.mark.slow] if slow else [])


KABSCH = f"""{SVD}
    d = MatrixDeterminant({times_adjoint("u", "v")})
    y = {times_adjoint("u @ MatrixDiag(Pack([1.0, 1.0, d * d]))", "v")}
"""
PRIMITIVES = f"""{EIG}
    scale = stablehlo.broadcast_in_dim(stablehlo.sqrt(e), shape=[3, 3], broadcast_dimensions=[1])
    scaled = stablehlo.divide(v, scale)
    y = stablehlo.dot_general(scaled, v, lhs_contracting=[1], rhs_contracting=[1])
"""
CASES = [
    case("polar", SVD + "y = " + times_adjoint("u", "v"), (2, 3, 4)),
    case("complex polar", SVD + "y = " + times_adjoint("u", "v"), (4, 2), np.complex64),
    case("half polar", SVD + "y = " + times_adjoint("u", "v"), (3, 3), np.float16),
    case(
        "full",
        "s, u, v = Svd(x, full_matrices=true)\ny = " + times_adjoint("u[:, :3]", "v"),
        (5, 3),
    ),
    case("pseudo-inverse", SVD + "y = " + times_adjoint("v / ExpandDims(s, -2)", "u"), (4, 3)),
    case("whitening", SVD + "y = " + times_adjoint("u * Rsqrt(s + 0.1)", "u"), (4, 3)),
    case("kabsch", KABSCH, (3, 3)),
    case("nuclear norm", "s, _, _ = Svd(x, compute_uv=false)\ny = Sum(s, [-1])", (2, 4, 3)),
    case("root", EIG + "y = " + times_adjoint("v @ MatrixDiag(Sqrt(e))", "v"), (3, 3), slow=False),
    case(
        "inverse",
        EIG + 'y = Einsum([v / e[..., None, :], v], equation="bij,bkj->bik")',
        (2, 4, 4),
        np.float32,
    ),
    case("softmax", EIG + "y = " + times_adjoint("v * (Exp(e) / Sum(Exp(e), [0]))", "v"), (4, 4)),
    case("gram", EIG + "p = v * e ** 0.25\ny = " + times_adjoint("p", "p"), (3, 3), np.complex128),
    case(
        "unitary",
        EIG
        + "c = Cast(v, DstT=c128)\ny = "
        + times_adjoint("c * Exp(Complex(0, e, Tout=c128))", "c"),
        (3, 3),
    ),
    case("mahalanobis", EIG + "y = Sum(Square(x[0] @ v) / e, [0])", (4, 4)),
    case("applied", EIG + "y = v @ (Log(e) * (Transpose(v, [1, 0]) @ x[1]))", (4, 4)),
    case(
        "two sums", EIG + "t = Transpose(v, [1, 0])\ny = v * e @ (t @ Sin(x) @ v) / e @ t", (3, 3)
    ),
    case("entropy", EIG + "y = Mean(e * Log(e), [0, 1])", (2, 3, 3)),
    case("determinant", EIG + "y = Prod(e, [0])", (3, 3)),
    case("primitives", PRIMITIVES, (3, 3)),
]


@pytest.mark.parametrize(("body", "shape", "dtype"), CASES)
def test_at_equal_and_nearly_equal_values(body, shape, dtype):
    identity = np.broadcast_to(np.eye(*shape[-2:], dtype=dtype), shape)
    differences = Differences(body, identity)
    for x in [identity, *(matrix(shape, values, dtype, EIG in body) for values in SPECTRA)]:
        differences.check(x, TOLERANCES[x.real.itemsize])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scale", "values"),
    [
        ("Relu(e - 1)", [0.5, 0.5, 2, 2]),
        ("Sign(e)", [-1, -1, 1, 1]),
        ("Cast(e > 1, DstT=f64)", [0.5, 0.5, 2, 2]),
        ("ClipByValue(e, 0, 1)", [-1, 2, 2, 50]),
        ("Sqrt(Maximum(e, 0))", [-1, -1, 1, 1]),
        ("Log(1 + e)", [0, 0, 0, 1]),
        ("Cos(e)", [-1, 1, 1, 0]),
        ("e * [0.0, 0.0, 1.0, 1.0]", [1, 1, 2, 2]),
        ("e * (1 + x[0] - x[1, 1])", [1, 2, 3, 4]),
    ],
)
def test_functions_with_kinks_jumps_and_cancellation(scale, values):
    x = matrix((4, 4), values, hermitian=True)
    Differences(f"{EIG}y = {times_adjoint(f'v * ({scale})', 'v')}", x).check(x)


@pytest.mark.slow
def test_singular_matrices():
    planar = matrix((3, 3), [1, 1, 0])
    Differences(KABSCH.replace("d * d", "d"), planar).check(planar)
    low_rank = matrix((6, 4), [2, 2, 0, 0])
    shrunk = f"{SVD}y = {times_adjoint('u * Relu(s - 1)', 'v')}"
    Differences(shrunk, low_rank, order=1).check(low_rank)
    square = matrix((4, 4), [2, 2, 0, 0])
    Differences(shrunk, square).check(square)
    zeros = np.zeros((3, 3))
    Differences(f"{SVD}y = {times_adjoint('u * s', 'v')}", zeros).check(zeros)


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["Softmax(e)", "LogSoftmax(-e)", "e / EuclideanNorm(e, [0])"])
def test_first_derivatives_through_a_reduction_of_the_values(scale):
    x = matrix((4, 4), [1, 1, 3, 3], hermitian=True)
    Differences(f"{EIG}y = {times_adjoint(f'v * ({scale})', 'v')}", x, order=1).check(x)


@pytest.mark.slow
def test_a_projector_whose_values_differ_by_rounding():
    x = matrix((4, 4), [1, 1, 3, 3], hermitian=True)
    Differences(f"{EIG}y = {times_adjoint('v[:, 2:]', 'v[:, 2:]')}", x, order=1).check(x)


@pytest.mark.slow
@pytest.mark.parametrize("start", [SVD + "e = s\n", EIG + "u = v\n"])
def test_third_derivatives_at_distinct_values(start):
    body = f"{start}y = grad(Sin({times_adjoint('u * Sqrt(e)', 'v')}), x)"
    x = matrix((3, 3) if EIG in start else (4, 3), [1, 2, 3], hermitian=EIG in start)
    Differences(body, x).check(x, (1e-9, 1e-6))


def polar_gradient(program, **options):
    """Returns the gradient at the identity, where the true one is the seed's skew part."""
    module = gradc.parse(f"{program}loss = Sum(y * {SEED.tolist()}, [0, 1])\noutput loss")
    return run(gradc.grad(module, "x", **options), np.eye(3))[1]


def test_remat_hides_no_part_of_the_function():
    assert_close(polar_gradient(POLAR, remat=True), (SEED - SEED.T) / 2)


@pytest.mark.slow
@pytest.mark.parametrize("condition", ["i < 2", "i < 2 + Cast(a[0, 1], DstT=i32)"])
def test_in_a_loop(condition):
    program = f"""
        input x: f64[3,3]
        def more(i, a) {{ return {condition} }}
        def step(i, a) {{
            s, u, v = Svd(a)
            return i + 1, MatMul(u, v, transpose_b=true)
        }}
        _, y = While([0, x], cond=more, body=step)
    """
    assert_close(polar_gradient(program), (SEED - SEED.T) / 2)


@pytest.mark.slow
def test_on_a_tape():
    with gradc.GradientTape() as tape:
        x = tape.watch(np.eye(3))
        _, u, v = ops.Svd(x)
        y = ops.MatMul(u, v, transpose_b=True)
    assert_close(tape.gradient(y, x, SEED), (SEED - SEED.T) / 2)


@pytest.mark.slow
def test_a_named_batch_and_a_printed_gradient():
    program = f"input x: f64[batch,3,3]\n{SVD}y = {times_adjoint('u', 'v')}\noutput y"
    module = run_pipeline(gradc.vjp(gradc.parse(program), "x"), until=Stage.GRAD)
    for version in (module, gradc.parse(print_module(module))):
        _, gradient = gradc.compile(version)(np.stack([np.eye(3)] * 2), np.stack([SEED, SEED.T]))
        assert_close(gradient, np.stack([SEED - SEED.T, SEED.T - SEED]) / 2)


def test_vectors_that_a_derivative_is_taken_for_get_theirs():
    program = POLAR + "du, _ = grad(y, [u, x])\noutput v, du"
    v, du = run(program, matrix((3, 3), [1, 2, 3]))
    assert_close(du, np.ones((3, 3)) @ v)


def test_stopped_vectors_stay_stopped():
    program = f"""
        input x: f64[2,2]
        {EIG}y = {times_adjoint("StopGradient(v) * e", "StopGradient(v)")}
        slope = grad(y, x)
        output slope
    """
    assert_close(run(program, np.diag([1.0, 2]))[0], np.eye(2))


@pytest.mark.parametrize(
    ("size", "rank", "dtype"),
    [
        (4, 2, np.float64),
        *(
            pytest.param(*row, marks=pytest.mark.slow)
            for row in [(5, 4, np.complex128), (6, 5, np.float32), (4, 0, np.float64)]
        ),
    ],
)
def test_hessian_of_a_singular_determinant(size, rank, dtype):
    singular = matrix((size, size), [*range(1, rank + 1), *[0] * (size - rank)], dtype)
    x = np.stack([singular, matrix((size, size), [1, 0.5], dtype)])
    differences = Differences("y = MatrixDeterminant(x)", x)
    differences.check(x, (1e-3, 1e-3) if dtype is np.float32 else (1e-9, 1e-7))
