"""Loops and branches: values, and derivatives in both modes, against closed forms."""

import numpy as np
import pytest
from harness import assert_close, normal, run, run_passes

import gradc
from gradc.compiler.ir import walk
from gradc.frontends.text.printer import print_module

POWER = """
input x: f64[]
input n: i32[]
def more(i, y) { return i < LIMIT }
def step(i, y) { return i + 1, y * x }
_, y = While([0, Const(1, dtype=f64)], cond=more, body=step)
d1 = grad(y, x)
d2 = jvp(d1, x)
d3 = grad(d2, x)
output y, d1, d2, d3
"""


def falling_powers(x, n):
    return [np.prod(np.arange(n, n - k, -1.0)) * x ** (n - k) for k in range(4)]


def op_names(module, *passes):
    return [op.name for op in walk(run_passes(module, passes).main)]


@pytest.mark.parametrize("megabytes", ["", pytest.param("0", marks=pytest.mark.slow), "0.0003"])
def test_a_count_that_depends_on_data_needs_no_bound(megabytes, monkeypatch):
    monkeypatch.setenv("GRADC_SNAPSHOT_MB", megabytes)
    power = gradc.compile(gradc.parse(POWER.replace("LIMIT", "n")))
    # Around the number of snapshots, and far beyond it.
    for iterations in (*range(30), 137, 1000, 4096, 4097):
        assert_close(power(1.001, iterations), falling_powers(1.001, iterations))


def slope_of_power(limit):
    return gradc.parse(POWER.replace("LIMIT", limit).replace("y, d1, d2, d3", "y, d1"))


def test_a_bounded_loop_is_stored_whole_and_runs_once_each_way():
    module = slope_of_power("Minimum(n, 20)")
    main = run_passes(module, ["differentiate", "checkpoint-loops"]).main
    forward, _ = [op for op in walk(main) if op.name == "stablehlo.while"]
    assert {result.shape for result in forward.results} == {(), (20,)}
    executable = gradc.compile(module)
    for n in (0, 19, 20, 21):
        assert_close(executable(1.5, n), falling_powers(1.5, min(n, 20))[:2])


def test_a_budget_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("GRADC_SNAPSHOT_MB", "-1")
    with pytest.raises(gradc.Error, match="GRADC_SNAPSHOT_MB is a number of megabytes, not '-1'"):
        gradc.lower(slope_of_power("n"))


def test_a_small_product_in_a_loop_keeps_its_axes():
    program = """
        input x: f64[2, 3, 4]
        input w: f64[5, 2, 3]
        input n: i32[]
        def more(i, y) { return i < n }
        def step(i, y) { return i + 1, Einsum([Sin(x + y[0, 0, 0]), w], equation="bij,kbi->bjk") }
        _, y = While([0, Fill([2, 4, 5], Const(0, dtype=f64))], cond=more, body=step)
        output y
    """
    x, w = normal(2, 3, 4), normal(5, 2, 3)
    assert_close(run(program, x, w, 1)[0], np.einsum("bij,kbi->bjk", np.sin(x), w))


def test_a_constant_count_becomes_a_scan():
    module = gradc.parse(POWER.replace("LIMIT", "5"))
    assert "stablehlo.while" not in op_names(module, "differentiate")
    assert_close(run(module, 1.5, 0), falling_powers(1.5, 5))


@pytest.mark.parametrize("limit", ["n", "5"])
def test_the_backprop_graph_of_a_loop_parses_back(limit):
    module = run_passes(gradc.parse(POWER.replace("LIMIT", limit)), ["differentiate"])
    assert_close(run(print_module(module), 1.5, 5), falling_powers(1.5, 5))


def test_newton_gives_the_square_root_and_two_derivatives():
    root = gradc.compile(
        gradc.parse("""
        def far(root: f64[], a: f64[]) { return Abs(root * root - a) > 1e-12 * a }
        def improve(root: f64[], a: f64[]) { return (root + a / root) / 2, a }
        input a: f64[]
        root, _ = While([a + 1, a], cond=far, body=improve)
        slope = grad(root, a)
        curvature = grad(slope, a)
        output root, slope, curvature
        """)
    )
    for a in (2.0, 1e30):
        np.testing.assert_allclose(root(a), [a**0.5, 0.5 * a**-0.5, -0.25 * a**-1.5], rtol=1e-8)


