"""The limits of docs/limits.md, and constants that are huge but hold one value."""

import os
from pathlib import Path

import numpy as np
import pytest

import gradc
from gradc.compiler import limits
from gradc.compiler.types import is_splat

SCALAR = "input x: f32[]\n"
HUGE = "[1000000,1000000]"
LARGE_CONSTANT = """
node { name: "c" op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT
  tensor_shape { dim { size: 1000000 } dim { size: 1000000 } } VALUES } } } }
node { name: "y" op: "Exp" input: "c" }
"""


def nested(depth, level):
    """`level` is the definition of function {n}, which uses function {m}."""
    levels = "".join(level.format(n=n + 1, m=n) for n in range(depth))
    return f"{SCALAR}def f0(a) {{ return a * x }}\n{levels}y = f{depth}(x)\noutput y\n"


DOUBLING = "def f{n}(a) {{ return f{m}(f{m}(a)) }}\n"
CALL = "def f{n}(a) {{ return f{m}(a) }}\n"
BRANCH = "def f{n}(a) {{ return If(a > {n}, [a], then_branch=f{m}, else_branch=f0) }}\n"
LOOP = """
def more{n}(i, a) {{ return i < 2 }}
def step{n}(i, a) {{ return i + 1, f{m}(a) }}
def f{n}(a) {{
    _, b = While([0, a], cond=more{n}, body=step{n})
    return b
}}
"""
GROWING = """
input x: f32[1]
def more(i, a) { return i < TRIPS }
def grow(i, a) { return i + 1, ConcatV2([a, x], 0) }
_, y = While([0, x], cond=more, body=grow)
output y
"""
DEEP_LIST = "[" * 100_000 + "]" * 100_000
PAST_A_LIMIT = {
    "doubling calls": (nested(50, DOUBLING), "with its calls inlined.*limit is 1,000,000"),
    "deep calls": (nested(70, CALL), "nested too deeply.*limit is 60"),
    "deep loops": (nested(12, LOOP), "loops are nested too deeply.*limit is 8"),
    "rank": (f"input x: f32[{'1,' * 64}1]\noutput x", "'x' needs a tensor of rank 65"),
    "computed rank": (f"{SCALAR}y = Reshape(x, Fill([99], 1))\noutput y", "rank 99"),
    "elements": ("input x: f32[1000000000,1000000000]\noutput x", "too many elements"),
    "filled": (f"{SCALAR}y = Fill([2000000000, 2000000000], x)\noutput y", "too many elements"),
    "split": (f"{SCALAR}y = Split(0, x, num_split=99999999)\noutput y", "more than 50,000"),
    "unpack": (
        'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }'
        ' attr { key: "shape" value { shape { dim { size: 99999999 } } } } }'
        'node { name: "y" op: "Unpack" input: "x" }',
        "Unpack would give 99,999,999 results",
    ),
    "initializer": (
        f"param w: f32{HUGE} = RandomUniform({HUGE}, dtype=f32)\noutput w",
        "this initializer computes .*limit is 67,108,864",
    ),
    "abridged constant": (LARGE_CONSTANT.replace("VALUES", "float_val: [1, 2]"), "filled out"),
    "expression": (f"{SCALAR}y = {'-' * 5000}x\noutput y", "nested too deeply"),
    "text message": ("node { " + "a { " * 5000 + "}" * 5001, "nested too deeply"),
    "tf dialect": (f"module attributes {{a = {DEEP_LIST}}} {{}}", "too deeply"),
    "StableHLO": (f"module attributes {{jax.result_info = {DEEP_LIST}}} {{}}", "limit is 200"),
}


@pytest.mark.filterwarnings("ignore:.*no output was named")
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(name):
    text, message = PAST_A_LIMIT[name]
    with pytest.raises(gradc.Error, match=message) as refusal:
        gradc.parse(text)
    assert refusal.value.location.file == "<text>"


@pytest.mark.parametrize(("depth", "level"), [(59, CALL), (6, DOUBLING), (3, LOOP)])
def test_within_the_limits(depth, level):
    assert list(gradc.parse(nested(depth, level)).outputs) == ["y"]


@pytest.mark.slow
def test_the_deepest_branches_are_lowered():
    assert gradc.lower(gradc.parse(nested(59, BRANCH))).as_text().count("stablehlo.case") == 59


def test_unrolling_counts_towards_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MOST_OPS_IN_LOOPS", 500)
    assert gradc.parse(GROWING.replace("TRIPS", "10")).outputs["y"].shape == (11,)
    with pytest.raises(gradc.Error, match=r":5:\d+: error: typing and unrolling the loops"):
        gradc.parse(GROWING.replace("TRIPS", "100"))


def test_a_file_that_is_too_large_is_not_read(tmp_path):
    path = tmp_path / "sparse.pb"
    path.touch()
    os.truncate(path, limits.LARGEST_FILE + 1)
    with pytest.raises(gradc.Error, match="the file has 2,147,483,648 bytes"):
        gradc.load(path)


@pytest.mark.parametrize("limit", ["formats.LARGEST_FILE", "text.LARGEST_PROGRAM"])
def test_standard_input_has_a_limit_too(shell, monkeypatch, limit):
    monkeypatch.setattr(f"gradc.frontends.{limit}", 20)
    outcome = shell("gradc -", Path("model.txt").read_text())
    assert outcome.code == 1
    assert "limit is 20" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        LARGE_CONSTANT.replace("VALUES", "float_val: 2"),
        f"y = Const(2.0, shape={HUGE}) * 3\noutput y",
        f"param w: f32{HUGE} = 2\ny = w * w\noutput y",
        f"param w: f32{HUGE} = Fill({HUGE}, 2.0) * 0.1\ny = w * w\noutput y",
        "func.func @main() -> tensor<1000000x1000000xf32> {\n"
        "%0 = stablehlo.constant dense<2.0> : tensor<1000000x1000000xf32>\n"
        "return %0 : tensor<1000000x1000000xf32> }",
    ],
    ids=["GraphDef", "Const", "number", "Fill", "StableHLO"],
)
@pytest.mark.parametrize("form", ["graph", "hlo", "hlo --freeze", "graphdef", "dot"])
def test_a_constant_of_one_value_stays_one_value(shell, text, form):
    outcome = shell(f"gradc - --emit={form} -o out", text)
    assert outcome.code == 0, outcome.err
    assert Path("out").stat().st_size < 5000


@pytest.mark.parametrize("dtype", ["f32", "bf16", "c64", "i8", "u64"])
def test_one_value_is_read_back(shell, dtype):
    text = f"state w: {dtype}{HUGE} = 3\ny = Identity(w)\noutput y"
    value = gradc.parse(shell("gradc - --emit=graph", text).out).variables["w"]
    assert is_splat(value)
    assert value[5, 7] == 3
    shell("gradc - --emit=graphdef -o out.pb", text.replace(HUGE, "[2]"))
    np.testing.assert_array_equal(gradc.compile(gradc.load("out.pb", outputs=["y"]))()[0], [3, 3])


def test_the_page_states_every_limit():
    page = (Path(__file__).parents[3] / "docs" / "limits.md").read_text("utf-8")
    stated = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert [name for name, value in stated.items() if f"| {value:,} " not in page] == []
