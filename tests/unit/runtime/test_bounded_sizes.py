"""Sizes that depend on data, on every route from a graph to its results."""

import jax
import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc import ops
from gradc.runtime.debugging import check_run

X = normal(5)
POSITIVE = "input x: f64[5]\ny = Gather(x, Where(x > 0)[:, 0]) * 2\noutput y"
# Nothing bounds the size, and `Max` makes the counts data rather than a shape.
REPEATED = """
input x: f64[5]
input counts: i32[2]
y = Sum(Square(Tile(x, [Max(counts, [0])])), [0])
output y
"""
FITS, TOO_MANY = np.array([1, 3], np.int32), np.array([4, 0], np.int32)
ATOMS = """
input x: f64[batch, 6]
input atoms: i32[2]
y = Mean(Square(Reshape(x, [-1, atoms[0], 3])), [1])
output y
"""


def test_an_output_is_trimmed_and_its_cotangent_has_the_true_size():
    module = gradc.parse(POSITIVE)
    assert str(module.outputs["y"]).endswith("<=5]")
    backward = gradc.compile(gradc.vjp(module, "x"))
    for x in (X, -np.abs(X)):
        dy = np.arange(1.0, 1 + np.sum(x > 0))
        y, dx = backward(x, dy)
        assert_close(y, 2 * x[x > 0])
        assert_close(np.asarray(dx)[x > 0], 2 * dy)
    with pytest.raises(gradc.Error, match=r"'cotangent_y' must be f64\[0\], but .* f64\[2\]"):
        backward(-np.abs(X), np.ones(2))


def test_exported_code_returns_an_output_padded_with_its_size():
    lowered = gradc.lower(gradc.parse(POSITIVE))
    assert lowered.legalized.output_names == ("y", "size_y")
    with jax.enable_x64(True):
        y, size = lowered.as_exported().call(X)
    assert size == np.sum(X > 0)
    assert_close(y, np.pad(2 * X[X > 0], (0, 5 - int(size))))


def test_a_size_without_a_bound_names_the_flag():
    with pytest.raises(gradc.Error, match=r"Tile: this size .* has no bound; .*--max-size N"):
        gradc.parse(REPEATED)
    through_floats = POSITIVE.replace("* 2", "\ny = Range(0.0, Cast(Size(y), DstT=f32), 1.0)")
    with pytest.raises(gradc.Error, match=r"Range: this size .* has no bound; .*--max-size N"):
        gradc.parse(through_floats)
    assert run(gradc.parse(through_floats, max_size=5), X)[0].size == (X > 0).sum()
    with pytest.raises(gradc.Error, match="max_size is a whole number from 1 up, not 0"):
        gradc.parse(REPEATED, max_size=0)


@pytest.mark.parametrize(
    ("count", "bound"),
    [
        ("Minimum(n, 7)", 7),
        ("2 * ClipByValue(n, 0, 3) + 1", 7),
        ("n % 4", 3),
        ("Sum(Cast(x > 0, DstT=i32), [0])", 5),
        ("ArgMax(x, 0, output_type=i32)", 4),
        ("Minimum(n, 2147483647)", None),
        ("FloorDiv(Size(Where(x > 0)), 2)", 2),
    ],
)
def test_a_bound_is_inferred(count, bound):
    text = f"input x: f64[5]\ninput n: i32[]\ny = Range(0, {count}, 1)\noutput y"
    padded = gradc.lower(gradc.parse(text, max_size=99)).legalized
    assert padded.outputs["y"].shape == (bound or 99,)


def test_exceeding_a_bound_is_never_silent():
    module = gradc.grad(gradc.parse(REPEATED, max_size=3), "x")
    compiled, exported = gradc.compile(module), gradc.lower(module)
    assert_close(compiled(X, FITS)[1], 6 * X)
    with pytest.raises(gradc.Error, match=r"4:\d+: error: this size exceeds its bound of 3"):
        compiled(X, TOO_MANY)
    with pytest.raises(gradc.Error, match="this size is negative"):
        compiled(X, -FITS)
    assert exported.legalized.output_names == ("y", "grad_x", "in_bounds")
    flags = [run(exported.legalized, X, counts)[-1] for counts in (FITS, TOO_MANY)]
    assert flags == [True, False]


