"""`gradc run FILE`: runs a graph, and prints or saves its results."""

from __future__ import annotations

import argparse
import fnmatch
from collections.abc import Mapping
from pathlib import Path

import jax
import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, Location, counted, located, printable, warn
from ..compiler.module import Module, canonical_name
from ..compiler.sizes import is_static
from ..compiler.stages import stage
from ..compiler.types import UNKNOWN_SIZE, TensorType
from ..frontends.importer.binding import find_tensor, input_names
from ..frontends.source.graph import Source
from ..passes.fix_sizes import require_fitting, with_example_sizes
from ..runtime.data import UNNAMED, random_arrays, read_arrays, write_arrays
from ..runtime.devices import could_not_run
from ..runtime.executable import compile
from ..runtime.weights import read_weights
from .devices import add_device_flags, on_devices, placement
from .progress import add_timing_flag
from .reading import add_reading_flags, read_module, read_source
from .terminal import DONE, write_output
from .training import added_batch, first_micro_batch, step_arguments
from .transforming import add_gradient_flags, add_lowering_flags, transformed
from .weights import add_loading_flag, with_weights_loaded


def add_data_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="IN.npz",
        help="the inputs: .npz or .safetensors by name, or .npy for one (default: random)",
    )
    add_loading_flag(parser)
    parser.add_argument(
        "--seed", type=_seed, default=0, help="for random inputs and random ops (default: 0)"
    )


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**63:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number below 2**63")
    return int(text)


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_reading_flags(parser)
    add_gradient_flags(parser)
    add_lowering_flags(parser)
    add_data_flags(parser)
    add_device_flags(parser)
    add_timing_flag(parser)
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write the cache of executables"
    )
    parser.add_argument(
        "--debug-nans",
        action="store_true",
        help="name the op that first makes a NaN or an infinity, or gets an index out of range",
    )
    parser.add_argument("-o", dest="out", type=Path, metavar="OUT.npz", help="save the results")


def read_module_and_data(flags: argparse.Namespace) -> tuple[Module, dict[str, Array]]:
    """The module, and a value for each of its inputs."""
    out = getattr(flags, "out", None)
    source = read_source(flags, [out] if out else [])
    if flags.data is None:
        module = with_example_sizes(with_weights_loaded(read_module(flags, source), flags), {})
        arrays = random_arrays(module.inputs, flags.seed)
        if arrays:
            message = f"no --data was given, so the inputs are random (seed {flags.seed})"
            warn(message, severity="note")
    else:
        arrays = _with_own_names(source, read_arrays(flags.data))
        if UNNAMED in arrays:
            arrays = {_sole_input(flags, source): arrays[UNNAMED]}
        typed = {canonical_name(name) for name, _ in flags.input}
        examples = _first_rows(source, first_micro_batch(arrays, flags), flags)
        untyped = {name: examples[name] for name in arrays if canonical_name(name) not in typed}
        try:
            types = _open_inputs(source, untyped)
        except Error as error:
            raise located(error, Location(str(flags.data))) from None
        module = read_module(flags, source, types)
        module = with_weights_loaded(module, flags)
        module = with_example_sizes(module, {name: x.shape for name, x in examples.items()})
        arrays = _with_bf16_restored(module, arrays)
    if flags.seed and "seed" in module.variables:
        arrays.setdefault("seed", np.asarray(flags.seed, dtypes.I64))
    return module, arrays


