"""Arithmetic on shapes and axes, with the errors that users see when it fails."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..compiler.errors import Error, SizeMismatchError
from ..compiler.ir import Value
from ..compiler.sizes import surely_less
from ..compiler.types import Ints, Shape, format_shape

ANY_RANK = 1 << 16  # As the `most` of require_rank.


def axis_in(axis: int, rank: int) -> int:
    """The axis counted from the front."""
    if not -rank <= axis < rank:
        raise Error(f"cannot use axis {axis}: it is out of range for rank {rank}")
    return axis % rank


def axes_in(axes: Iterable[int], rank: int) -> Shape:
    """The distinct axes, counted from the front and in order."""
    return tuple(sorted({axis_in(axis, rank) for axis in axes}))


def other_axes(axes: Iterable[int], rank: int) -> Shape:
    excluded = set(axes)
    return tuple(axis for axis in range(rank) if axis not in excluded)


def at_axes(shape: Ints, axes: Iterable[int]) -> Shape:
    return tuple(shape[axis] for axis in axes)


def with_size(shape: Ints, axis: int, size: int) -> Shape:
    axis = axis_in(axis, len(shape))
    return (*shape[:axis], size, *shape[axis + 1 :])


def inverse_permutation(permutation: Ints) -> Shape:
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


def broadcast_shapes(*shapes: Ints) -> Shape:
    """NumPy's broadcasting."""
    rank = max(map(len, shapes))
    result = [1] * rank
    for shape in shapes:
        for axis, size in enumerate(shape, rank - len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size not in (1, result[axis]):
                listed = " with ".join(map(format_shape, shapes))
                raise SizeMismatchError(
                    f"cannot broadcast {listed}: {result[axis]} is not {size}", result[axis], size
                )
    return tuple(result)


def checked_shape(shape: Ints) -> Shape:
    if any(surely_less(size, 0) for size in shape):
        raise Error(f"cannot make a tensor of shape {list(shape)}: a size is negative")
    return tuple(shape)


def require_rank(value: Value, name: str, least: int, most: int | None = None) -> None:
    """Checks that an operand has rank `least`, or with `most`, a rank between the two."""
    most = least if most is None else most
    if not least <= value.rank <= most:
        wanted = f"{least} or more" if most == ANY_RANK else f"{least} to {most}"
        wanted = str(least) if least == most else wanted
        raise Error(f"needs operand {name!r} to have rank {wanted}, but it is {value.type}")


def require_some(values: Sequence[Value]) -> Value:
    """Returns the first of a list of operands, which must not be empty."""
    if not values:
        raise Error("needs at least one tensor in its list of operands")
    return values[0]


def require_per_axis(value: Value, **lists: Ints) -> None:
    """Checks that each of the named attributes has an entry for each axis."""
    for name, numbers in lists.items():
        if len(numbers) != value.rank:
            raise Error(f"needs {name!r} for each axis of {value.type}, not {list(numbers)}")


def require_shape(value: Value, name: str, shape: Ints) -> None:
    if value.shape != tuple(shape):
        wanted = format_shape(shape)
        raise SizeMismatchError(
            f"needs operand {name!r} to have shape {wanted}, but it is {value.type}",
            *value.shape,
            *shape,
        )


def row_shape(data: Value, indices: Value, label: str = "") -> Shape:
    """The shape of what `data` holds for each index. An error puts `label` before their type."""
    if data.shape[: indices.rank] != indices.shape:
        cause = f"needs the shape of {data.type} to start with that of {label}{indices.type}"
        raise SizeMismatchError(cause, *data.shape[: indices.rank], *indices.shape)
    return data.shape[indices.rank :]
