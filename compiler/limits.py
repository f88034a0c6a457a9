"""The most that gradc takes on, so that no file can hang it or use up the machine's memory.

Each is well above real use, and docs/limits.md lists them.
"""

from __future__ import annotations

import functools
import math

from .errors import Error
from .types import Shape, format_shape

LARGEST_FILE = 2**31 - 1  # Bytes, as for any protocol buffer.
LARGEST_PROGRAM = 2**26  # Characters of the text language.
DEEPEST_BRACKETS = 200  # In MLIR.
DEEPEST_EXPRESSION = 1000  # In the text language.
DEEPEST_CALL = 60  # A branch or a loop's body is a call too.
DEEPEST_LOOP = 8
MOST_OPS = 1_000_000  # With every call inlined.
MOST_OPS_IN_LOOPS = 250_000  # Counted each time that a body is typed or unrolled.
MOST_UNROLLED_ITERATIONS = 2000
MOST_RESULTS = 50_000
HIGHEST_RANK = 64  # As for NumPy, which holds the constants.
MOST_ELEMENTS = 10**15
LARGEST_COMPUTED = 2**26  # Elements of an initializer, or of a constant that a file abridges.
LARGEST_BOUND = 2**31 - 2  # Of a size that depends on data. Its length is an i32.
MOST_TAPS = 10_000  # Along one axis of a window that is spelled out as slices.
LONGEST_RESIZED_AXIS = 2**22  # Pixels. A table has a row for each.
MOST_INITIALIZER_ITERATIONS = 100_000


def past_limit(what: str, limit: int) -> str:
    return f"{what}, and gradc's limit is {limit:,}"


@functools.lru_cache(maxsize=4096)
def check_shape(shape: Shape) -> None:
    """Refuses a shape past the limits, in words that follow the name of an op or an input."""
    if len(shape) > HIGHEST_RANK:
        raise Error(past_limit(f"needs a tensor of rank {len(shape)}", HIGHEST_RANK))
    # An empty tensor's other sizes count too, since strides are computed from them.
    if math.prod(size for size in shape if type(size) is int and size > 0) > MOST_ELEMENTS:
        what = f"needs a tensor of shape {format_shape(shape)}, which has too many elements"
        raise Error(past_limit(what, MOST_ELEMENTS))


def checked_result_count(count: int) -> int:
    if count > MOST_RESULTS:
        raise Error(past_limit(f"would give {count:,} results", MOST_RESULTS))
    return count
