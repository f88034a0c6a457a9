"""Rematerialization keeps every derivative, and XLA's memory falls."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import assert_close, normal, run, run_passes

import gradc
from gradc import ops
from gradc.compiler.module import Module, Parameter
from gradc.compiler.types import parse_type
from gradc.frontends.text.printer import print_module
from gradc.lowering import hlo
from gradc.lowering.builder import Builder
from gradc.runtime.executable import Executable


def chain(layers, rows=3, mark="", step="Tanh(Tanh(Tanh(h @ w) @ w) @ w)"):
    lines = [f"input x: f64[{rows}, 8]", "param w: f64[8, 8]"]
    lines += [f"{mark} def layer(h) {{ return {step} }}", "h = x", *["h = layer(h)"] * layers]
    return "\n".join([*lines, "loss = Sum(h * h, [0, 1])", "output loss"])


def scan(length, rows=3, reverse=False, stacks=True):
    with Builder() as builder:
        types = (f"f64[{length},{rows},1]", f"f64[{rows},8]", "f64[8,8]")
        xs, h, w = (builder.parameter(parse_type(type)) for type in types)

        def step(state, row):
            new = ops.Tanh(ops.Sin(state[0] @ w) + row[0])
            return [new, new] if stacks else [new]

        results = hlo.scan(step, length, [h], [xs], reverse)
        weighted = results[-1] * xs if stacks else results[0]
        main = builder.finish([ops.Sum(weighted, list(range(weighted.rank)))])
    return Module(main, tuple(map(Parameter, ("xs", "h", "w"))), ("loss",))


def assert_same(module, expected):
    inputs = [0.5 * normal(*type.shape) for type in expected.inputs.values()]
    for actual, wanted in zip(run(module, *inputs), run(expected, *inputs), strict=True):
        assert np.isfinite(wanted).all()
        assert_close(actual, wanted)


def temporaries(module):
    return Executable(module, opt_level=1).memory().temporaries


def is_marked(module):
    return "gradc.remat" in print_module(module)


@pytest.mark.parametrize(
    "step",
    [
        "Tanh(h @ w)",
        "h + Tanh(h @ w) * Floor(0.5 + RandomUniform(Shape(h), dtype=f64))",
        "SelectV2(h > 0, Sin(Sin(Sin(Sin(Sqrt(h))))), h @ w)",
        "Reshape(Softmax(h - StopGradient(Max(h, [0]))), Shape(h)) @ w",
    ],
    ids=["plain", "dropout", "unchosen branch", "shapes"],
)
def test_a_whole_graph_keeps_its_gradients(step):
    module = gradc.parse(chain(5, step=step))
    recomputing = gradc.grad(module, ["x", "w"], remat=True)
    assert is_marked(recomputing)
    assert_same(recomputing, gradc.grad(module, ["x", "w"]))


def test_an_inner_value_and_a_batch_of_any_size():
    text = chain(2, "n").replace("loss = Sum(h * h", "loss = Sum(Square(layer(h))")
    recomputing, storing = (gradc.grad(gradc.parse(text), ["h", "w"], remat=r) for r in (1, 0))
    inputs = normal(3, 8), normal(8, 8)
    pairs = zip(gradc.compile(recomputing)(*inputs), gradc.compile(storing)(*inputs), strict=True)
    for actual, expected in pairs:
        assert_close(actual, expected)


@pytest.mark.parametrize(("length", "reverse"), [(3, False), (48, True), (47, False), (47, True)])
def test_a_scan_keeps_its_gradients(length, reverse):
    module = scan(length, reverse=reverse)
    recomputing = gradc.grad(module, ["*"], remat=True)
    assert is_marked(recomputing)
    assert_same(recomputing, gradc.grad(module, ["*"]))


def test_a_marked_function_has_derivatives_of_any_order_and_prints():
    def derivatives(module):
        return gradc.jvp(gradc.grad(gradc.grad(module, "w"), "x", of="grad_w"), "w")

    plain, marked = (gradc.parse(chain(2, mark=mark, step="Sin(h @ w)")) for mark in ("", "@remat"))
    assert is_marked(marked)
    assert_same(derivatives(gradc.parse(print_module(marked))), derivatives(plain))


def test_a_marked_loop_body_still_scans_over_its_rows():
    def module(mark):
        text = f"""
            input xs: f64[6, 8]
            input w: f64[8]
            def more(t, h) {{ return t < 6 }}
            {mark} def cell(t, h) {{ return t + 1, Sin(h * w + xs[t]) }}
            _, h = While([0, w], cond=more, body=cell)
            output h
        """
        return gradc.grad(gradc.parse(text), ["xs", "w"])

    assert is_marked(module("@remat"))
    assert "scanned=1" in print_module(run_passes(module("@remat"), ["slice-loops"]))
    assert_same(module("@remat"), module(""))


def test_a_traced_function_can_be_marked():
    def model(mark):
        def loss(x, w):
            block = mark(lambda h: {"h": ops.Tanh(h @ w), "rest": (h, 2)})
            first = block(x)
            return block(first["h"])["h"] * first["rest"][0] * first["rest"][1]

        return gradc.grad(gradc.trace(loss, "f64[3,8]", "f64[8,8]"), ["x", "w"])

    assert is_marked(model(gradc.remat))
    assert_same(model(gradc.remat), model(lambda function: function))


def test_memory_falls_for_a_chain_of_layers():
    module = gradc.parse(chain(16, 512))
    stored = temporaries(gradc.grad(module, "w"))
    assert temporaries(gradc.grad(module, "w", remat=True)) < stored / 2
    assert temporaries(gradc.grad(gradc.parse(chain(16, 512, "@remat\n")), "w")) < stored / 2


@pytest.mark.parametrize("rows", [2, 64])
def test_memory_falls_for_a_scan(rows):
    module = scan(2000, rows, stacks=False)
    stored, recomputed = (temporaries(gradc.grad(module, "w", remat=r)) for r in (False, True))
    assert recomputed < stored / 10


def test_other_targets_get_barriers():
    module = gradc.grad(gradc.parse(chain(2, mark="@remat")), "w")
    assert "optimization_barrier" in gradc.lower(module, target="tpu").as_text()


def test_info_reports_the_memory(shell):
    Path("net.txt").write_text(chain(3, 512))

    def figures(flags):
        out = shell(f"gradc info net.txt --memory --wrt w {flags}").out
        return {k: int(n.replace(",", "")) for k, n in re.findall(r"(\w+) +([\d,]+) bytes", out)}

    stored, recomputed = figures(""), figures("--remat")
    assert stored["outputs"] >= 8 * 65
    assert 0 < recomputed["temporaries"] < stored["temporaries"]


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("gradc - --remat", chain(1), "needs --wrt"),
        ("gradc info - --remat", chain(1), "needs --memory"),
        ("gradc info - --memory", chain(1, "n"), "depends on the size 'n'"),
        ("gradc -", chain(1, mark="@jit"), "the only mark"),
        ("gradc -", chain(1, mark="@remat", step="grad(h @ w, x)"), "a value of that function"),
        (
            "gradc - --wrt inner",
            "@remat def f(x) {\ninner = x * x\nreturn Sin(inner) }\n"
            "input x: f32[]\ny = f(x)\noutput y",
            "nothing matches 'inner'",
        ),
    ],
)
def test_refusals(shell, line, text, message):
    code, _, err = shell(line, stdin=text)
    assert code == 1
    assert message in err