def test_an_inner_count_may_vary_and_a_branch_may_hold_a_loop():
    program = gradc.parse("""
    input x: f64[]
    input n: i32[]
    def inner_more(j, i, y) { return j < i }
    def inner_step(j, i, y) { return j + 1, i, y * x }
    def odd(i, y) {
        _, _, z = While([0, i, y], cond=inner_more, body=inner_step)
        return z
    }
    def even(i, y) { return y }
    def more(i, y) { return i < n }
    def step(i, y) { return i + 1, If(i % 2, [i, y], then_branch=odd, else_branch=even) }
    _, y = While([0, x], cond=more, body=step)
    d1 = grad(y, x)
    d2 = grad(d1, x)
    output y, d1, d2
    """)
    assert_close(run(program, 1.1, 6), falling_powers(1.1, 1 + 1 + 3 + 5)[:3])


def test_a_shape_may_grow_over_a_constant_count():
    program = """
    input x: f64[1]
    def more(i, rows) { return i < LIMIT }
    def step(i, rows) { return i + 1, ConcatV2([rows, rows[-1:] * x], 0) }
    input n: i32[]
    _, rows = While([0, x], cond=more, body=step)
    dx = grad(rows, x)
    output rows, dx
    """
    rows, dx = run(program.replace("LIMIT", "2"), [2.0], 0)
    assert_close(rows, [2.0, 4, 8])
    assert_close(dx, [1.0 + 4 + 12])
    by_data = program.replace("    input n: i32[]\n", "").replace("LIMIT", "n")
    with pytest.raises(gradc.Error, match=r"variable 1 changes from f64.*--max-size N"):
        gradc.parse("input n: i32[]" + by_data)
    bounded = gradc.parse("input n: i32[]" + by_data, max_size=4)
    for found, wanted in zip(run(bounded, x=[2.0], n=2), (rows, dx), strict=True):
        assert_close(found, wanted)
    with pytest.raises(gradc.Error, match="exceeds its bound of 4"):
        run(bounded, x=[2.0], n=4)


def test_a_loop_is_unrolled_if_an_op_needs_its_counter():
    program = """
    input x: f64[3]
    def more(i, total) { return i < 4 }
    def step(i, total: f64[]) { return i + 1, total + Sum(x[:i], [0]) }
    _, total = While([1, 0], cond=more, body=step)
    dx = grad(total, x)
    output dx
    """
    assert_close(run(program, np.ones(3))[0], [3.0, 2, 1])


@pytest.mark.parametrize(
    ("start", "test", "update", "iterations"),
    [
        (0, "i <= 6", "i + 3", 3),
        (7, "i > 0", "i - 2", 4),
        (0, "(5 > i + 1) & (i < 9)", "1 + i", 4),
        (1, "i < 100", "i * 3", 5),
        (0, "i != 6", "i + 2", 3),
    ],
)
def test_a_count_is_found_and_the_last_counter_is_a_constant(start, test, update, iterations):
    module = gradc.parse(f"""
    input x: f32[]
    def more(i, made, y) {{ return {test} }}
    def step(i, made, y) {{ return {update}, made + 1, y + 1 }}
    _, made, y = While([{start}, 0, x], cond=more, body=step)
    z = Fill([made], y)
    output z
    """)
    (scan,) = (op for op in module.main.ops if op.name == "gradc.scan")
    assert scan.attrs["length"] == iterations
    assert module.outputs["z"].shape == (iterations,)


def test_a_value_that_no_output_needs_puts_no_nan_in_the_gradient():
    program = """
    input x: f64[]
    input n: i32[]
    def more(i, y, unused) { return i < LIMIT }
    def step(i, y, unused) { return i + 1, y + x, Sqrt(unused * x) }
    _, y, _ = While([0, x, x], cond=more, body=step)
    dx = grad(y, x)
    output dx
    """
    for limit in ("3", "n"):
        assert run(program.replace("LIMIT", limit), 0.0, 3) == [4.0]


RECURRENCE = """
input xs: f64[4, 2]
input n: i32[]
rows = TensorListFromTensor(xs, [2])
def more(i, h, out) { return TEST }
def step(i, h, out) {
    h = Tanh(h + TensorListGetItem(rows, i, [2], element_dtype=f64))
    return i + 1, h, WRITE
}
_, _, out = While([0, ZerosLike(xs[0]), EMPTY], cond=more, body=step)
ys = TensorListStack(out, [2], element_dtype=f64, num_elements=4)
output ys
"""
SET = "TensorListSetItem(out, i, h)", "TensorListReserve(-1, 4, element_dtype=f64)"
PUSH = "TensorListPushBack(out, h)", "EmptyTensorList(-1, -1, element_dtype=f64)"
GROW = "TensorListSetItem(out, i, h, resize_if_index_out_of_bounds=true)", PUSH[1]


def recurrence(test, writing):
    write, empty = writing
    return RECURRENCE.replace("TEST", test).replace("WRITE", write).replace("EMPTY", empty)