@pytest.mark.slow
def test_as_jax_gives_nan_past_a_bound():
    function = gradc.as_jax(gradc.parse(REPEATED, max_size=3))
    with jax.enable_x64(True):
        both = jax.vmap(jax.value_and_grad(lambda x, counts: function(x, counts)[0]), (None, 0))
        y, dx = both(X, np.stack([FITS, TOO_MANY]))
    assert_close(dx[0], 6 * X)
    assert np.isnan(y[1]) and np.isnan(dx[1]).all()


def test_a_tape_trims_and_raises():
    with gradc.GradientTape() as tape:
        x = tape.watch(X)
        (y,) = gradc.parse(POSITIVE)(x)
        with pytest.raises(gradc.Error, match="exceeds its bound of 3"):
            gradc.parse(REPEATED, max_size=3)(x, TOO_MANY)
    assert_close(y, 2 * X[X > 0])
    assert_close(tape.gradient(y, x), 2.0 * (X > 0))


@pytest.mark.parametrize("accumulate", [1, 2])
def test_a_step_past_a_bound_leaves_its_state_as_it_was(accumulate):
    module = gradc.parse(REPEATED, max_size=3)
    step = gradc.train_step(module, "x", optimizer="adam", accumulate=accumulate)
    assert gradc.lower(step).legalized.output_names[-2:] == ("y", "in_bounds")
    state = [step.initial.get(name, X) for name in step.donated]
    compiled = gradc.compile(step)
    batch = TOO_MANY if accumulate == 1 else np.stack([TOO_MANY, FITS])
    *kept, loss = compiled(*state, 0.1, batch)
    assert np.isnan(loss)
    for new, old in zip(kept, state, strict=True):
        assert_close(new, old)
    assert_close(compiled(*state, 0.1, np.full_like(batch, 2))[0], X - 0.1 * np.sign(X), 1e-6)


def test_a_call_specializes_on_an_input_that_shapes_are_computed_from():
    module, x = gradc.grad(gradc.parse(ATOMS), "x"), normal(2, 6)
    compiled = gradc.compile(module)
    for atoms in (2, 4):
        y, dx = compiled(x, [atoms, 9])
        assert_close(y, np.mean(x.reshape(-1, atoms, 3) ** 2, 1))
        assert_close(dx, 2 * x / atoms)
    with pytest.raises(gradc.Error, match="must have the size"):
        compiled(x, [3, 9])
    with pytest.raises(gradc.Error, match=r"value of 'atoms'.* --value atoms=LITERAL"):
        gradc.lower(module)


def test_a_fixed_value_makes_the_module_static():
    module = gradc.parse(ATOMS, {"x": "f64[2,6]"}, values={"atoms": [4, 9]})
    assert repr(module) == "<gradc.Module (x: f64[2,6]) -> (y: f64[1,3])>"
    with pytest.raises(gradc.Error, match=r"value of 'atoms': it is i32\[2\], not i32\[\]"):
        gradc.parse(ATOMS, values={"atoms": 4})


@pytest.mark.slow
def test_a_named_size_can_be_a_bound():
    module = gradc.parse(POSITIVE.replace("[5]", "[batch]"))
    compiled = gradc.compile(module)
    for x in (X, X[:3]):
        assert_close(compiled(x)[0], 2 * x[x > 0])
    assert str(gradc.lower(module).legalized.outputs["y"]) == "f64[batch]"


def test_sizes_that_must_be_equal_are_compared_at_run_time():
    def kept(x, mask):
        return ops.Gather(x, ops.Where(mask)[:, 0])

    alike = gradc.trace(lambda x: kept(x, x > 0) * kept(-x, x > 0), X)
    assert "in_bounds" not in gradc.lower(alike).legalized.output_names
    compiled = gradc.compile(gradc.trace(lambda x: kept(x, x > 0) * kept(x, x < 0), X))
    assert_close(compiled(np.array([1.0, 0, -2, -3, 4]))[0], [-2.0, -12])
    with pytest.raises(gradc.Error, match="must have the size"):
        compiled(np.array([1.0, 0, -2, -3, -4]))


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("MatMul(a[None], b[:, None])", [[-14]]),
        ("BatchMatMulV2(a[None, None], b[None, :, None])", [[[-14]]]),
        ("DynamicStitch([Cast(-b, DstT=i32) - 2, [2]], [a, x[1:2]])", [1, 4, 0]),
    ],
)
def test_sizes_are_compared_whichever_axes_they_are_on(use, expected):
    kept = "a = Gather(x, Where(x > 0)[:, 0])\nb = Gather(x, Where(x < 0)[:, 0])"
    compiled = gradc.compile(gradc.parse(f"input x: f64[5]\n{kept}\ny = {use}\noutput y"))
    assert_close(compiled(np.array([1.0, 0, -2, -3, 4]))[0], np.array(expected, float))
    with pytest.raises(gradc.Error, match="must have the size"):
        compiled(np.array([1.0, 0, -2, -3, -4]))


