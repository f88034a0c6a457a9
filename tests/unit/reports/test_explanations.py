"""Where a NaN or an op came from, why a gradient is zero, and what a graph looks like."""

import re
import shutil
import sys
import warnings

import numpy as np
import pytest
from harness import run_passes

import gradc
from gradc.reports.drawing import to_dot
from gradc.tools.gradc import main


@pytest.fixture
def debug(tmp_path, capsys):
    def run(program, **data):
        (tmp_path / "m.txt").write_text(program)
        np.savez(tmp_path / "in.npz", **data)
        status = main(
            ["run", str(tmp_path / "m.txt"), "--data", str(tmp_path / "in.npz"), "--debug-nans"]
        )
        return status, capsys.readouterr().err.replace(f"{tmp_path}/", "")

    return run


def test_the_first_nan_is_named_with_its_operand(debug):
    status, message = debug("input x: f64[2]\ny = Log(x)\nz = y * 2\noutput z", x=[1.0, -3])
    assert status == 1
    assert "m.txt:2:5: error: Log made NaN at [1]" in message
    assert "x is -3.0 there" in message


def test_a_backward_op_is_traced_to_its_forward_line(debug):
    program = "input x: f64[2]\ny = Sqrt(x)\ndx = grad(y, x)\noutput dx"
    _, message = debug(program, x=[0.0, 4])
    assert (
        "m.txt:2:5: error: SqrtGrad, in the gradient of this Sqrt, made an infinity at [0]"
        in message
    )


def test_a_nan_that_is_masked_out_is_only_a_warning(debug):
    status, message = debug("input x: f64[2]\ny = Select(x > 0, Log(x), x)\noutput y", x=[1.0, -3])
    assert status == 0
    assert "warning: Log made NaN at [1], which reaches no output" in message


def test_a_loop_is_searched_iteration_by_iteration(debug):
    program = """input x: f64[]
    def more(i, y) { return i < 5 }
    def step(i, y) { return i + 1, Log(y) }
    _, y = While([0, x], cond=more, body=step)
    output y"""
    _, message = debug(program, x=2.0)
    assert "m.txt:3:36: error: Log made NaN" in message
    assert "note: on iteration 3 of this loop" in message


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("Gather(x, i)", "indices[1] = 3, which is out of range for a size of 2"),
        ("SparseSoftmaxCrossEntropyWithLogits(x, i)", "labels[1] = 3, which is out of range"),
        ("GatherNd(x, i)", "indices[1] = 3, which is out of range for a size of 3"),
    ],
)
def test_an_index_out_of_range_is_named(debug, call, expected):
    program = f"input x: f64[2, 3]\ninput i: i64[2]\ny = {call}\noutput y"
    status, message = debug(program, x=np.ones((2, 3)), i=[0, 3])
    assert status == 1
    assert expected in message


def test_a_clean_run_says_nothing_and_a_nan_input_is_named(debug):
    program = "input x: f64[1]\ny = Exp(x - inf)\noutput y"
    assert debug(program, x=[1.0]) == (0, "")
    assert "x holds NaN before any op runs" in debug(program, x=[np.nan])[1]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("StopGradient(x) * w", "3:5: warning: the gradient for x is zero: this StopGradient cuts"),
        ("Cast(Cast(x, DstT=i32), DstT=f32)", "3:10: warning: .* this Cast to i32 cuts its path"),
        ("Floor(x)", "this Floor is piecewise constant"),
        ("w + ZerosLike(x)", "the gradient for x is zero: y does not depend on it"),
    ],
)
def test_a_zero_gradient_is_explained(expression, expected):
    program = f"input x: f32[]\ninput w: f32[]\ny = {expression}\n"
    with pytest.warns(gradc.GraphWarning, match=expected):
        gradc.grad(gradc.parse(program + "output y"), "x")
    with pytest.warns(gradc.GraphWarning, match=expected):
        gradc.parse(program + "dx = grad(y, x)\noutput dx")


def test_a_gradient_with_one_open_path_gets_no_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        gradc.grad(gradc.parse("input x: f32[]\ny = x + StopGradient(x)\noutput y"), "x")
    assert not caught


def chain(layers, ops_each):
    text = 'node { name: "x" op: "Placeholder" }\n'
    last = "x"
    for name in (f"layer{i}/op{j}" for i in range(layers) for j in range(ops_each)):
        text += f'node {{ name: "{name}" op: "Tanh" input: "{last}" }}\n'
        last = name
    module = gradc.grad(gradc.parse(text, inputs={"x": "f32[2]"}, outputs=[last]), "x")
    return to_dot(run_passes(module, ["differentiate"]))


def test_a_drawing_tells_forward_from_backward():
    drawing = chain(1, 1)
    assert "dashed" not in re.search(r'.*"Tanh\\n.*', drawing)[0]
    assert "dashed" in re.search(r'.*"TanhGrad\\n.*', drawing)[0]


def test_scopes_are_folded_when_there_are_many_ops():
    drawing = chain(3, 40)
    assert "Tanh" not in drawing
    assert drawing.count('"layer1/\\n40 ops"') == 2


def test_an_odd_name_stays_text_in_a_drawing(tmp_path, capsys):
    (tmp_path / "m.txt").write_text('input `a"\\n<é>`: f32[]\ny = -`a"\\n<é>`\noutput y', "utf-8")
    assert main([str(tmp_path / "m.txt"), "--emit=dot"]) == 0
    assert r'label="a\"\\n<é>\nf32[]"' in capsys.readouterr().out
    status = main([str(tmp_path / "m.txt"), "--emit=svg"])
    shown = capsys.readouterr()
    assert "&lt;é&gt;" in shown.out if shutil.which("dot") else "needs Graphviz" in shown.err
    assert status == (0 if shutil.which("dot") else 1)


def test_locations_survive_every_pass():
    program = """input x: f32[4]
def more(i, y) { return i < 3 }
def step(i, y) { return i + 1, Sin(y) }
_, y = While([0, x], cond=more, body=step)
z = Sum(Exp(y), [0])
dx = grad(z, x)
output z, dx"""
    text = gradc.lower(gradc.parse(program), target="cpu", locations=True).as_text()
    assert re.search(r'stablehlo.exponential .* loc\("<text>":5:9\)', text)
    assert re.search(r'stablehlo.cosine .* loc\("gradient of Sin"\("<text>":3:32\)\)', text)
    assert "loc(" not in gradc.lower(gradc.parse(program)).as_text()


@pytest.mark.parametrize(
    ("is_terminal", "no_color", "is_coloured"),
    [(True, "", True), (True, "1", False), (False, "", False)],
)
def test_colour_only_on_a_terminal(monkeypatch, capsys, is_terminal, no_color, is_coloured):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert main(["no-such-file"]) == 1
    assert ("\x1b[1;31merror:" in capsys.readouterr().err) == is_coloured
