"""Variations of a sample, most of them invalid: other shapes, dtypes, constants and attributes."""

import copy
import itertools
from collections import Counter

import numpy as np
from harness import Constant

from gradc.compiler import literals
from gradc.compiler.signatures import REQUIRED, find_signature

DTYPES = [np.dtype(name) for name in ("bool", "uint8", "int64", "float16", "complex64")]
NUMBERS = [0, 1, -1, -7, 7]
MISFITS = [2, 0.5, "x", ["x"]]  # No attribute is of all these kinds.


def variations(sample):
    """Yields samples that differ from this one in an operand, several alike, or an attribute."""
    for operands in operand_variations(list(sample.operands)):
        yield changed(sample, operands, sample.attrs)
    for name, value in attributes_of(sample).items():
        for other in [*attribute_variations(value), *MISFITS]:
            yield changed(sample, sample.operands, {**sample.attrs, name: other})


def changed(sample, operands, attrs):
    other = copy.copy(sample)
    other.operands, other.attrs = operands, attrs
    other.inputs = [operand for operand in operands if isinstance(operand, np.ndarray)]
    return other


def other_shapes(shape):
    shapes = [(), (0,), shape[1:], shape[:-1], (1, *shape), (*shape, 2)]
    for axis, size in enumerate(shape):
        shapes += [(*shape[:axis], other, *shape[axis + 1 :]) for other in (0, 1, size + 1)]
    return [other for other in dict.fromkeys(shapes) if other != shape]


def constant_variations(array):
    yield array
    if array.dtype.kind in "if" and array.size:
        for number in NUMBERS:
            yield np.full_like(array, number)
            for index in {0, array.size - 1}:
                other = array.copy()
                other.flat[index] = number
                yield other


def single_variations(operand):
    """An input stays an input, and a constant a constant, unless that is the change."""
    is_input = isinstance(operand, np.ndarray)
    array, kind = (operand, np.asarray) if is_input else (literals.typed(operand, None), Constant)
    yield from (kind(np.resize(array, shape)) for shape in other_shapes(array.shape))
    yield from (kind(np.ones(array.shape, dtype)) for dtype in DTYPES)
    if not is_input:
        yield array
    if not is_input or array.dtype.kind in "iub":
        yield from map(Constant, constant_variations(array))


def operand_variations(operands):
    yield from ([], operands[:1], operands[-1:], operands[:-1], operands + operands[-1:])
    for index, operand in enumerate(operands):
        for other in single_variations(operand):
            yield [*operands[:index], other, *operands[index + 1 :]]
    inputs = [x for x in operands if isinstance(x, np.ndarray)]
    for old, new in joint_changes(inputs) if len(inputs) > 1 else ():
        yield [substituted(x, old, new) if isinstance(x, np.ndarray) else x for x in operands]


def joint_changes(inputs):
    """Yields a dtype, shape or size, and another. Changed in all inputs, it passes comparisons."""
    for dtype in dict.fromkeys(x.dtype for x in inputs):
        yield from ((dtype, other) for other in DTYPES)
    for shape, count in Counter(x.shape for x in inputs).items():
        yield from ((shape, other) for other in other_shapes(shape) if count > 1)
    yield from itertools.product({size for x in inputs for size in x.shape}, (0, 1))


def substituted(x, old, new):
    if isinstance(old, np.dtype):
        return np.zeros(x.shape, new) if x.dtype == old else x
    return np.resize(x, new if x.shape == old else [new if n == old else n for n in x.shape])


def attributes_of(sample):
    """Those that the sample gives, and the defaults of the others."""
    signature = find_signature(sample.op)
    defaults = {
        name: attribute.checked(attribute.default)
        for name, attribute in (signature.attributes if signature else {}).items()
        if attribute.default is not REQUIRED and name not in signature.inferred
    }
    return defaults | sample.attrs


def attribute_variations(value):
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [type(value)(number) for number in NUMBERS]
        case str():
            return ["", value[:-1], value[::-1], value + value[-1:]]
        case np.dtype():
            return DTYPES
        case list() | tuple():
            items = list(value)
            others = [[], items[:-1], [*items, *(items[-1:] or [1])]]
            if items and isinstance(items[0], int):
                for number in NUMBERS:
                    others += [[number] * len(items), [number, *items[1:]], [*items[:-1], number]]
                    others.append([*items[:1], number, *items[2:]])
            return others
    return []
