"""`ops.fixed_point` against closed forms."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc import ops
from gradc.frontends.text.printer import print_module
from gradc.runtime.executable import Executable


def root(a, **options):
    """The square root, by an iteration that converges only linearly."""
    return ops.fixed_point(lambda x: x + (a - x * x) / 8, ops.OnesLike(a), **options)


def test_every_order_in_both_modes():
    def derivatives(a):
        y = root(a)
        first = ops.grad(y, a)
        second = ops.jvp(first, a)
        return y, first, second, ops.grad(second, a)

    found = run(print_module(gradc.trace(derivatives, "f64[]")), 4.0)
    assert_close(found, [2, 1 / 4, -1 / 32, 3 / 256])


def test_the_derivative_is_the_solutions_even_from_a_warm_start_and_for_a_tiny_cotangent():
    def solve(start, a):
        return ops.fixed_point(lambda x: x + (a - x * x) / 8, start)

    module = gradc.vjp(gradc.trace(solve, "f64[]", "f64[]"), ["start", "a"])
    y, by_start, by_a = run(module, 2.0, 4.0, 1e-30)
    assert_close([y, by_start, by_a * 1e30], [2, 0, 1 / 4])


def test_a_state_of_several_complex_tensors():
    def solve(a, b):
        return ops.fixed_point(lambda x, y: (a @ y + b, x * 0.5), (b, b))[1]

    def directly(a, b):
        return ops.MatrixSolve(2 * ops.constant(np.eye(2), "c128") - a, b)

    a, b = normal(2, 2, dtype=complex) / 4, normal(2, 1, dtype=complex)
    found, expected = (
        run(gradc.grad(gradc.trace(f, a, b), ["a", "b"]), a, b) for f in (solve, directly)
    )
    for mine, wanted in zip(found, expected, strict=True):
        assert_close(mine, wanted)


def test_each_row_stops_by_itself_and_one_that_does_not_settle_is_nan():
    module = gradc.trace(lambda a: root(a, max_iterations=200), "f32[]")
    y, slope = run(gradc.vmap(gradc.grad(module, "a"), "a", 4), [1.0, 9.0, 80.0, -1.0])
    assert_close(y, [1, 3, np.nan, np.nan], 1e-4)
    assert_close(slope, [1 / 2, 1 / 6, np.nan, np.nan], 1e-4)


def test_the_gradient_keeps_no_iterate():
    module = gradc.grad(gradc.trace(root, "f32[10000]"), "a")
    assert Executable(module, 1, quick=True).memory().temporaries < 8 * 40_000


@pytest.mark.slow
def test_the_function_may_hold_a_derivative_and_a_loop():
    def minimizer(a):
        def descend(x):
            _, cube = ops.while_loop(
                lambda i, _: i < a * 0 + 2, lambda i, y: (i + 1, y * x), (a * 0, x)
            )
            return x - ops.grad(cube / 3 - a * x, x) / 8

        return ops.fixed_point(descend, ops.OnesLike(a))

    assert_close(run(gradc.hessian(gradc.trace(minimizer, "f64[]"), "a"), 4.0), [2, -1 / 32])


def test_every_iteration_makes_the_same_draw():
    def noise():
        return ops.RandomUniform([], dtype="f32")

    def draws(start):
        return ops.fixed_point(lambda x: x / 2 + noise(), start) / 2, noise()

    inside, after = run(gradc.trace(draws, "f32[]"), 0.0)
    assert_close(inside, run(gradc.trace(noise))[0], 1e-4)
    assert abs(inside - after) > 1e-3


def test_on_a_tape():
    with gradc.GradientTape() as tape:
        a = tape.watch(np.float64(4))
        y = root(a)
    assert_close([y, tape.gradient(y, a)], [2, 1 / 4])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda a: root(a, tolerance=-1), "a tolerance that is finite and not negative"),
        (lambda a: root(a, tolerance=a), "a number for tolerance"),
        (lambda a: root(a, max_iterations=0), "max_iterations from 1"),
        (
            lambda a: ops.fixed_point(lambda i: i, 0),
            r"floating-point or complex tensors, not \(i32",
        ),
        (lambda a: ops.fixed_point(lambda x: ops.Pack([x]), a), "must keep its types"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.trace(build, "f32[]")


def test_the_default_tolerance_follows_the_dtype():
    assert_close(
        run(gradc.trace(lambda x: ops.fixed_point(ops.Cos, x), "bf16[]"), 1.0)[0], 0.739, 0.02
    )