def _with_own_names(source: Source, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays, with an input's own name in place of a synonym, unless both are there."""
    synonyms = source.entries[source.entry].synonyms if source.entry else {}
    own = {synonym: name for synonym, name in synonyms.items() if name not in arrays}
    return {own.get(name, name): array for name, array in arrays.items()}


def _first_rows(
    source: Source, arrays: Mapping[str, Array], flags: argparse.Namespace
) -> dict[str, Array]:
    """The arrays as the graph itself takes them: one row of each that --vmap names."""
    synonyms = source.entries[source.entry].synonyms if source.entry else {}
    rows = dict(arrays)
    for given in getattr(flags, "vmap", None) or ():
        pattern = canonical_name(synonyms.get(given, given))
        for name, array in arrays.items():
            if fnmatch.fnmatchcase(canonical_name(name), pattern) and array.ndim and len(array):
                rows[name] = array[0]
    return rows


def _sole_input(flags: argparse.Namespace, source: Source) -> str:
    """The name of the input that an .npy file is for."""
    names = [name for name, _ in flags.input] or input_names(source, flags.output)
    if flags.weights:
        weights = set(map(canonical_name, _with_own_names(source, read_weights(flags.weights))))
        names = [name for name in names if canonical_name(name) not in weights]
    if len(names) != 1:
        inputs = f"{counted(len(names), 'input')} ({', '.join(names)})"
        message = f"an .npy file holds one array, but the graph has {inputs}; use an .npz file"
        raise Error(message, Location(str(flags.data)))
    return names[0]


def _open_inputs(source: Source, arrays: Mapping[str, Array]) -> dict[str, TensorType]:
    """The types that the data gives to placeholders whose shapes the file leaves open."""
    types = {}
    declared = {}
    for name, array in arrays.items():
        try:
            node = source.graph.nodes[find_tensor(source, name).node]
        except Error:
            continue  # It may be a variable. If not, the call reports it.
        dtype, shape = node.attrs.get("dtype"), node.attrs.get("shape")
        is_open = shape is None or UNKNOWN_SIZE in shape or not is_static(shape)
        if node.op.startswith("Placeholder") and is_open and isinstance(dtype, np.dtype):
            types[name] = TensorType(dtype, array.shape)
            if shape is not None:
                declared[name] = TensorType(dtype, shape)
    require_fitting(declared, {name: type.shape for name, type in types.items()})
    return types


def _with_bf16_restored(module: Module, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Narrows the f32 arrays that an .npz file holds where the module takes bf16."""
    narrow = {canonical_name(n) for n, type in module.inputs.items() if type.dtype == dtypes.BF16}
    restored = dict(arrays)
    for name, array in arrays.items():
        if canonical_name(name) in narrow and array.dtype == dtypes.F32:
            restored[name] = array.astype(dtypes.BF16)
    return restored


def _described(name: str, array: Array) -> str:
    shown = array.astype(dtypes.F32) if array.dtype == dtypes.BF16 else array
    text = np.array2string(shown, threshold=24, edgeitems=2, prefix="  ")
    joint = "\n  " if "\n" in text else " "
    return f"{printable(name)}: {TensorType(array.dtype, array.shape)} ={joint}{text}\n"


def run(flags: argparse.Namespace) -> int:
    return on_devices(flags, lambda: _run(flags))


def _run(flags: argparse.Namespace) -> int:
    module, arrays = read_module_and_data(flags)
    module = transformed(module, flags)
    if flags.vmap:
        shapes = {name: array.shape for name, array in arrays.items()} if flags.data else {}
        module = with_example_sizes(module, shapes)
    if flags.data is None:
        arrays |= random_arrays(added_batch(module, arrays), flags.seed)
    if flags.optimizer:
        arrays = step_arguments(module, flags, arrays)
    executable = compile(
        module,
        opt_level=flags.opt_level,
        fast_math=flags.fast_math,
        cache=not flags.no_cache,
        precision=flags.precision,
        **placement(module, flags),
    )
    try:
        with stage("run"):
            results = [np.asarray(result) for result in executable(**arrays)]
    except Error as error:
        raise located(error, Location(str(flags.data or ""))) from None
    except jax.errors.JaxRuntimeError as error:  # A device reports a failure when it is waited for.
        raise could_not_run(error) from error
    if flags.process_id:
        return DONE
    if flags.debug_nans:
        from ..runtime.debugging import check_run

        check_run(module, arrays)
    names = [*module.output_names, *module.updated]
    named = dict(zip(names, results, strict=False))
    if flags.out:
        write_arrays(flags.out, named)
    else:
        write_output("".join(_described(name, array) for name, array in named.items()), None)
    return DONE
