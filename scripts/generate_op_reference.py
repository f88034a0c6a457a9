"""Writes docs/ops.md, and the table of operands that must be constant. With --check, compares.

Run it after adding an op or a sample.
"""

from __future__ import annotations

import argparse
import importlib
import json
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gradc.compiler.errors import Error
from gradc.compiler.files import write_together
from gradc.compiler.ir import Op, call
from gradc.compiler.signatures import find_signature
from gradc.lowering.bounded.policy import Bounding
from gradc.lowering.builder import Builder
from gradc.lowering.folding import known
from gradc.reports.onnx_reference import onnx_ops
from gradc.reports.reference import CONSTANT_OPERANDS, Entry, all_entries

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "ops.md"
INTRODUCTION = """\
# Supported ops

<!-- scripts/generate_op_reference.py writes this page. -->

gradc supports {total} ops: TensorFlow's, and [its own layers](language.md#layers).
`gradc ops` lists them, and `gradc ops NAME` shows one.
A signature is written as [the text language](language.md) calls the op: `[T]` is a list of tensors,
and `<kind>` marks an attribute that has no default. An operand listed as constant may be computed,
but not from run-time data. Other shapes and counts may be, which gives
[bounded sizes](symbolic-sizes.md#bounded-sizes). [ONNX's ops](#onnxs-ops) follow the table.

| derivative | meaning | ops |
| --- | --- | --- |
| has a rule | a formula, with TensorFlow's gradient op if there is one | {counts[has a rule]} |
| expands | the derivative of the simpler ops that define it | {counts[expands]} |
| zero | its results are integers, or piecewise constant | {counts[zero]} |
| refuses | differentiating it is an error | {counts[refuses]} |
| through what it becomes on import | a call, loop, branch, variable or list | {structural} |

| op | signature | takes | derivative | limits |
| --- | --- | --- | --- | --- |
"""
ONNX_OPSET = 29  # It is fixed, so that the page does not change with the onnx package.
ONNX_SECTION = """
## ONNX's ops

These are the ops of opsets 7 to {opset}, each with the meaning of its version. They become the ops
above, and have their derivatives. [ONNX and PyTorch](onnx.md#limits) has the limits.

Converted directly:

{converted}

Expanded from the function body that the standard gives:

{expanded}

From ONNX Runtime's optimizer:

{of_other_domains}

Refused, as are all ops of other domains:

{refused}
"""


def _takes_data(op: Op, index: int) -> bool:
    """Whether the op can be built with this operand fed, and the others as they are."""
    with Builder(bounding=Bounding(max_size=64)) as builder:
        operands = [
            builder.parameter(operand.type)
            if position == index or (array := known(operand)) is None
            else builder.constant(array)
            for position, operand in enumerate(op.operands)
        ]
        try:
            call(op.name, *operands, **op.attrs)
        except Error:
            return False
    return True


def _constant_operands(sample: Any) -> Iterator[str]:
    signature = find_signature(sample.op)
    for op in sample.module().main.ops[-1:]:
        if signature is not None and op.name == sample.op:
            for index, argument in enumerate(signature.arguments_of(len(op.operands))):
                if op.operands[index].op is not None and not _takes_data(op, index):
                    yield argument.name


def constant_operands_table() -> str:
    sys.path.insert(0, str(ROOT / "tests" / "unit"))
    found: dict[str, dict[str, None]] = {}
    for sample in importlib.import_module("samples").all_samples():
        for name in _constant_operands(sample):
            found.setdefault(sample.op, {})[name] = None
    rows = [f'"{op}": {json.dumps(list(found[op]))}' for op in sorted(found)]
    return "{\n" + ",\n".join(rows) + "\n}\n"


def _row(entry: Entry) -> str:
    signature = f"`{entry.signature.removeprefix(entry.name)}`".replace("``", "")
    cells = [entry.name, signature, "; ".join(entry.choices), entry.derivative]
    return f"| {' | '.join([*cells, '; '.join(entry.limits)])} |\n"


def page() -> str:
    entries = all_entries()
    counts = Counter(entry.derivative.partition(":")[0] for entry in entries)
    structural = counts["through what it becomes on import"]
    introduction = INTRODUCTION.format(total=len(entries), counts=counts, structural=structural)
    return introduction + "".join(map(_row, entries)) + _onnx_section()


def _onnx_section() -> str:
    groups = onnx_ops(ONNX_OPSET)._asdict()
    lists = {group: textwrap.fill(", ".join(names) + ".", 100) for group, names in groups.items()}
    return ONNX_SECTION.format(opset=ONNX_OPSET, **lists)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    only_check = parser.parse_args(argv).check
    # The page reads the table, so the table comes first.
    for path, generate in ((CONSTANT_OPERANDS, constant_operands_table), (PAGE, page)):
        contents = generate().encode()
        if not only_check:
            write_together({path: contents})
        elif path.read_bytes() != contents:
            print(f"{path.name} is out of date: run `make generate`")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