def test_each_call_of_a_module_has_sizes_of_its_own():
    positive = gradc.parse(POSITIVE)
    twice = gradc.trace(lambda x: ops.ConcatV2([*positive(x), *positive(-x)], 0), X)
    assert_close(run(twice, X)[0], 2 * np.concatenate([X[X > 0], -X[X < 0]]))


def test_an_element_that_is_not_there_is_an_error():
    module = gradc.parse(POSITIVE.replace("* 2", "[-1]"))
    assert run(module, X)[0] == X[X > 0][-1]
    with pytest.raises(gradc.Error, match="too short"):
        run(module, -np.abs(X))
    with pytest.raises(gradc.Error, match="no element to choose"):
        run("input x: f64[5]\ny = ArgMax(Gather(x, Where(x > 0)[:, 0]), 0)\noutput y", -np.abs(X))


def test_the_mean_of_no_integers_is_0():
    program = "input x: i32[3]\ny = Mean(Gather(x, Where(x > 0)[:, 0]), [0])\noutput y"
    compiled = gradc.compile(gradc.parse(program))
    assert [compiled(x)[0] for x in ([3, -9, 6], [0, 0, -1])] == [4, 0]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("MatrixInverse(Diag(v))", "MatrixInverse.* needs to know the size n.*run-time data"),
        (
            "MaxPoolGrad(v[None, :, None, None], v[None, :, None, None], v[None, :, None, None], "
            'ksize=[1, 2, 1, 1], strides=[1, 1, 1, 1], padding="SAME")',
            "MaxPoolGrad cannot work along an axis whose size depends on data",
        ),
        ("FFT(Cast(v, DstT=c128))", "FFT needs to know the size n.*depends on run-time data"),
        (
            "grad(Cast(FakeQuantWithMinMaxVars(Cast(v, DstT=f32), low, 1.0), DstT=f64), x)",
            "the gradient of FakeQuantWithMinMaxVars cannot be masked",
        ),
    ],
)
def test_what_cannot_be_masked_is_refused_by_name(use, message):
    text = (
        f"input x: f64[5]\ninput low: f32[]\nv = Gather(x, Where(x > 0)[:, 0])\ny = {use}\noutput y"
    )
    with pytest.raises(gradc.Error, match=message):
        gradc.lower(gradc.parse(text))


