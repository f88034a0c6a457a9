"""Every way to compile runs a plug-in's pass once, and the verifier names a pass that errs."""

from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from harness import assert_close

import gradc
from gradc import ops
from gradc.compiler.ir import call
from gradc.lowering import hlo
from gradc.lowering.builder import current
from gradc.passes.pipeline import PASSES
from gradc.runtime.debugging import check_run

pytestmark = pytest.mark.usefixtures("scratch_registries")
RELU = "param w: f32[] = -1\ny = Relu(w)\noutput y"
SLOPE = 1 / (1 + np.e)  # Of Softplus at -1.


def register(name, visit, stage="graph"):
    gradc.register_pass(name, lambda function: gradc.rewrite(function, visit), stage)


def soften(op, operands):
    return [ops.Softplus(*operands)] if op.name == "Relu" else None


def double_sines(op, operands):
    return [2.0 * current().copy(op, operands)[0]] if op.name.endswith(("Sin", "sine")) else None


def test_a_step_descends_the_gradient_that_grad_gives():
    register("soften", soften)
    module = gradc.parse(RELU)
    assert_close(gradc.compile(gradc.grad(module, "w"))()[1], SLOPE)
    step = gradc.train_step(module)
    assert_close(gradc.compile(step)(**step.initial, learning_rate=1.0)[0], -1 - SLOPE)


@pytest.mark.parametrize("stage", ["graph", "grad", "hlo"])
def test_no_way_to_run_a_step_repeats_a_pass(stage):
    register("double", double_sines, stage)
    step = gradc.train_step(gradc.parse("param w: f32[] = 1\ny = Sin(w)\noutput y"))
    arguments = {**step.initial, "learning_rate": np.float32(0)}
    function = gradc.as_jax(step)
    mapped = jax.vmap(lambda w: function(**{**arguments, "w": w}))(np.ones(1, np.float32))
    for loss in (gradc.compile(step)(**arguments)[-1], function(**arguments)[-1], mapped[-1][0]):
        assert_close(loss, 2 * np.sin(1))


def test_the_checker_and_the_debugger_run_a_pass_once():
    seen = []
    gradc.register_pass("count", lambda function: seen.append(function) or function)
    module = gradc.parse("input x: f64[]\ny = Sin(x)\noutput y")
    gradc.check_gradients(module)
    assert len(seen) == 1
    check_run(module, {"x": np.float64(1)})
    assert len(seen) == 2


@pytest.mark.parametrize("form", ["graph", "grad", "dot", "graphdef"])
def test_every_form_shows_what_a_pass_made(shell, form):
    register("soften", soften)
    assert shell(f"gradc model.txt --emit={form} -o out").code == 0
    assert b"Softplus" in Path("out").read_bytes()


def narrowed(op, operands):
    return [ops.Cast(operands[0], DstT="f16")] if op.name == "Relu" else None


def unbroadcast(op, operands):
    return [hlo.constant(1.0)] if op.name == "stablehlo.maximum" else None


def differentiated(op, operands):
    return call("grad", *operands, *operands, ys=1, xs=1) if op.name == "Relu" else None


@pytest.mark.parametrize(
    ("visit", "stage", "cause"),
    [
        (narrowed, "graph", r"3:5: error: pass bad left invalid IR: Mul needs the operands \(f32"),
        (unbroadcast, "hlo", "pass bad left invalid IR: stablehlo.multiply needs operands of one"),
        (differentiated, "grad", "pass bad left invalid IR: grad is not legal at the stage GRAD"),
    ],
)
def test_the_verifier_names_the_pass(visit, stage, cause):
    register("bad", visit, stage)
    with pytest.raises(gradc.Error, match=cause):
        gradc.lower(gradc.parse("input x: f32[2]\nh = Relu(x)\ny = h * x\noutput y"))


def test_the_verifier_checks_scopes():
    gradc.register_pass("bad", lambda function: replace(function, ops=function.ops[::-1]))
    with pytest.raises(gradc.Error, match=r"pass bad .* Sin reads a value that is not defined"):
        gradc.lower(gradc.parse("input x: f32[2]\ny = Sin(Relu(x))\noutput y"))


def test_verify_each_checks_the_passes_of_gradc(shell, monkeypatch):
    monkeypatch.delenv("GRADC_VERIFY_EACH")
    broken = replace(PASSES["prune-loops"], run=lambda function: gradc.rewrite(function, narrowed))
    monkeypatch.setitem(PASSES, "prune-loops", broken)
    assert shell("gradc-opt model.txt --prune-loops").code == 0
    outcome = shell("gradc-opt model.txt --prune-loops --verify-each")
    assert outcome.code == 1
    assert "internal error: pass prune-loops left invalid IR" in outcome.err


def test_a_pass_may_have_the_name_of_a_flag_that_was_added_later(shell):
    register("verify-each", soften)
    assert "Softplus" in shell("gradc-opt model.txt --verify-each").out


@pytest.mark.parametrize("flag", ["prune", "functionalize", "specialize", "thread-state"])
def test_a_stage_of_importing_always_runs(shell, flag):
    assert shell(f"gradc-opt model.txt --{flag}") == shell("gradc-opt model.txt")
    assert f"--{flag:22} always runs" in shell("gradc-opt --list-passes").out
