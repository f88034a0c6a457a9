"""Samples of every op, a file per family. Each file has a list named SAMPLES."""

import importlib
import pkgutil


def all_samples():
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [sample for name in modules for sample in importlib.import_module(name).SAMPLES]
