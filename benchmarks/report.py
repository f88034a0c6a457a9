"""Turns the comparison's results into Markdown tables and a chart.

python -m benchmarks.report RESULTS.json PAGE.md    # replaces a page's figures with saved ones
"""

from __future__ import annotations

import json
import math
import re
import statistics
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from gradc.compiler.files import write_together

from .chart import bar_chart
from .models import MODELS
from .workloads import CHAINS

Figures: TypeAlias = Mapping[str, Mapping[str, Any]]  # Of one workload, by contender.

STEPPERS = {
    "tensorflow": "TensorFlow",
    "tensorflow_xla": "TensorFlow + XLA",
    "tf2jax": "tf2jax",
    "torch": "PyTorch",
    "torch_compile": "torch.compile",
    "gradc_portable": "gradc, no kernels",
    "gradc": "gradc",
}
_LABELS = {**STEPPERS, "gradc_warm": "gradc, warm cache", "gradc_onnx": "gradc, from ONNX"}
_PEERS = tuple(STEPPERS)[:-2]
_LOWERERS = ("tensorflow_xla", "tf2jax", "gradc")
_CHART = "performance.svg"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def _cell(figures: Figures, contender: str, key: str, style: str) -> str:
    own = figures.get(contender, {})
    if key in own:
        return format(own[key], style)
    return "fails" if "failure" in own else ""


def _lead(figures: Figures, key: str, rivals: Sequence[str], own: str = "gradc") -> float:
    """The best of the rivals' figures over gradc's, or NaN if either is missing."""
    best = min((figures[name][key] for name in rivals if key in figures[name]), default=math.nan)
    return float(best / figures[own].get(key, math.nan))


def _comparison(
    workloads: Mapping[str, Figures],
    key: str,
    style: str,
    contenders: Iterable[str],
    leads: Mapping[str, tuple[Sequence[str], str]],
) -> str:
    """A column for each contender, then one for each lead: its rivals and who leads them."""
    ratios = {
        name: [_lead(figures, key, *lead) for lead in leads.values()]
        for name, figures in workloads.items()
    }
    rows = [
        [
            name,
            *(_cell(figures, contender, key, style) for contender in contenders),
            *_times(ratios[name]),
        ]
        for name, figures in workloads.items()
    ]
    means = [_mean_of_known(column) for column in zip(*ratios.values(), strict=True)]
    rows.append(["geometric mean", *["" for _ in contenders], *_times(means)])
    return _table(["", *(_LABELS[contender] for contender in contenders), *leads], rows)


def _mean_of_known(ratios: Iterable[float]) -> float:
    known = [ratio for ratio in ratios if not math.isnan(ratio)]
    return statistics.geometric_mean(known) if known else math.nan


def _times(ratios: Iterable[float]) -> list[str]:
    return ["" if math.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios]


def _model_sections(models: Mapping[str, Figures]) -> dict[str, str]:
    over_lowerers = {"best peer / gradc": (_LOWERERS[:-1], "gradc")}
    over_steppers = {
        "best peer / gradc": (_PEERS, "gradc"),
        "best peer / no kernels": (_PEERS, "gradc_portable"),
    }
    over_torch = {
        "torch.compile / cold": (("torch_compile",), "gradc"),
        "PyTorch / warm": (("torch",), "gradc_warm"),
    }
    starters = (*_PEERS, "gradc", "gradc_warm")
    others = list(STEPPERS)[1:]
    errors = [
        [name, *(_cell(figures, other, "gradient_error", ".0e") for other in others)]
        for name, figures in models.items()
    ]
    steps = _comparison(models, "step_ms", ".1f", STEPPERS, over_steppers)
    return {
        "One step, in ms": f"![The time of one step on each model]({_CHART})\n\n{steps}",
        "From process start to StableHLO, in s": _comparison(
            models, "stablehlo_s", ".2f", _LOWERERS, over_lowerers
        ),
        "Peak memory up to StableHLO, in MiB": _comparison(
            models, "peak_mb", ".0f", _LOWERERS, over_lowerers
        ),
        "From process start to the first step's result, in s": _comparison(
            models, "first_step_s", ".1f", starters, over_torch
        ),
        "Peak memory up to the second step, in MiB": _comparison(
            models, "step_mb", ".0f", (*_PEERS, "gradc"), {"PyTorch / gradc": (("torch",), "gradc")}
        ),
        "Relative distance from TensorFlow's gradients": _table(
            ["", *(_LABELS[other] for other in others)], errors
        ),
    }


