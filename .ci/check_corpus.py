"""Runs the corpus checker, and also requires that no failure is a wrong number.

    python .ci/check_corpus.py CHECK.PY CORPUS [the checker's flags]

A case may fail only with a gradc.Error, or where its record is one of those known to be wrong.
"""

from __future__ import annotations

import re
import subprocess
import sys

_FAILURE = re.compile(r"FAIL (\S+) \[(\w+)\] (\w+)")
_REFUSALS = ("Error", "UnsupportedError")

# Finite differences contradict these records. docs/differences.md says why, and the unit tests
# check the true values.
_WRONG_RECORDS = {
    "FusedBatchNormGrad/2": ["hvp"],
    "FusedBatchNormGradV2/2": ["hvp"],
    "FusedBatchNormGradV3/0": ["hvp"],
    "FusedBatchNormGradV3/8": ["hvp"],
    "FakeQuantWithMinMaxArgsGradient/0": ["vjp", "jvp"],
    "FakeQuantWithMinMaxVarsGradient/0": ["vjp", "jvp"],
    "FakeQuantWithMinMaxVarsPerChannelGradient/0": ["vjp", "jvp"],
    "ResizeBilinearGrad/0": ["vjp", "jvp"],
}


def main() -> int:
    finished = subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.PIPE, text=True)
    print(finished.stdout, end="")
    wrong = [
        f"{case} [{check}]"
        for case, check, kind in _FAILURE.findall(finished.stdout)
        if kind not in _REFUSALS and check not in _WRONG_RECORDS.get(case, ())
    ]
    if wrong:
        print(f"failed without a refusal: {', '.join(wrong)}")
    return 1 if wrong else finished.returncode


if __name__ == "__main__":
    sys.exit(main())
