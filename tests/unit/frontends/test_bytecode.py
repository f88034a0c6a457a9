"""MLIR bytecode, damaged and sound, and the versioned dialect that artifacts are written in."""

import io

import numpy as np
import pytest
from harness import assert_close, run

import gradc
from gradc.compiler.mlir_context import run_passes
from gradc.lowering.mlir import parse_stablehlo

# `y = Tanh(x) * 2` as an artifact of StableHLO 1.13.7.
ARTIFACT = bytes.fromhex(
    "4d4cef520d537461626c65484c4f5f76312e31332e3700011f0501050f01030b030d0f13171b1f23033b1f0d0103"
    "07031d0b0f130b0b0f130b0b0b1f170b0f030d13070f171307027d1f1d130303070d0303091d15230703030f0d03"
    "03111d171d191d1b1f050900000040290101011b27011f090129030d030929010311030103012903010b1d047705"
    "0150010107046703010503500103070453030b17030100054201050305074601070301030109460109030103030b"
    "060103010505070d04010309060301050100fd1d030b0505171519291119110f0b116275696c74696e0076686c6f"
    "006d6f64756c650066756e635f763100636f6e7374616e745f76310074616e685f76320062726f6164636173745f"
    "696e5f64696d5f7631006d756c7469706c795f76310072657475726e5f76310067726164632e6e616d6500780079"
    "006d61696e000008210b0501010b050b0d131503170319031d"
)
X = np.float32([0.5, -1, 2])


def changed(index, byte):
    return ARTIFACT[:index] + bytes([byte]) + ARTIFACT[index + 1 :]


@pytest.mark.parametrize(
    "damaged",
    [
        pytest.param(changed(85, 33), id="segmentation fault"),
        pytest.param(changed(78, 5), id="hang", marks=pytest.mark.slow),
        pytest.param(changed(5, 255), id="writer"),
        pytest.param(changed(323, 255), id="name"),
        pytest.param(ARTIFACT[:200], id="cut short"),
    ],
)
def test_damage_is_refused_and_the_process_lives_on(damaged):
    with pytest.raises(gradc.Error, match=r"^<bytes>: error: .* damaged"):
        gradc.load(damaged)


@pytest.mark.parametrize("form", ["text", "bytecode", "bare function"])
def test_a_module_of_vhlo(form):
    module = parse_stablehlo(gradc.lower(gradc.load(ARTIFACT)).as_text())
    run_passes(module, "stablehlo-legalize-to-vhlo,vhlo-to-version{target=1.0.0}")
    bytecode = io.BytesIO()
    module.operation.write_bytecode(bytecode)
    contents = {
        "text": str(module).encode(),
        "bytecode": bytecode.getvalue(),
        "bare function": str(module.body.operations[0]).encode(),
    }
    assert_close(run(gradc.load(contents[form]), X)[0], np.tanh(X) * 2)
