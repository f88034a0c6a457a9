"""The text language: what programs mean, what their mistakes are told, and printing them."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc.frontends.text.printer import print_module

HEADER = "input x: f64[2, 3]\ninput i: i32[2]\n"
X = np.arange(1.0, 7.0).reshape(2, 3)
INDICES = np.array([1, -3], np.int32)
MANUAL = Path(__file__).parents[3] / "docs" / "language.md"


def program(body):
    return f"{HEADER}{body}\noutput y"


MEANINGS = {
    "y = -x ** 2 + 2 ** -1 * x - 1 - 2": -(X**2) + X / 2 - 3,
    "y = +x * (1 / 3) + 1_000 + 1e20 / 100000000000000000000": X / 3 + 1001,
    "y = x % 4  # A comment.": X % 4,
    "// A comment.\ny = FloorDiv(i, 2)  // 2 at a time": INDICES // 2,
    "y = x  // unchanged": X,
    "y = x > 1 & x <= 3 | ~(x != 6)": (X > 1) & (X <= 3) | (X == 6),
    "y = x * -[1, 2, 0.1]": X * [-1, -2, -0.1],
    "y = Minimum(x, inf) + Cast(IsNan(x * nan), DstT=f64)": X + 1,
    "y = x @ Transpose(x, (1, 0)) @ x[:, 0]": X @ X.T @ X[:, 0],
    "y = x[-1, ::-1]": X[-1, ::-1],
    "y = x[..., None, 1:]": X[..., None, 1:],
    "y = x[i[0]]": X[1],
    "y = Reshape(x, [Shape(x)[1], -1])": X.reshape(3, 2),
    "y = [x[0, 0], 5]": np.array([1.0, 5.0]),
    "y = Sum(\n  x,  # (\n  [0],\n  keep_dims=true,\n)": X.sum(0, keepdims=True),
    "y = stablehlo.multiply(x, x)": X * X,
    "`a/b:0` = x\n`state` = `a/b:0`\nx = x * 2\ny = x + `state`": 3 * X,
    "_, y, _ = Split(1, x)": X[:, 1:2],
    "rows = Unpack(x, num=2)\ny = ConcatV2(rows, 0) + rows[-1][0]": X.reshape(6) + 4,
    "def twice(a) { return a * 2 }\ny = twice(x[:, 0]) + Cast(twice(i), DstT=f64)": (
        2 * X[:, 0] + 2 * INDICES
    ),
    "def old() { return x }\nx = x * 3\ny = x - old()": 2 * X,
    "def total(a: f64[?, 3], axes) {\n  b = Sum(a, axes)\n  return b\n}\ny = total(x, [1])": (
        X.sum(1)
    ),
    "def pair(a) { return a, a * a }\nboth = pair(x)\n_, y = both": X * X,
    "c = Const(2, dtype=f64)\ngradients = grad(x * c, [x, c])\ny = gradients[1]": X.sum(),
    "def more(i, a) { return i < 2 }\ndef step(i, a) { return i + 1, a * x }\n"
    "_, y = While([0, x], cond=more, body=step)": X**3,
    "def up(a) { return a + 1 }\ndef down(a) { return a - 1 }\n"
    "a = If(i[1] > 0, [x], then_branch=up, else_branch=down)\n"
    "y = a * Case(i[0], [x], branches=[down, up])": X * X - 1,
    "param w: f64[3] = [1, 2, 3]\nold = w * 1\nAssign(w, w + x[0])\ny = w + old": 3 * X[0],
    "y = jvp(x * x, x, tangents=x + 1)": 2 * X * (X + 1),
}


@pytest.mark.parametrize("body", MEANINGS)
def test_meaning(body):
    assert_close(run(program(body), X, INDICES)[0], MEANINGS[body])


@pytest.mark.parametrize("body", MEANINGS)
def test_printed_text_parses_back(body):
    module = gradc.parse(program(body))
    assert gradc.lower(gradc.parse(print_module(module))).as_text() == gradc.lower(module).as_text()


@pytest.mark.parametrize(
    ("expression", "type"),
    [("3", "i32[]"), ("[1, 2.0]", "f32[2]"), ("1j", "c64[]"), ("true", "bool[]")],
)
def test_a_lone_literal_takes_the_default_dtype(expression, type):
    assert str(gradc.parse(f"y = {expression}\noutput y").outputs["y"]) == type


@pytest.mark.parametrize(
    ("body", "column", "message"),
    [
        ("y = x +", 8, "expected an expression, but found the end of the line"),
        ("y = x ^ 2", 7, "unexpected '^'"),
        ("y = x and x", 7, "the logical operators are &, | and ~"),
        ("y = x // 2", 7, "write FloorDiv(x, y) to divide"),
        ("y = x // (Abs(x) + 1)", 7, "write FloorDiv(x, y) to divide"),
        ("y = 'a", 5, "this quote is never closed"),
        ("state = x", 7, "a keyword goes in backquotes"),
        ("input y: f32", 13, "a scalar's type is written like f32[]"),
        ("input y: f33[2]", 10, "unknown dtype 'f33'"),
        ("input x: f32[]\ny = i", 7, "x is declared twice"),
        ("y = xx", 5, "'xx' is not defined; did you mean 'x'?"),
        ("y = relu(x)", 5, "unsupported op relu; did you mean 'Relu'?"),
        ("y = x(1)", 5, "x is not a function"),
        ("y = Tile(x)", 5, "Tile takes 2 operands (input, multiples), but was given 1"),
        ("y = Sum(x, 0, keepdims=true)", 5, "did you mean 'keep_dims'?"),
        ("y = Cast(x)", 5, "Cast needs the attribute 'DstT'"),
        ("y = i * 0.5", 5, "Mul: the literal 0.5 cannot have dtype i32"),
        ("y = i + 3000000000", 5, "out of range for i32"),
        ("y = x + i", 5, "convert one with Cast"),
        ("y = x + [[1, 2], [3]]", 5, "rows of a list must all have the same length"),
        ("y = x[0.5]", 5, "a subscript takes integers and ranges"),
        ("y = Transpose(x, i)", 5, "needs its operand 'perm' to be a constant"),
        ("y, z = Exp(x)", 8, "this call has only 1 result"),
        ("y, z = grad(x, [x, x, x])", 8, "this gives 3 values, not 2"),
        ("y = Unpack(x)", 5, "bind a name to each item, or give num="),
        ("y = grad(x, i)", 5, "cannot use i, which is i32[2]"),
        ("y = grad(x, [])", 5, "at least one tensor"),
        ("def f(a) { return f(a) }\ny = x", 19, "f cannot call itself"),
        ("inf = 1\ny = x", 1, "inf is a literal"),
    ],
)
def test_mistakes(body, column, message):
    with pytest.raises(gradc.Error) as raised:
        gradc.parse(program(body))
    assert message in raised.value.message
    assert (raised.value.location.line, raised.value.location.column) == (3, column)


def test_an_open_bracket_is_pointed_out():
    with pytest.raises(gradc.Error) as raised:
        gradc.parse(program("y = Exp(x  # )"))
    assert str(raised.value.diagnostics[1]) == "<text>:3:8: note: this bracket is still open"


def test_independent_mistakes_are_all_reported_and_their_consequences_are_not():
    with pytest.raises(gradc.Error) as raised:
        gradc.parse(program("a = p\nb = q\ny = a + b"))
    assert [diagnostic.location.line for diagnostic in raised.value.diagnostics] == [3, 4]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_files_as_other_editors_save_them(tmp_path, encoding):
    path = tmp_path / "model"
    path.write_bytes("// Gr\xf6\xdfe\r\ninput x:\tf32[2]\r\n\r\n  output x".encode(encoding))
    assert list(gradc.load(path).outputs) == ["x"]


def test_a_long_sum_and_deep_nesting():
    assert gradc.parse(program("y = x" + " + x" * 3000)).outputs["y"].shape == (2, 3)
    with pytest.raises(gradc.Error, match="nested too deeply"):
        gradc.parse(program("y = " + "Exp(" * 3000 + "x" + ")" * 3000))


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32", "f64", "c64", "c128"])
def test_printed_constants_keep_their_bits(dtype):
    numbers = "[0.1, -0.0, 1e-7, inf, -inf, 1 / 3" + (", -2.5j]" if dtype[0] == "c" else "]")
    module = gradc.parse(f"y = Const({numbers}, dtype={dtype})\noutput y")
    again = gradc.parse(print_module(module))
    assert again.main.ops[0].attrs == module.main.ops[0].attrs


@pytest.mark.parametrize("text", re.findall(r"```gradc\n(.*?)```", MANUAL.read_text(), re.S))
def test_the_manual_s_programs_lower(text):
    assert "func.func @main" in gradc.lower(gradc.parse(text)).as_text()


STEP = """
input x: f32[]
param w: f32[] = 1
state mean: f32[] = 0
def more(i, y) { return i < 3 }
def step(i, y) { return i + 1, y * w }
"""


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("y = While([0, x], cond=more, body=step)", "While gives 2 results, and only the first is"),
        ("y = -While([0, x], cond=more, body=step)", "While gives 2 results"),
        ("y = If(x, [0, x], then_branch=step, else_branch=step)", "If gives 2 results"),
        ("y = Case(0, [0, x], branches=[step])", "Case gives 2 results"),
        ("_, y = IdentityN([x, x, x])", "3 results, and only the first 2 are taken"),
        ("mean = x\nmean = mean + 1\ny = mean", r"state mean keeps its own; .* Assign\(mean"),
        ("y, w = step(0, x)", "binds the name w to a new value, and the param w keeps its own"),
        ("def f(a) { mean = mean + a\nreturn a }\ny = f(x)", "the state mean keeps its own"),
        ("y = Assign(mean, x, locking=true)", "no attribute 'locking' .* mean 'use_locking'"),
    ],
)
def test_a_likely_mistake_is_warned_of_once_and_still_compiles(statements, message):
    with pytest.warns(gradc.GraphWarning, match=f":7:.*{message}") as caught:
        assert list(gradc.parse(f"{STEP}{statements}\noutput y").outputs) == ["y"]
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
def test_deliberate_bindings_are_not_warned_of():
    statements = """
    While([0, x], cond=more, body=step)
    _, y = While([0, x], cond=more, body=step)
    mean = Assign(mean, y)
    def f(mean) {
        mean = mean + 1
        w = mean * 2
        return w
    }
    y = f(TopKV2([x, y], 1))
    """
    assert run(f"{STEP}{statements}\noutput y, mean", 3.0) == [[8], 3]


@pytest.mark.parametrize(
    ("expression", "hint"),
    [
        ("RandomNormal([2])", "did you mean 'RandomStandardNormal'"),
        ("MaxPool(x, padding=SAME)", 'a string goes in quotes, as in padding="SAME"'),
        ("MirrorPad(x, [[1, 1]], mode=REFLECT)", 'as in mode="REFLECT"'),
    ],
)
def test_a_refusal_suggests_what_was_meant(expression, hint):
    with pytest.raises(gradc.Error, match=hint):
        gradc.parse(f"input x: f32[2]\ny = {expression}\noutput y")


@pytest.mark.parametrize(
    ("before", "after"),
    [("Exp(", ")"), ("[", "]"), ("-", ""), ("x ** ", ""), ("x + (", ")"), ("", "[0]"), ("(-", ")")],
)
def test_deep_nesting_is_refused_where_it_passes_the_limit(before, after):
    def program(depth):
        return f"input x: f32[]\ny = {before * depth}x{after * depth}\noutput y"

    with pytest.raises(gradc.Error, match="nested too deeply") as raised:
        gradc.parse(program(100_000))
    assert raised.value.location.line == 2
    assert 1000 < raised.value.location.column < 6000
    with pytest.raises(gradc.Error, match=r":2:.* nested too deeply"):
        gradc.parse(program(999))


def test_subscripts_count_as_nesting_through_parentheses():
    with pytest.raises(gradc.Error, match="nested too deeply, and gradc's limit is 1,000"):
        gradc.parse(f"input x: f32[]\ny = {'(' * 1001}x{')[0]' * 1001}")


def test_a_long_sum_may_have_all_its_parentheses():
    assert run(f"y = {'(' * 1500}0{' + 1)' * 1500}\noutput y") == [1500]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("module {\n" + "  // More than a file's name can hold.\n" * 20 + "}", "gradc.parse takes"),
        ("module { }", "gradc.parse takes"),
        ("input x: f32[]\noutput x", "gradc.parse takes"),
        ("x" * 5000, "cannot read the file"),
    ],
    ids=["long", "one line", "program", "long name"],
)
def test_load_refuses_a_text_in_place_of_a_path(given, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.load(given)
