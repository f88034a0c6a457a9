"""How the library of kernels is built and found, and what happens without it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from harness import normal

import gradc
from gradc.runtime import kernels, xla

SOURCES = Path(kernels.kernels.__file__).parent
DENSE = "input x: f32[64, 96]\ninput w: f32[96, 80]\ny = x @ w\noutput y"
needs_kernels = pytest.mark.skipif(
    kernels.instruction_set() == "none" or not shutil.which("g++"), reason="there are no kernels"
)

# For each structure: XLA's name for it, and XLA's name for each field that the kernels use.
LAYOUTS = {
    "Extension": ("Base", {"type": "type", "next": "next"}),
    "Version": ("Api_Version", {"major_version": "major_version"}),
    "Metadata": ("Metadata", {"version": "api_version", "traits": "traits"}),
    "MetadataExtension": ("Metadata_Extension", {"metadata": "metadata"}),
    "Buffer": ("Buffer", {"data": "data"}),
    "Buffers": ("Args", {"size": "size", "buffers": "args"}),
    "Array": ("Array", {"data": "data"}),
    "Attributes": ("Attrs", {"arrays": "attrs"}),
    "NewError": ("Error_Create_Args", {"message": "message", "code": "errc"}),
    "Schedule": ("ThreadPool_Schedule_Args", {"context": "ctx", "task": "task", "data": "data"}),
    "CountThreads": ("ThreadPool_NumThreads_Args", {"context": "ctx", "count": "num_threads"}),
    "Api": (
        "Api",
        {
            "new_error": "XLA_FFI_Error_Create",
            "schedule": "XLA_FFI_ThreadPool_Schedule",
            "count_threads": "XLA_FFI_ThreadPool_NumThreads",
        },
    ),
    "CallFrame": (
        "CallFrame",
        {"api": "api", "context": "ctx", "results": "rets", "attributes": "attrs"},
    ),
}


@needs_kernels
def test_the_structures_are_laid_out_as_in_xla():
    lines = ['#include "xla_abi.h"', '#include "xla/ffi/api/c_api.h"', "using namespace xla_abi;"]
    # Its name differs between releases.
    lines.append("using XLA_FFI_Base = decltype(XLA_FFI_Metadata_Extension::extension_base);")
    for own, (theirs, fields) in LAYOUTS.items():
        lines += [
            f"static_assert(offsetof({own}, {field}) == offsetof(XLA_FFI_{theirs}, {other}));"
            for field, other in fields.items()
        ]
    command = ["g++", "-fsyntax-only", "-xc++", "-", f"-I{SOURCES}", f"-I{jax.ffi.include_dir()}"]
    compiled = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr


@pytest.fixture
def choose(monkeypatch):
    def set_variable(value):
        monkeypatch.setenv("GRADC_KERNELS", value)
        kernels.instruction_set.cache_clear()

    yield set_variable
    kernels.instruction_set.cache_clear()


def test_without_kernels_only_stablehlo_runs(choose):
    choose("none")
    run = gradc.compile(gradc.parse(DENSE))
    x, w = normal(64, 96, dtype=np.float32), normal(96, 80, dtype=np.float32)
    assert "gradc_" not in xla.optimized_hlo_text(run._executable)
    np.testing.assert_allclose(run(x, w)[0], x @ w, atol=1e-4)


def test_an_unknown_instruction_set_is_refused(choose):
    choose("sse")
    with pytest.raises(gradc.Error, match="GRADC_KERNELS is one of avx512, avx2, none, not 'sse'"):
        gradc.compile(gradc.parse(DENSE))


@pytest.mark.parametrize("target", [None, "cpu", "gpu"])
def test_exported_code_calls_no_kernel(target):
    assert "custom_call" not in gradc.lower(gradc.parse(DENSE), target=target).as_text()


def test_a_file_cannot_call_a_kernel(tmp_path):
    (tmp_path / "call.mlir").write_text("""
        func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
          %y = stablehlo.custom_call @gradc_softmax(%x) : (tensor<8xf32>) -> tensor<8xf32>
          return %y : tensor<8xf32>
        }""")
    with pytest.raises(gradc.Error, match="gradc_softmax"):
        gradc.lower(gradc.load(tmp_path / "call.mlir"))


@pytest.mark.slow
@needs_kernels
def test_the_kernels_at_the_other_width(tmp_path):
    """A processor without AVX-512 runs vectors of that width in halves."""
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("test_kernels.py")]
    if kernels.instruction_set() == "avx2":
        library = tmp_path / "wide.so"
        flags = [f"@{SOURCES}/flags", "-mavx2", "-mfma", "-DGRADC_EMULATE_AVX512"]
        source = SOURCES / "avx512.cc"
        subprocess.run(["g++", *flags, "-shared", "-fPIC", source, "-o", library], check=True)
        command.append(f"--kernels={library}")
    environment = {**os.environ, "GRADC_KERNELS": "avx2"}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout
    assert "skipped" not in finished.stdout