@pytest.mark.parametrize("writing", [SET, PUSH, GROW], ids=["set", "push", "grow"])
@pytest.mark.parametrize(("test", "iterations"), [("i < 4", 4), ("i < Minimum(n, 4)", 3)])
def test_lists_take_their_type_from_writes_and_their_capacity_from_the_loop(
    test, iterations, writing
):
    xs, h, expected = normal(4, 2), 0, np.zeros((4, 2))
    for iteration in range(iterations):
        h = expected[iteration] = np.tanh(h + xs[iteration])
    slopes, back = np.zeros((4, 2)), 0
    for iteration in reversed(range(iterations)):
        back = slopes[iteration] = (back + 1) * (1 - expected[iteration] ** 2)
    ys, dxs = run(gradc.grad(gradc.parse(recurrence(test, writing)), "xs"), xs, 3)
    assert_close(ys, expected)
    assert_close(dxs, slopes)


def test_a_list_read_and_written_at_the_counter_is_not_carried():
    module = gradc.grad(gradc.parse(recurrence("i < 4", SET)), "xs")
    names = op_names(module, "slice-loops", "differentiate")
    assert names.count("gradc.scan") == 2  # The forward loop stacks the residuals as it goes.
    assert not {"gradc.read_at", "gradc.write_at"} & set(names)


@pytest.mark.parametrize("writing", [PUSH, GROW], ids=["push", "grow"])
def test_a_list_with_no_bound_is_refused_only_if_it_is_needed(writing):
    program = recurrence("i < n", writing)
    with pytest.raises(gradc.UnsupportedError, match="bound"):
        gradc.parse(program)
    last = program.replace("_, _, out =", "_, last, out =").replace("output ys", "output last")
    assert_close(run(last, np.ones((4, 2)), 1)[0], np.tanh([1.0, 1.0]))


CASE = """
input x: f64[]
input index: i32[]
def square(x) { return x * x }
def root(x) { return Sqrt(x) }
def constant(x) { return 7 }
y = Case(index, [x], branches=[square, constant, root])
dx = grad(y, x)
forward = jvp(y, x)
output y, dx, forward
"""


def test_case_differentiates_the_chosen_branch_alone():
    case = gradc.compile(gradc.parse(CASE))
    assert_close(case(-3.0, 0), [9.0, -6, -6])
    assert_close(case(-3.0, 1), [7.0, 0, 0])
    assert_close(case(4.0, -1), [2.0, 0.25, 0.25])  # Out of range takes the last.


def test_a_branch_that_a_constant_rules_out_is_not_checked():
    program = """
    input x: f32[2]
    def good(x) { return -x }
    def bad(x) { return NoSuchOp(x @ [1.0, 2, 3]) }
    y = If(Rank(x) == 1, [x], then_branch=good, else_branch=bad)
    output y
    """
    assert_close(run(program, [1, 2])[0], [-1.0, -2])
    with pytest.raises(gradc.Error, match="unsupported op NoSuchOp"):
        gradc.parse(program.replace("Rank(x) == 1", "x[0] > 0"))


def test_branches_must_agree_on_types():
    with pytest.raises(gradc.Error, match=r"different types: f32\[\] and f32\[2\]"):
        gradc.parse("""
        input x: f32[2]
        def whole(x) { return x }
        def first(x) { return x[0] }
        y = If(x[0] > 0, [x], then_branch=whole, else_branch=first)
        output y
        """)


def test_unsupported_ops_in_a_loop_are_all_listed():
    with pytest.raises(gradc.UnsupportedError) as caught:
        gradc.parse("""
        input x: f32[]
        def more(y) { return First(y) }
        def step(y) { return Second(Third(y)) }
        y = While([x], cond=more, body=step)
        output y
        """)
    listed = {diagnostic.message.split()[2].rstrip(";") for diagnostic in caught.value.diagnostics}
    assert listed == {"First", "Second", "Third"}


def test_an_inner_loop_that_the_outer_counter_bounds_may_push():
    program = """
    input x: f32[]
    def inner_more(j, i, out) { return j < i }
    def inner_step(j, i, out) { return j + 1, i, TensorListPushBack(out, x + Cast(j, DstT=f32)) }
    def more(i, out) { return i < 4 }
    def step(i, out) {
        _, _, out = While([0, i, out], cond=inner_more, body=inner_step)
        return i + 1, out
    }
    _, out = While([0, EmptyTensorList(-1, -1, element_dtype=f32)], cond=more, body=step)
    y = TensorListStack(out, -1, element_dtype=f32, num_elements=6)
    output y
    """
    assert_close(run(program, 10.0)[0], [10.0, 10, 11, 10, 11, 12])
