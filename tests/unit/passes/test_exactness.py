"""Quotients that decide a jump, gradients at a NaN, and kinks that cancel."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import assert_close, run
from scipy.special import expit

import gradc

DIVISORS = np.arange(1, 200)
JUMPS = {
    "FloorDiv(x, c)": lambda n: n,
    "TruncateDiv(-x, c)": lambda n: -n,
    "Ceil(x / c)": lambda n: n,
    "Floor(x / c / 3)": lambda n: n // 3,
    "Cast(x / c + 1, DstT=i32)": lambda n: n + 1,
    "Equal(Reshape(x / c, [-1]), 3)": lambda n: n == 3,
    "x / c >= 3": lambda n: n >= 3,
}


def exported(module):
    return gradc.lower(module).as_exported().call


@pytest.mark.parametrize("prepare", [gradc.compile, gradc.as_jax, exported])
def test_a_quotient_by_a_fed_scalar_is_rounded_once(prepare):
    lines = "".join(f"y{i} = {call}\n" for i, call in enumerate(JUMPS))
    outputs = ", ".join(f"y{i}" for i in range(len(JUMPS)))
    function = prepare(gradc.parse(f"input x: f32[9]\ninput c: f32[]\n{lines}output {outputs}"))
    multiples = np.arange(9)
    for divisor in np.float32(DIVISORS):
        results = function(np.float32(multiples) * divisor, divisor)
        for result, expected in zip(results, JUMPS.values(), strict=True):
            np.testing.assert_array_equal(result, expected(multiples))


@pytest.mark.parametrize("prepare", [gradc.compile, exported])
def test_a_quotient_by_a_constant_is_rounded_once(prepare):
    program = """
        input x: f32[2]
        def more(i, y) { return i < 1 }
        def step(i, y) { return i + 1, y / 41 }
        _, looped = While([0, x], cond=more, body=step)
        y = FloorDiv(x, 41)
        z = Floor(looped)
        counts = HistogramFixedWidth(x * 0 + [49, 98], [0., 147], 3)
        output y, z, counts
    """
    results = prepare(gradc.parse(program))(np.float32([41, 82]))
    assert [result.tolist() for result in results] == [[1, 2], [1, 2], [0, 1, 1]]


def test_standard_output_has_no_barrier_where_nothing_jumps():
    module = gradc.parse("input x: f32[2]\ny = Relu(x / 3)\ndx = grad(y, x)\noutput dx")
    assert "barrier" not in gradc.lower(module).as_text()


POOL = 'ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID"'


@pytest.mark.parametrize("opt_level", [0, 1])
@pytest.mark.parametrize(
    "statement",
    [
        "y = Max(x, [1, 2])",
        "y = Min(x, [1, 2])",
        f"y = MaxPool(x, {POOL})",
        f"y, _ = MaxPoolWithArgmax(x, {POOL})",
        "y = UnsortedSegmentMax(Reshape(x, [4]), [0, 0, 0, 0], 1)",
    ],
)
def test_the_gradient_of_an_extreme_goes_to_a_nan(statement, opt_level):
    program = (
        f"input x: f32[1, 2, 2, 1]\n{statement}\ndx = grad(y, x)\ndy = jvp(y, x)\noutput dx, dy"
    )
    function = gradc.compile(gradc.parse(program), opt_level=opt_level)
    for index in range(4):
        x = np.float32([1, np.inf, -np.inf, 2])
        x[index] = np.nan
        dx, dy = function(x.reshape(1, 2, 2, 1))
        assert (dx.ravel().tolist(), dy.item()) == (np.eye(4)[index].tolist(), 1)


X = np.float32([-2, 0, 3])
SMOOTH = {  # Each with its slope. Their curvature is that of softplus, up to its sign.
    "softplus": (jax.nn.softplus, expit(X)),
    "log_sigmoid": (lambda x: -jax.nn.log_sigmoid(x), expit(X) - 1),
    "logaddexp": (lambda x: jnp.logaddexp(x + 1, jnp.ones(())), expit(X)),
    "swapped": (lambda x: jnp.logaddexp(jnp.ones(3), x + 1), expit(X)),
    "logaddexp2": (lambda x: jnp.logaddexp2(x / np.log(2), 0) * np.log(2), expit(X)),
    "by hand": (lambda x: jnp.log1p(jnp.exp(-jnp.abs(x))) - jnp.minimum(0, x), expit(X) - 1),
    "negated": (lambda x: jnp.maximum(-x, 0) + jnp.log(1 + jnp.exp(-jnp.abs(x))), expit(X) - 1),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_function_of_kinks_has_its_derivatives_at_the_tie(name):
    function, slope = SMOOTH[name]
    module = gradc.parse(jax.export.export(jax.jit(function))(X).mlir_module())
    twice = gradc.grad(gradc.grad(module, "arg0"), "arg0", of="grad_arg0")
    _, first, second = run(twice, X)
    assert_close(first, slope)
    assert_close(second, expit(X) * expit(-X))


def test_the_same_holds_for_tensorflow_s_ops_and_a_lone_relu_keeps_its_slope():
    program = "input x: f32[3]\ny = Relu(x) + Log1p(Exp(-Abs(x)))\nd = grad(y, x)\noutput d"
    assert_close(run(program, X)[0], expit(X))
    assert run(program.replace("Abs(x)", "Abs(x * 0)"), X)[0].tolist() == [0, 0, 1]


def test_the_checker_fails_a_wrong_slope_where_kinks_cancel():
    module = gradc.parse("input x: f64[]\ny = Relu(x) - Relu(-x)\noutput y")
    with pytest.raises(gradc.Error, match="it is smooth here, since kinks cancel"):
        gradc.check_gradients(module, [0.0])


def test_the_slices_of_a_wide_concatenation_share_a_kernel():
    names = [f"x{index}" for index in range(100)]
    program = "".join(f"input {name}: f32[2]\n" for name in names)
    program += f"y = Square(ConcatV2([{', '.join(names)}], 0))\noutput y"
    module = gradc.grad(gradc.parse(program), names)
    assert "stablehlo.slice" not in gradc.lower(module, target="cpu").as_text()
    xs = np.arange(200, dtype=np.float32).reshape(100, 2)
    assert_close(np.stack(gradc.compile(module)(*xs)[1:]), 2 * xs)
