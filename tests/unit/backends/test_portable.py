"""What `lower` gives besides text: versioned bytecode, the MLIR module, and an export."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import assert_close
from jaxlib.mlir import ir

import gradc

MODULE = gradc.grad(
    gradc.parse("input x: f32[2]\nparam w: f32[] = 3.0\ny = Tan(x * w)\noutput y"), ["w"]
)
X = np.float32([0.1, 0.2])
EXPECTED = [np.tan(3 * X), np.sum(X / np.cos(3 * X) ** 2)]


def assert_expected(results):
    for result, expected in zip(results, EXPECTED, strict=True):
        assert_close(result, expected)


@pytest.mark.parametrize("version", [None, "1.0.0"])  # The older one has no op for the tangent.
def test_bytecode_reads_back(version, tmp_path):
    lowered = gradc.lower(MODULE)
    text = lowered.as_text()
    (tmp_path / "f").write_bytes(artifact := lowered.as_bytecode(version))
    assert f"StableHLO_v{version or ''}".encode() in artifact[:32]
    assert lowered.as_text() == text
    assert_expected(gradc.compile(gradc.load(tmp_path / "f"))(X, w=3.0))


@pytest.mark.parametrize("version", ["0.1.0", "99.0.0", "1.0", "new"])
def test_a_version_that_cannot_be_written(shell, version):
    code, _, err = shell(f"gradc model.txt --emit=bytecode --stablehlo-version {version} -o out")
    assert code == 1 and f"version '{version}'; jaxlib writes 0.9.0 to " in err
    assert not Path("out").exists()


def test_bytecode_and_weights_run_from_the_command_line(shell):
    Path("net.txt").write_text("input x: f32[2]\nparam w: f32[] = 3.0\ny = x * w\noutput y")
    np.save("x.npy", np.float32([1, 2]))
    assert shell("gradc net.txt --wrt w --emit=bytecode --weights w -o net.mlirbc").code == 0
    outcome = shell("gradc run net.mlirbc --weights w --data x.npy")
    assert outcome == (0, "y: f32[2] = [3. 6.]\ngrad_w: f32[] = 3.\n", "")


def test_the_mlir_module_is_jaxlibs():
    module = gradc.lower(MODULE).mlir_module
    assert isinstance(module, ir.Module) and module.operation.verify()


@pytest.mark.parametrize(("target", "platforms"), [(None, 4), ("cpu", 1)])
def test_the_export_runs(target, platforms):
    exported = gradc.lower(MODULE, target=target).as_exported()
    assert len(exported.platforms) == platforms
    assert_expected(exported.call(X, *MODULE.variables.values()))


@pytest.mark.slow
def test_the_export_runs_without_gradc(tmp_path):
    (tmp_path / "f").write_bytes(gradc.lower(MODULE).as_exported().serialize())
    program = """
import sys
sys.modules["gradc"] = None
import jax, numpy as np
exported = jax.export.deserialize(bytearray(open("f", "rb").read()))
np.savez("out.npz", *exported.call(np.float32([0.1, 0.2]), np.float32(3)))
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert_expected(np.load(tmp_path / "out.npz").values())
    assert_expected(gradc.compile(gradc.load(tmp_path / "f"))(X, *MODULE.variables.values()))