def _onnx_table(models: Mapping[str, Figures]) -> str:
    rows = [
        [
            name,
            *(_cell(figures, who, "step_ms", ".1f") for who in ("gradc", "gradc_onnx")),
            *_times([_lead(figures, "step_ms", ["gradc_onnx"])]),
            _cell(figures, "gradc_onnx", "gradient_error", ".0e"),
        ]
        for name, figures in models.items()
    ]
    head = ["", "from a GraphDef", "from ONNX", "ONNX / GraphDef", "distance from TensorFlow's"]
    return _table(head, rows)


def _chain_table(chains: Mapping[str, Figures]) -> str:
    columns = [
        (contender, *figure)
        for figure in (("lower_s", ".1f", "s"), ("peak_mb", ".0f", "MiB"))
        for contender in ("tf2jax", "gradc")
    ]
    rows = [
        [name, *(_cell(figures, who, key, style) for who, key, style, _ in columns)]
        for name, figures in chains.items()
    ]
    return _table(["", *(f"{who}, {unit}" for who, _, _, unit in columns)], rows)


def loop_table(runs: Sequence[Mapping[str, float]]) -> str:
    head = [
        "iterations",
        "forward, ms",
        "gradient, ms",
        "gradient, µs an iteration",
        "peak memory, MiB",
    ]
    rows = []
    for run in runs:
        per_iteration = 1e3 * run["gradient_ms"] / run["iterations"]
        numbers = run["forward_ms"], run["gradient_ms"], per_iteration, run["peak_mb"]
        rows.append([f"{run['iterations']:,}", *(f"{number:.1f}" for number in numbers)])
    return _table(head, rows)


def _among(results: Mapping[str, Any], names: Iterable[str]) -> dict[str, Figures]:
    return {name: results["workloads"][name] for name in names if name in results["workloads"]}


def markdown(results: Mapping[str, Any]) -> str:
    sections: dict[str, str] = {}
    if models := _among(results, MODELS):
        sections |= _model_sections(models)
    if exported := {name: figures for name, figures in models.items() if "gradc_onnx" in figures}:
        sections["One step of a model that is read from ONNX, in ms"] = _onnx_table(exported)
    if chains := _among(results, CHAINS):
        sections["Lowering a long chain, without imports"] = _chain_table(chains)
    if results["loops"]:
        sections["The gradient of an unbounded loop"] = loop_table(results["loops"])
    failures = [
        f"- {_LABELS[contender]} on {name}: `{own['failure'].replace('`', '')}`"
        for name, figures in results["workloads"].items()
        for contender, own in figures.items()
        if "failure" in own
    ]
    if failures:
        sections["Failures"] = "\n".join(failures)
    versions = ", ".join(f"{name} {version}" for name, version in results["versions"].items())
    parts = [f"### {title}\n\n{body}" for title, body in sections.items()]
    return "\n\n".join([f"Measured on {results['hardware']}, with {versions}.", *parts]) + "\n"


def _step_chart(results: Mapping[str, Any]) -> bytes:
    groups = {
        name: [figures[stepper].get("step_ms") for stepper in STEPPERS]
        for name, figures in _among(results, MODELS).items()
    }
    title = "One step in ms; shorter is better, and each model has its own scale"
    return bar_chart(title, list(STEPPERS.values()), groups).encode()


def refresh(page: Path, results: Mapping[str, Any]) -> None:
    text, count = _FIGURES.subn(lambda _: markdown(results), page.read_text(encoding="utf-8"))
    if not count:
        sys.exit(f"{page} has no <!-- figures --> and <!-- end of figures --> lines")
    write_together({page: text.encode(), page.with_name(_CHART): _step_chart(results)})


def write(results: Mapping[str, Any], folder: Path, page: Path | None) -> str:
    """Saves the results in every form, and returns the tables."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = markdown(results)
    files = {"results.json": json.dumps(results, indent=1).encode(), "results.md": tables.encode()}
    files[_CHART] = _step_chart(results)
    write_together({folder / name: contents for name, contents in files.items()})
    if page:
        refresh(page, results)
    return tables


if __name__ == "__main__":
    saved, target = map(Path, sys.argv[1:])
    refresh(target, json.loads(saved.read_text()))
