"""The flags, outputs and exit codes of `gradc` and `gradc-opt`, run in this process."""

from pathlib import Path

import numpy as np
import pytest
from conftest import MODEL
from harness import assert_close

from gradc.passes.pipeline import PASSES


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gradc model.txt", '%arg0: tensor<2xf32> {gradc.name = "x"}'),
        ("gradc model.txt --emit=stablehlo --input x=f32[3,2]", "%arg0: tensor<3x2xf32>"),
        ("gradc model.txt --emit=graph --output z", "z = AddV2(x, w)  # f32[2]\noutput z\n"),
        ("gradc model.txt --emit=graph --wrt x --of z", "grad_x = grad([z], [x])"),
        ("gradc model.txt --emit=grad", "output y, z, grad_w\n"),
        ("gradc model.txt --emit=grad --wrt '*'", "ReluGrad("),
        ("gradc model.txt --emit=mhlo", "mhlo.multiply"),
        ("gradc model.txt --emit=xla-hlo", "ENTRY"),
        ("gradc model.txt --emit=optimized-hlo", "is_scheduled=true"),
        ("gradc --version", "gradc 0."),
        ("gradc run model.txt --data in.npz", "y: f32[] = 8.\nz: f32[2] = [3. 6.]\n"),
        ("gradc info model.txt", "unsupported ops:\n  none"),
        ("gradc ops", "\nConv2D "),
        ("gradc ops Sum", "Sum(input: T, reduction_indices: Tidx, keep_dims=false) -> output: T"),
        ("gradc-opt model.txt", "Relu("),
        ("gradc-opt model.txt --emit=hlo", "stablehlo.multiply"),
    ],
)
def test_output(shell, line, expected):
    code, out, err = shell(line)
    assert (code, err) == (0, "")
    assert expected in out


@pytest.mark.parametrize(
    ("line", "code", "expected"),
    [
        ("gradc", 2, "required: FILE"),
        ("gradc model.txt --emit=png", 2, "invalid choice: 'png'"),
        ("gradc model.txt --input x", 2, "is not NAME=TYPE"),
        ("gradc model.txt --input x=f32", 2, "'f32' is not a type"),
        ("gradc model.txt -O3", 2, "invalid choice"),
        ("gradc check model.txt --order 0", 2, "whole number from 1 up"),
        ("gradc-opt model.txt --no-such-pass", 2, "unrecognized arguments"),
        ("gradc missing.txt", 1, "missing.txt: error: cannot read the file"),
        ("gradc model.txt --wrt q", 1, "nothing matches 'q'"),
        ("gradc model.txt --of y", 1, "needs --wrt"),
        ("gradc model.txt -o missing/out.mlir", 1, "missing/out.mlir: error: cannot write"),
        ("gradc run model.txt --data model.txt", 1, "not an .npz, .npy or"),
        ("gradc run model.txt --data in.npz --input x=f32[1]", 1, "in.npz: error: 'x' must be"),
        ("gradc ops conv2d_", 1, "did you mean 'Conv2D'?"),
    ],
)
def test_failure(shell, line, code, expected):
    outcome = shell(line)
    assert (outcome.code, outcome.out) == (code, "")
    assert expected in outcome.err


def test_standard_input_and_an_output_file(shell):
    assert shell("gradc - -o out.mlir", stdin=MODEL) == (0, "", "")
    assert Path("out.mlir").read_text() == shell("gradc model.txt").out


def test_a_refusal_leaves_the_output_file_as_it_was(shell):
    Path("out.mlir").write_text("old")
    assert shell("gradc - -o out.mlir", stdin="y = ").code == 1
    assert Path("out.mlir").read_text() == "old"


def test_only_o0_keeps_a_neutral_op(shell):
    counts = [shell(f"gradc model.txt -O{level}").out.count("multiply") for level in (0, 1)]
    assert counts == [2, 1]


def test_run_saves_gradients(shell):
    assert shell("gradc run model.txt --data in.npz --wrt trainable -o out.npz").code == 0
    with np.load("out.npz") as saved:
        assert saved.files == ["y", "z", "grad_w"]
        assert_close(saved["grad_w"], [0, 2])


def test_run_without_data_is_seeded_and_says_so(shell):
    first, again, other = (shell(f"gradc run model.txt --seed {seed}") for seed in (1, 1, 2))
    assert "the inputs are random (seed 1)" in first.err
    assert first.out == again.out != other.out


def test_check_passes_a_kink_with_a_note(shell):
    code, out, err = shell("gradc check model.txt --data in.npz --order 2")
    assert code == 0
    assert "agree with finite differences to order 2 for x, w" in out
    assert "model.txt:3:9: note: Relu has a kink here" in err


def test_check_fails_a_wrong_rule(shell, miswrite):
    miswrite("Relu", lambda x, dy: 2 * dy)
    code, out, err = shell("gradc check model.txt")
    assert (code, out) == (1, "")
    assert "model.txt:3:9: error: the derivative of Relu disagrees" in err


def test_opt_lists_every_pass(shell):
    listed = [line.split()[0] for line in shell("gradc-opt --list-passes").out.splitlines()]
    assert {f"--{name}" for name in ("prune", "specialize", *PASSES)} <= set(listed)


def test_opt_runs_and_reports_the_passes_that_a_pass_needs(shell):
    err = shell("gradc-opt model.txt --simplify --print-after-all --timing").err
    assert err.index("# After legalize") < err.index("ms  simplify") < err.index("# After simplify")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"# expected-error@+1 {{{{wrong}}}}\n{MODEL}", 'expected error "wrong" was not produced'),
        ("y = q\noutput y", "unexpected error: 'q' is not defined"),
    ],
)
def test_verifying_diagnostics_can_fail(shell, text, complaint):
    code, _, err = shell("gradc-opt - --verify-diagnostics", stdin=text)
    assert code == 1
    assert complaint in err
