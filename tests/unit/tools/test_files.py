"""A command writes all of its files or none, never over what it reads, and checks its data."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sample_model import write_model

import gradc
from gradc.compiler import files

WEIGHTED = "input x: f32[20]\nparam w: f32[20] = Range(0., 20, 1)\ny = x * w\noutput y\n"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "gradc model.txt -o model.txt",
        "gradc model.txt -o soft",
        "gradc model.txt -o hard",
        "gradc model.txt --weights model.txt",
        "gradc model.txt --weights new -o ./new",
        "gradc model.txt --weights old -o missing/out",
        "gradc model.txt --weights old -o saved",
        "gradc model.txt --weights old -o loop",
        "gradc model.txt --weights missing/w -o old",
        "gradc model.txt --plugin plugin.py -o plugin.py",
        "gradc run model.txt -o model.txt",
        "gradc-opt model.txt -o model.txt",
        "gradc-opt model.txt --split-input-file -o soft",
        "gradc saved -o saved/saved_model.pb",
        "gradc saved --weights saved/variables/variables.index",
        "gradc saved -o saved/variables/variables.data-00000-of-00001",
    ],
)
def test_a_refused_command_leaves_every_file_as_it_was(shell, command):
    write_model(Path("saved"))
    Path("old").write_text("old")
    Path("plugin.py").write_text("# Nothing.")
    Path("soft").symlink_to("model.txt")
    Path("hard").hardlink_to("model.txt")
    Path("loop").symlink_to("loop")
    before = contents()
    outcome = shell(command)
    assert outcome.code == 1
    assert "would overwrite" in outcome.err or "cannot write the file" in outcome.err
    assert contents() == before


def test_a_failed_rename_is_undone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("first").write_text("old")
    rename = Path.replace

    def refuse_last(source, target):
        if Path(target).name == "last":
            raise PermissionError(1, "Operation not permitted")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refuse_last)
    with pytest.raises(gradc.Error, match="last: error: cannot write the file"):
        files.write_together({Path(name): b"new" for name in ("first", "second", "last")})
    assert contents() == {Path("first"): b"old"}


def test_a_file_is_synced_before_it_is_renamed(tmp_path, monkeypatch):
    was_there = []
    monkeypatch.setattr(os, "fsync", lambda _: was_there.append((tmp_path / "out").exists()))
    files.write_together({tmp_path / "out": b"new"})
    assert was_there == [False]


@pytest.mark.parametrize("redirection", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
def test_a_descriptor_is_appended_to(shell, redirection):
    Path("log").write_text("keep\n")
    program = Path(sys.executable).with_name("gradc")
    subprocess.run(["bash", "-c", f"{program} model.txt -o {redirection}"], check=True)
    assert Path("log").read_text() == "keep\n" + shell("gradc model.txt").out


@pytest.mark.parametrize(
    "command",
    [
        "gradc /dev/zero",
        "gradc-opt /dev/zero --split-input-file",
        "gradc run model.txt --weights /dev/zero",
        "gradc run model.txt --data /dev/zero",
    ],
)
def test_an_endless_file_is_refused_at_once(shell, command):
    outcome = shell(command)
    assert (outcome.code, outcome.err.partition(": ")[0]) == (1, "/dev/zero")


@pytest.mark.parametrize(
    ("declared", "shape", "fits"),
    [
        ("batch, 1", (4, 1), True),
        ("batch, 1", (4,), False),
        ("batch, 1", (1, 1), False),
        ("batch, 1", (4, 3), False),
        ("?, 1", (4, 3), False),
        ("`2*batch`, 1", (8, 1), True),
        ("`2*batch`, 1", (1, 1), False),
    ],
)
def test_data_must_fit_a_shape_that_is_partly_open(shell, declared, shape, fits):
    np.savez("in.npz", x=np.ones((4, 1), np.float32), t=np.ones(shape, np.float32))
    program = f"input x: f32[batch, 1]\ninput t: f32[{declared}]\ny = x * Sum(t, [0])\noutput y"
    for command in ("run", "check"):
        outcome = shell(f"gradc {command} - --data in.npz", program)
        assert (outcome.code == 0, "in.npz: error: 't' must be" in outcome.err) == (fits, not fits)


def test_weights_can_be_elided(shell):
    assert "19.0" in shell("gradc - --emit=grad", WEIGHTED).out
    printed = shell("gradc - --emit=grad --elide-weights", WEIGHTED).out
    assert "param w: f32[20] = Const(..., dtype=f32, shape=[20])" in printed
    assert "needs --emit=graph" in shell("gradc - --elide-weights", WEIGHTED).err


def test_info_suggests_the_plugin_that_it_was_given(shell):
    Path("plugin.py").write_text("# Nothing.")
    assert (
        "gradc model.txt --plugin plugin.py" in shell("gradc info model.txt --plugin plugin.py").out
    )
