"""Runs the corpus checker, and also requires that no failure is a wrong number.

    python .ci/check_corpus.py CHECK.PY CORPUS [the checker's flags]

A case may fail only with a gradc.Error.
"""

from __future__ import annotations

import re
import subprocess
import sys

_FAILURE = re.compile(r"FAIL (\S+) \[(\w+)\] (\w+)")
_REFUSALS = ("Error", "UnsupportedError")


def main() -> int:
    finished = subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.PIPE, text=True)
    print(finished.stdout, end="")
    wrong = [
        f"{case} [{check}]"
        for case, check, kind in _FAILURE.findall(finished.stdout)
        if kind not in _REFUSALS
    ]
    if wrong:
        print(f"failed without a refusal: {', '.join(wrong)}")
    return 1 if wrong else finished.returncode


if __name__ == "__main__":
    sys.exit(main())
