"""Samples of the ops that the importer handles itself. Each file has a list named SAMPLES."""

import importlib
import pkgutil
from typing import NamedTuple


class Program(NamedTuple):
    """A program in the text language that shows some ops, and the outputs that they must give."""

    ops: str  # Their names, with spaces between.
    text: str
    expected: list
    inputs: tuple = ()
    tolerance: float = 1e-6
    has_kernels: bool = True  # Whether TensorFlow can run it on a CPU.


def all_programs():
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [sample for name in modules for sample in importlib.import_module(name).SAMPLES]
