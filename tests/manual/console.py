"""Runs a command of the manual, from the script that holds its page's code."""

import doctest
import subprocess


def check_command(command, shown):
    """The output must be the one that the page shows, if any. There, `...` stands for any text."""
    arguments = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    report = f"$ {command}\n{done.stdout}"
    assert done.returncode == int("error:" in shown), report
    if shown:
        assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), report
