"""Ops, gradients and passes that users add, from Python and through plug-ins."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gradc
from gradc import from_jax, ops
from gradc.runtime.executable import Executable
from gradc.tools import gradc as gradc_command
from gradc.tools import gradc_opt, plugins

pytestmark = pytest.mark.usefixtures("scratch_registries")
X = np.array([0.25, 1.5, -2.0], np.float32)


def run(statements):
    return Executable(gradc.parse(f"input x: f32[3]\n{statements}"), 1, quick=True)(X)


def test_an_ops_derivative_comes_from_its_legalization():
    def cube(x, *, scale=1.0):
        """A multiple of x³."""
        return scale * x * x * x

    gradc.register_op("Cube", cube)
    found = run("y = Cube(x, scale=2)\nd = grad(y, x)\ndd = jvp(d, x)\noutput y, d, dd")
    assert_allclose(found, [2 * X**3, 6 * X**2, 12 * X])
    assert_allclose(ops.Cube(X), X**3)
    assert ops.Cube.__doc__ == cube.__doc__


def test_a_legalization_may_hold_a_loop_and_a_derivative():
    def slope_of_product(x):
        return ops.grad(ops.scan(lambda product, row: (product * row, None), 1.0, x)[0], x)

    gradc.register_op("Others", slope_of_product)
    found = run("y = Others(x)\nd = grad(y, x)\noutput y, d")
    assert_allclose(found, [X.prod() / X, X.sum() - X])


def test_a_jax_function_keeps_its_own_derivative():
    def damped(x, *, rate):
        return jnp.sin(rate * x) * jax.lax.stop_gradient(x)

    gradc.register_op("Damped", from_jax(damped))
    found = run("y = Damped(x, rate=2)\nd = grad(y, x)\ndd = jvp(d, x)\noutput y, d, dd")
    expected = [np.sin(2 * X) * X, 2 * np.cos(2 * X) * X, -4 * np.sin(2 * X) * X]
    assert_allclose(found, expected, rtol=1e-5)


def test_a_jax_function_runs_at_once_and_on_a_tape():
    inverse = from_jax(jnp.linalg.inv)
    with gradc.GradientTape() as tape:
        y = inverse(tape.watch(x := np.diag(X)))
    assert_allclose(inverse(x), np.diag(1 / X))
    assert_allclose(tape.gradient(y, x), -np.outer(1 / X, 1 / X), rtol=1e-5)


def test_a_rule_replaces_a_gradient_in_both_modes():
    gradc.register_gradient("Round", lambda op, dy: dy * op.operands[0])
    assert_allclose(run("y = Round(x)\nd = grad(y, x)\nt = jvp(y, x)\noutput d, t"), [X, X])


def test_a_rule_that_is_not_linear_has_no_forward_mode():
    gradc.register_op("Clipped", lambda x: x, rule=lambda op, dy: ops.Minimum(dy, 1.0))
    assert_allclose(run("d = grad(Clipped(x) * x, x)\noutput d")[0], X + np.minimum(X, 1))
    with pytest.raises(gradc.Error, match="not linear"):
        run("t = jvp(Clipped(x), x)\noutput t")


@pytest.mark.parametrize(
    ("register", "message"),
    [
        (lambda: gradc.register_op("Relu", abs), "already an op"),
        (lambda: gradc.register_op("my op", abs), "starts with a capital"),
        (lambda: gradc.register_gradient("Rleu", abs), "did you mean 'Relu'"),
        (lambda: gradc.register_gradient("Exp", lambda op, dy: dy[0]), r"gave f32\[\] as"),
        (lambda: gradc.register_pass("cse", abs), "already a pass"),
        (lambda: gradc.register_pass("late", abs, "last"), "unknown stage"),
        (lambda: gradc.register_pass("lost", lambda function: None), "must return a function"),
    ],
)
def test_mistakes_are_explained(register, message):
    with pytest.raises(gradc.Error, match=message):
        register()
        run("d = grad(Exp(x), x)\noutput d")


@gradc.custom_gradient
def softplus(x):
    return ops.Log(1.0 + ops.Exp(x)), lambda dy: dy * ops.Sigmoid(x)


def test_a_functions_gradient_holds_in_a_trace_and_on_a_tape():
    x = np.float32([0, 100])
    assert_allclose(gradc.compile(gradc.grad(gradc.trace(softplus, x), "x"))(x)[1], [0.5, 1])
    with gradc.GradientTape() as outer:
        outer.watch(x)
        with gradc.GradientTape() as inner:
            y = softplus(inner.watch(x))
        slope = inner.gradient(y, x)
    assert_allclose([slope, outer.gradient(slope, x)], [[0.5, 1], [0.25, 0]])


def test_the_text_language_takes_a_gradient_for_any_call():
    statements = """
def straight(dy) { return dy }
def both(a, b) { return a * b, a }
def swapped(dy, dz, a, b, y) { return dy * a + dz, y }
u = Round(x, gradient=straight)
v, w = both(x, x + 1, gradient=swapped)
du, dv = [grad(u, x), grad(v + w, x)]
output du, dv
"""
    assert_allclose(run(statements), [np.ones(3), X + 1 + X * (X + 1)])
    with pytest.raises(gradc.Error, match="must take 1 cotangent"):
        run("def g(a, b, c, d) { return a }\ny = Exp(x, gradient=g)")


@pytest.mark.parametrize(
    ("stage", "name", "slope"),
    [
        ("graph", "Sin", -np.sin(X)),
        ("grad", "Sin", np.cos(X)),
        ("hlo", "stablehlo.sine", np.cos(X)),
    ],
)
def test_a_pass_runs_at_its_stage(stage, name, slope):
    def visit(op, operands):
        return [ops.Cos(*operands)] if op.name == name else None

    gradc.register_pass("to-cosine", lambda function: gradc.rewrite(function, visit), stage)
    assert_allclose(run("y = Sin(x)\nd = grad(y, x)\noutput y, d"), [np.cos(X), slope], rtol=1e-5)


PLUGIN = """
import gradc
gradc.register_op("Twice", lambda x: x + x)
gradc.register_pass("keep", lambda function: function)
"""


@pytest.fixture
def graph(tmp_path):
    (tmp_path / "twice_plugin.py").write_text(PLUGIN)
    (tmp_path / "graph.txt").write_text("input x: f32[3]\ny = Twice(x)\noutput y")
    return str(tmp_path / "graph.txt")


@pytest.mark.parametrize(("command", "flags"), [(gradc_command, []), (gradc_opt, ["--keep"])])
def test_the_commands_load_a_file(command, flags, graph, tmp_path, capfd):
    plugin = str(tmp_path / "twice_plugin.py")
    assert command.main([graph, *flags, "--plugin", plugin, "--emit=hlo"]) == 0
    assert "stablehlo.add %arg0, %arg0" in capfd.readouterr().out


def test_an_installed_plugin_is_found(graph, tmp_path, monkeypatch):
    (folder := tmp_path / "twice-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: twice\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text("[gradc.plugins]\ntwice = twice_plugin\n")
    assert gradc_command.main([graph]) == 1
    monkeypatch.syspath_prepend(tmp_path)
    plugins._load_installed.cache_clear()
    assert gradc_command.main([graph]) == 0


def test_a_broken_plugin_is_named(graph, capfd):
    assert gradc_command.main([graph, "--plugin", graph]) == 1
    assert "graph.txt: error: the plug-in failed: SyntaxError" in capfd.readouterr().err
