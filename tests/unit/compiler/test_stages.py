"""`--timing`, progress on a terminal, and what a compilation leaves alone."""

import gc
import io
import subprocess
import sys
import threading
import warnings

import pytest
from conftest import MODEL

import gradc
from gradc.compiler.stages import stage
from gradc.tools import progress


@pytest.mark.parametrize(
    ("line", "last"),
    [("gradc model.txt", ["print"]), ("gradc run model.txt --data in.npz", ["compile", "run"])],
)
def test_timing_lists_the_stages_in_order(shell, line, last):
    code, out, err = shell(f"{line} --wrt x --timing")
    expected = ["read", "specialize", "differentiate", "legalize", "emit", *last, "total"]
    listed = [row.split(" ms  ")[1] for row in err.splitlines()]
    assert [name for name in listed if name in expected] == expected
    assert (code, out) == shell(f"{line} --wrt x")[:2]


class Screen(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal
        self.written = threading.Event()

    def flush(self):
        self.written.set()


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE", 0)

    def attach(is_terminal):
        monkeypatch.setattr(sys, "stderr", Screen(is_terminal))
        return sys.stderr

    return attach


def test_progress_is_shown_on_a_terminal_and_erased(screen):
    terminal = screen(is_terminal=True)
    with progress.stages_shown(timing=False), stage("legalize"):
        assert terminal.written.wait(60)
    assert "gradc: legalize (" in terminal.getvalue()
    assert terminal.getvalue().endswith(" s)\r\x1b[K")


def test_a_warning_does_not_share_a_line_with_progress(screen, monkeypatch):
    terminal = screen(is_terminal=True)
    monkeypatch.setattr(warnings, "showwarning", lambda *warning: terminal.write("careful\n"))
    with progress.stages_shown(timing=False), stage("read"):
        assert terminal.written.wait(60)
        warnings.showwarning("careful", UserWarning, "", 0)
    assert " s)\r\x1b[Kcareful\n" in terminal.getvalue()


def test_progress_is_not_written_to_a_file(screen):
    file = screen(is_terminal=False)
    with progress.stages_shown(timing=False), stage("legalize"):
        file.written.wait(0.3)
    assert file.getvalue() == ""


@pytest.mark.parametrize("is_enabled", [False, True])
def test_the_collector_is_left_as_it_was(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        gradc.lower(gradc.grad(gradc.parse(MODEL), "x"))
        with pytest.raises(gradc.Error):
            gradc.parse("y = Missing(1)\noutput y")
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_lowering_a_text_imports_neither_jax_nor_protobuf():
    script = f"import gradc, sys; gradc.lower(gradc.parse({MODEL!r})); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "gradc.lowering.emitter" in modules
    assert not {"jax", "google.protobuf", "scipy"} & set(modules)
