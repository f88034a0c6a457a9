"""Variables, optimizer ops and random draws as a module's explicit state."""

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc.frontends.importer import initializers
from gradc.frontends.text.printer import print_module

COUNTER = """
input x: f32[]
state total: f32[] = 10
before = total * 1
AssignAdd(total, x)
after = total * 1
output before, after
"""


def test_statements_read_and_write_in_program_order():
    module = gradc.parse(COUNTER)
    assert list(module.inputs) == ["x"]
    assert run(module, 2.0) == [10, 12]
    assert run(module, 2.0, total=1.0) == [1, 3]


def test_new_state_is_returned_last_and_gets_no_cotangent():
    module = gradc.vjp(gradc.parse(COUNTER, state=True), ["x", "total"])
    assert run(module, 2.0, 1.0, 100.0) == [10, 12, 100, 101, 12]


def test_state_prints_and_parses_back():
    assert run(gradc.parse(print_module(gradc.parse(COUNTER)), state=True), 2.0) == [10, 12, 12]


def test_an_output_that_is_a_variable_prints_and_parses_back():
    program = "state v: f32[] = 1\nold = Identity(v)\nAssign(v, 5)\noutput old, v"
    printed = print_module(gradc.parse(program))
    assert run(gradc.parse(printed, state=True)) == [1, 5, 5]


def test_a_loop_and_a_branch_carry_the_variables_that_they_assign():
    module = gradc.parse(
        """
        input n: i32[]
        param w: f32[] = 3
        state total: f32[] = 0
        def add(i) {
            AssignAdd(total, w * w)
            return i
        }
        def skip(i) { return i }
        def more(i) { return i < n }
        def step(i) { return If(i % 2, [i], then_branch=add, else_branch=skip) + 1 }
        While([0], cond=more, body=step)
        output total
        """,
        state=True,
    )
    assert run(gradc.grad(module, "trainable"), 5) == [18, 12, 18]


def test_an_assignment_must_keep_the_type():
    with pytest.raises(gradc.Error, match=r"cannot assign f32\[3\] to 'v', which is f32\[2\]"):
        gradc.parse("state v: f32[2] = 0\nAssign(v, [1, 2, 3])\noutput v")


def test_a_statement_that_fails_is_an_error_although_nothing_reads_it():
    with pytest.raises(gradc.Error, match="did you mean 'Assign'"):
        gradc.parse("state v: f32[] = 0\nAsign(v, 1)\noutput v")


def test_an_initializer_may_be_large_and_random():
    variables = gradc.parse("""
    param w: f32[300, 300] = TruncatedNormal([300, 300]) * 0.1
    param twice: f32[300, 300] = w * 2
    param u: f64[1000] = RandomUniform([1000], dtype=f64)
    output w, twice, u
    """).variables
    assert np.abs(variables["w"]).max() <= 0.2
    assert variables["w"].std() == pytest.approx(0.088, abs=0.002)
    assert_close(variables["twice"], 2 * variables["w"])
    assert variables["u"].mean() == pytest.approx(0.5, abs=0.05)
    assert "seed" not in variables


def test_an_initializer_cannot_read_an_input():
    with pytest.raises(gradc.Error, match="cannot read x"):
        gradc.parse("input x: f32[]\nparam w: f32[] = x\noutput w")


def test_draws_differ_and_the_backward_pass_sees_the_same_mask():
    dropout = gradc.compile(
        gradc.parse(
            """
            input x: f32[64]
            y = x * Floor(0.5 + RandomUniform([64]))
            other = Floor(0.5 + RandomUniform([64]))
            dx = grad(y, x)
            output y, dx, other
            """,
            state=True,
        )
    )
    y, dx, other, seed = dropout(np.ones(64, np.float32))
    assert_close(dx, y)
    assert 0 < y.sum() < 64
    assert not np.array_equal(y, other)
    assert_close(dropout(np.ones(64, np.float32), seed=0)[0], y)
    assert not np.array_equal(dropout(np.ones(64, np.float32), seed=seed)[0], y)


def test_each_iteration_draws_anew_and_checkpointing_repeats_the_draws():
    program = """
    input x: f32[]
    input n: i32[]
    def more(i, y, last) { return i < n }
    def step(i, y, last) {
        factor = 0.5 + RandomUniform([])
        return i + 1, y * factor, factor
    }
    _, y, last = While([0, x, x], cond=more, body=step)
    dx = grad(y, x)
    output y, dx, last
    """
    y, dx, last = run(program, 1.0, 40)
    assert_close(dx, y)
    assert y != pytest.approx(last**40, rel=0.01)


def test_scatters_update_rows():
    table, rows = run("""
    state table: f32[3, 2] = 1
    ScatterAdd(table, [0, 2, 0], [[1, 2], [3, 4], [5, 6]])
    ScatterMul(table, [1], 5)
    ScatterNdUpdate(table, [[2, 1]], [0])
    rows = ResourceGather(table, [2])
    output table, rows
    """)
    assert_close(table, [[7.0, 9], [5, 5], [4, 0]])
    assert_close(rows, [[4.0, 0]])


def test_checks_and_prints_do_not_block_compilation():
    program = "input x: f32[]\nAssert(x > 0, [x])\ny = Print(x, [x])\noutput y"
    assert run(program, -1.0) == [-1]


def test_the_old_value_of_a_variable_survives_printing():
    program = "state a: f32[] = 1\nstate b: f32[] = 2\nAssign(b, a)\nAssign(a, 5)\noutput b"
    printed = print_module(gradc.parse(program))
    assert run(gradc.parse(printed, state=True)) == [1, 5, 1]


@pytest.mark.parametrize("initializer", ["0.5", "RandomUniform([2])", "sum"])
def test_an_initializer_runs_none_of_the_ops_of_earlier_ones(initializer, monkeypatch):
    sizes, computed = [], initializers._computed

    def counting(steps, arrays, value):
        sizes.append(len(steps) + len(arrays))
        return computed(steps, arrays, value)

    monkeypatch.setattr(initializers, "_computed", counting)
    declarations = "".join(f"sum = sum + 1\nparam w{i}: f32[2] = {initializer}\n" for i in range(6))
    gradc.parse(f"sum = Fill([2], 0.0)\n{declarations}output w0")
    assert sizes[-1] == sizes[1]
