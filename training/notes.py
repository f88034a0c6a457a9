"""Says when a training step will not do all that its user is likely to expect."""

from __future__ import annotations

from ..compiler import dtypes
from ..compiler.errors import Location, warn
from ..compiler.ir import walk
from ..compiler.module import Module
from .selection import is_statistic

_TO_TRAIN = "for dropout and batch statistics, use the training graph (--training, for Keras)"


def note_what_stays_fixed(module: Module) -> None:
    norms = [op for op in walk(module.main) if op.name.startswith("FusedBatchNorm")]
    fixed_norms = [op for op in norms if not op.attrs["is_training"]]
    fixed_statistics = [
        parameter
        for parameter in module.parameters
        if is_statistic(parameter) and parameter.name not in module.updated
    ]
    if fixed_norms:
        _note_inference("this batch norm has is_training=false", fixed_norms[0].location)
    elif fixed_statistics and not norms:
        first = fixed_statistics[0]
        _note_inference(f"nothing updates {first.name!r}", first.location)
    elif module.is_for_serving and not module.updated:
        _note_inference("it is a serving signature", Location(module.file))
    elif norms and not _assigns_floats(module):
        cause = "nothing assigns this batch norm's moving statistics, so the step leaves them"
        advice = "name the ops that update them among the outputs"
        warn(f"{cause}; {advice}", norms[0].location, severity="note")


def _assigns_floats(module: Module) -> bool:
    new_values = module.main.results[len(module.output_names) :]
    return any(dtypes.is_float(value.dtype) for value in new_values)


def _note_inference(sign: str, location: Location) -> None:
    warn(f"the step is built on an inference graph: {sign}; {_TO_TRAIN}", location, "note")