@pytest.mark.slow
def test_jacobians_and_vmap():
    _, jacobian = run(gradc.jacobian(gradc.parse(POSITIVE), "x"), X)
    assert_close(jacobian, 2 * np.eye(5)[X > 0])
    mapped = gradc.compile(gradc.vmap(gradc.parse(REPEATED, max_size=3), "counts", 2))
    assert_close(mapped(X, np.stack([FITS, FITS // 2]))[0], np.array([3, 1]) * np.sum(X**2))
    with pytest.raises(gradc.Error, match="exceeds its bound"):
        mapped(X, np.stack([FITS, TOO_MANY]))
    with pytest.raises(gradc.Error, match="size differs from row to row"):
        gradc.lower(gradc.vmap(gradc.parse(POSITIVE), "x", 2))


@pytest.mark.slow
def test_a_fixed_point_of_bounded_size():
    def roots(x):
        kept = ops.Gather(x, ops.Where(x > 0)[:, 0])
        return ops.fixed_point(lambda y: (y + kept / y) / 2, ops.OnesLike(kept))

    y, dx = run(gradc.grad(gradc.trace(roots, X), "x"), X)
    assert_close(y, np.sqrt(X[X > 0]), 1e-6)
    assert_close(dx, (X > 0) * 0.5 / np.sqrt(np.abs(X)), 1e-5)


@pytest.mark.slow
def test_remat_and_the_checker():
    module = gradc.parse(
        POSITIVE.replace("Gather(x,", "Sin(Gather(Exp(x),").replace("* 2", ") * 2")
    )
    expected = (X > 0) * 2 * np.cos(np.exp(X)) * np.exp(X)
    assert_close(run(gradc.grad(module, "x", remat=True), X)[1], expected)
    assert gradc.check_gradients(module, [X], order=2).findings == ()


def test_a_masked_loss_neither_gathers_its_logits_nor_reads_the_other_rows():
    def loss(logits, labels, kept):
        rows = ops.Gather(logits, kept)
        losses, _ = ops.SparseSoftmaxCrossEntropyWithLogits(rows * 2, ops.Gather(labels, kept))
        dx = ops.grad(ops.Mean(losses, [0]), logits)
        return dx, ops.grad(ops.Sum(dx * dx, [0, 1]), logits), ops.jvp(dx, logits)

    logits, labels = normal(4, 3), np.array([2, -1, 0, -1])
    logits[1] = np.nan
    masked = gradc.trace(lambda x, y: loss(x, y, ops.Where(y >= 0)[:, 0]), logits, labels)
    fixed = gradc.trace(lambda x, y: loss(x, y, [0, 2]), logits, labels)
    for found, wanted in zip(run(masked, logits, labels), run(fixed, logits, labels), strict=True):
        assert np.isfinite(found).all()
        assert_close(found, wanted)
    lines = gradc.lower(masked).as_text().splitlines()
    assert not [line for line in lines if "gather" in line and line.endswith("4x3xf64>")]


def test_branches_may_give_different_shapes():
    program = """
    input x: f64[5]
    def positive() { return Gather(x, Where(x > 0)[:, 0]) }
    def pair() { return x[:2] }
    y = If(x[0] > 0, [], then_branch=positive, else_branch=pair)
    output y
    """
    for x in (X * np.sign(X[0]), -X * np.sign(X[0])):
        assert_close(run(program, x)[0], x[x > 0] if x[0] > 0 else x[:2])


def test_a_loop_may_shrink_a_tensor_until_it_is_short():
    module = gradc.parse("""
        input x: f64[5]
        def is_long(v) { return Shape(v)[0] > 2 }
        def shorter(v) { return v[:-1] * 2 }
        rest = While([Gather(x, Where(x > 0)[:, 0])], cond=is_long, body=shorter)
        y = Sum(rest)
        dx = grad(y, x)
        output y, dx
    """)
    y, dx = run(module, np.array([1.0, -1, 2, 3, 4]))
    assert y == 12
    assert_close(dx, [4.0, 0, 4, 0, 0])


def test_a_list_that_outgrows_its_bound_is_an_error_where_it_is_read():
    program = """
    input x: f64[]
    input n: i32[]
    def more(i, powers) { return i < n }
    def step(i, powers) { return i + 1, TensorListPushBack(powers, Pow(x, Cast(i, DstT=f64))) }
    empty = EmptyTensorList([], -1, element_dtype=f64)
    count, powers = While([0, empty], cond=more, body=step)
    y = TensorListStack(powers, [], element_dtype=f64)
    output y, count
    """
    with pytest.raises(gradc.UnsupportedError, match="--max-size N"):
        gradc.parse(program)
    compiled = gradc.compile(gradc.parse(program, max_size=3))
    assert_close(compiled(2.0, 3)[0], [1.0, 2, 4])
    with pytest.raises(gradc.Error, match="exceeds its bound of 3"):
        compiled(2.0, 4)


def test_an_operand_that_must_be_constant_names_the_flag_that_fixes_it():
    with pytest.raises(gradc.Error, match="'axis' is an input, which --value axis=LITERAL fixes"):
        gradc.parse("input x: f64[2, 3]\ninput axis: i32[]\ny = Sum(x, axis + 1)\noutput y")


@pytest.mark.slow
def test_the_search_for_a_nan_ignores_the_padding():
    module = gradc.parse("input x: f64[3]\ny = Log(Gather(x, Where(x > -2)[:, 0]))\noutput y")
    check_run(module, {"x": np.array([1.0, -3, 2])})
    with pytest.raises(gradc.Error, match="Log"):
        check_run(module, {"x": np.array([1.0, -3, -1])})
