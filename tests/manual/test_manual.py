"""The commands and code in the docs run, and so do the examples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text())
]

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def execute(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "GRADC_CACHE_MB": "0", "PYTHONSAFEPATH": ""}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def commands(block):
    """Each command, with its continuation lines, and the output that the page shows for it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, folder):
    # One script keeps a page's names alive between its blocks, with its commands run in turn.
    script = ["from console import check_command as _check_command"]
    for kind, block in BLOCK.findall(page.read_text()):
        calls = [f"_check_command({command!r}, {shown!r})" for command, shown in commands(block)]
        script += [block] if kind == "python" else calls
    shutil.copy(Path(__file__).with_name("console.py"), folder)
    (folder / "page.py").write_text("\n".join(script))
    finished = execute([sys.executable, "page.py"], folder)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example(name, folder):
    finished = execute([sys.executable, f"examples/{name}"], folder)
    if missing := re.search(r"needs the `?(\w+)`? extra", finished.stderr):
        pytest.skip(f"the {missing[1]} extra is not installed")
    if "Hugging Face cannot be reached" in finished.stderr:
        pytest.skip("Hugging Face cannot be reached")
    assert finished.returncode == 0, finished.stderr
