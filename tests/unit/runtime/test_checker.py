"""The gradient checker passes right derivatives, fails wrong ones, and tells kinks from both."""

import numpy as np
import pytest

import gradc
from gradc.autodiff.derivatives import FORWARD_RULES
from gradc.lowering import ops
from gradc.runtime.checking import Verdict

CHAIN = """\
input x: f32[3]
param w: f32[3]
a = Exp(x) * w
b = Sin(a)
y = Sum(Tanh(b) + a, [0])
output y
"""
X = np.array([0.5, -1.0, 2.0], np.float32)


def check(body, x=X, **options):
    return gradc.check_gradients(gradc.parse(f"input x: f32[3]\n{body}\noutput y"), [x], **options)


def verdicts(report):
    return [
        (finding.verdict, finding.op, finding.order, finding.location.line)
        for finding in report.findings
    ]


def test_right_derivatives_pass_to_third_order():
    report = gradc.check_gradients(gradc.parse(CHAIN), order=3)
    assert report.findings == ()
    assert str(report) == (
        "reverse and forward modes agree with finite differences to order 3 for x, w"
    )


@pytest.mark.parametrize("factor", [-1.0, 1.001, float("nan")])
def test_a_wrong_rule_is_named_with_its_place(miswrite, factor):
    miswrite("Sin", lambda x, dy: dy * ops.Cos(x) * factor)
    with pytest.raises(gradc.Error, match="the derivative of Sin disagrees") as raised:
        gradc.check_gradients(gradc.parse(CHAIN))
    assert raised.value.location.line == 4


def test_the_first_of_two_wrong_rules_is_named(miswrite):
    miswrite("Tanh", lambda x, dy: dy)
    miswrite("Exp", lambda x, dy: dy)
    with pytest.raises(gradc.Error, match="of Exp disagrees"):
        gradc.check_gradients(gradc.parse(CHAIN))


def test_a_rule_that_is_wrong_only_at_second_order(miswrite):
    miswrite("Sin", lambda x, dy: dy * ops.StopGradient(ops.Cos(x)))
    assert check("y = Sin(x)").findings == ()
    with pytest.raises(gradc.Error, match="derivative of order 2 of Sin disagrees"):
        check("y = Sin(x)", order=2)


def test_a_wrong_forward_rule(monkeypatch):
    monkeypatch.setitem(FORWARD_RULES, "Sin", lambda op, tangents: tangents)
    with pytest.raises(gradc.Error, match=r"Sin disagrees .* forward mode gives"):
        check("y = Sin(x)")


def test_a_missing_conjugate_is_found(miswrite):
    module = gradc.parse("input z: c64[2]\ny = Sin(z)\noutput y")
    assert gradc.check_gradients(module).findings == ()
    miswrite("Sin", lambda x, dy: dy * ops.Cos(x))
    with pytest.raises(gradc.Error, match="of Sin disagrees"):
        gradc.check_gradients(module)


def test_a_gradient_that_the_graph_takes_is_checked(miswrite):
    miswrite("Sin", lambda x, dy: dy * x)
    with pytest.raises(gradc.Error, match="of Sin disagrees"):
        check("y = grad(Sin(x), x)")


@pytest.mark.parametrize("body", ["y = Relu(x)", "y = Relu(x) + 2 * Relu(-x)"])
def test_a_kink_is_not_an_error(body):
    report = check(body, np.array([0, 1, -1], np.float32))
    assert set(verdicts(report)) == {(Verdict.KINK, "Relu", 1, 2)}


def test_a_kink_nearby_is_stepped_around():
    assert check("y = Relu(x - 1)", np.array([1 + 2e-6, 2, 0], np.float32)).findings == ()


def test_a_kink_does_not_hide_a_wrong_rule(miswrite):
    miswrite("Relu", lambda x, dy: dy * ops.Cast(x > 0, DstT=x.dtype) * 2)
    with pytest.raises(gradc.Error, match="of Relu disagrees"):
        check("y = Sum(Relu(x), [0])", np.array([0, 1, -1], np.float32))


def test_stop_gradient_is_a_convention_and_hides_nothing(miswrite):
    body = "y = Sin(x) + StopGradient(Exp(x))"
    assert verdicts(check(body)) == [(Verdict.CONVENTION, "StopGradient", 1, 2)]
    miswrite("Sin", lambda x, dy: dy)
    with pytest.raises(gradc.Error, match="of Sin disagrees"):
        check(body)


def looping(step):
    return (
        f"def step(i, a) {{ return i + 1, {step} }}\n"
        "def more(i, a) { return i < 3 }\n"
        "_, y = While([0, x], cond=more, body=step)"
    )


def test_a_wrong_rule_inside_a_loop(miswrite):
    assert check(looping("Sin(a) * x"), order=2).findings == ()
    miswrite("Sin", lambda x, dy: dy)
    with pytest.raises(gradc.Error, match="of Sin disagrees") as raised:
        check(looping("Sin(a) * x"))
    assert raised.value.location.line == 2


def test_stop_gradient_inside_a_loop():
    report = check(looping("a * StopGradient(a)"))
    assert verdicts(report) == [(Verdict.CONVENTION, "StopGradient", 1, 2)]


def test_stored_variables_and_random_draws_stay_fixed():
    body = "param w: f32[3] = [1, 2, 3]\ny = Sin(x * w) * RandomUniform([3], dtype=f32)"
    report = check(body)
    assert (report.wrt, report.findings) == (("x", "w"), ())


def test_rounding_to_half_precision_does_not_spoil_the_differences():
    assert check("y = Sin(Cast(x, DstT=bf16))", order=2).findings == ()


def test_the_branch_that_is_not_chosen_may_be_nan():
    assert check("y = SelectV2(x > 0, Sqrt(x), x)", order=2).findings == ()


def test_an_inner_tensor_can_be_chosen(miswrite):
    miswrite("Exp", lambda x, dy: dy)
    assert gradc.check_gradients(gradc.parse(CHAIN), wrt="a").wrt == ("a",)
    miswrite("Sin", lambda x, dy: dy)
    with pytest.raises(gradc.Error, match="of Sin disagrees"):
        gradc.check_gradients(gradc.parse(CHAIN), wrt="a")


def test_a_nan_output_is_refused_where_it_arises():
    with pytest.raises(gradc.Error, match="Log gives NaN for these inputs") as raised:
        check("a = Log(x)\ny = a * 2")
    assert raised.value.location.line == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 0}, "whole number from 1 up"),
        ({"tolerance": -1}, "between 0 and 1"),
        ({"inputs": [X]}, "a value for each of x, w"),
        ({"inputs": {"xx": X}}, "no input or variable named 'xx'; did you mean 'x'"),
        ({"inputs": {"x": X[:2]}}, r"'x' must be f32\[3\]"),
        ({"wrt": "q"}, "nothing matches 'q'"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.check_gradients(gradc.parse(CHAIN), **options)


def test_a_graph_without_floats_is_refused():
    with pytest.raises(gradc.Error, match="nothing to check: no output is floating point"):
        check("y = x > 0")
