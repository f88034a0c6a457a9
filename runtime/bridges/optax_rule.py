"""An optax transformation on gradc's values. Its state is flattened, and named by its paths."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import TensorType
from .jax_ops import from_jax


class OptaxRule:
    """The transformation sees the variables as a dict by name, so its masks go by those names."""

    def __init__(self, transformation: Any) -> None:
        self._transformation = optax.with_extra_args_support(transformation)
        self._structure: Any = None
        self._key_kinds: list[Any] = []  # For each leaf that is a random key, its generator.

    def init(
        self, types: Mapping[str, TensorType], values: Mapping[str, Array]
    ) -> dict[str, Array]:
        """The first state. A variable with no value is NaN here, which shows if it is needed."""
        variables = {
            name: values[name].astype(dtype, copy=False)
            if name in values
            else np.full(shape, np.nan, dtype)
            for name, (dtype, shape) in types.items()
        }
        with _in_optax("init"), _wide_enough_for(types):
            state = self._transformation.init(jax.device_put(variables))
            leaves, self._structure = jax.tree.flatten_with_path(state)
            self._key_kinds = [_key_kind(leaf) for _, leaf in leaves]
            arrays = {_name_of(path): np.asarray(_as_array(leaf)) for path, leaf in leaves}
        missing = [name for name in types if name not in values]
        if missing and any(np.isnan(array).any() for array in arrays.values()):
            raise Error(f"the optimizer's state starts from {missing[0]!r}, which has no value")
        return arrays

    def update(
        self,
        variables: Mapping[str, Value],
        gradients: Mapping[str, Value],
        loss: Value,
        state: Sequence[Value],
    ) -> tuple[dict[str, Value], Sequence[Value]]:
        """Builds what to add to each variable, and the new state. `init` must have run."""
        names, count = list(variables), len(variables)

        def update(loss: jax.Array, *arrays: jax.Array) -> list[jax.Array]:
            params, grads = (dict(zip(names, arrays[at:], strict=False)) for at in (0, count))
            old = arrays[2 * count :]
            with _in_optax("update"):
                updates, new_state = self._transformation.update(
                    grads, self._unflattened(old), params, value=loss.sum(), grad=grads
                )
            new = [*(updates[name] for name in names), *map(_as_array, jax.tree.leaves(new_state))]
            pairs = zip(new, [*params.values(), *old], strict=True)
            return [array.astype(like.dtype) for array, like in pairs]

        results = from_jax(update)(loss, *variables.values(), *gradients.values(), *state)
        results = [results] if isinstance(results, Value) else results
        return dict(zip(names, results, strict=False)), results[count:]

    def _unflattened(self, arrays: Sequence[jax.Array]) -> Any:
        leaves = [
            array if kind is None else jax.random.wrap_key_data(array, impl=kind)
            for array, kind in zip(arrays, self._key_kinds, strict=True)
        ]
        return jax.tree.unflatten(self._structure, leaves)


@contextlib.contextmanager
def _in_optax(method: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise Error(f"the optimizer's {method} failed: {error!s:.200}") from error


def _wide_enough_for(types: Mapping[str, TensorType]) -> Any:
    return jax.enable_x64(any(dtypes.real_part(t.dtype) == dtypes.F64 for t in types.values()))


def _key_kind(leaf: Any) -> Any:
    is_key = isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)
    return jax.random.key_impl(leaf) if is_key else None


def _as_array(leaf: Any) -> jax.Array:
    return jnp.asarray(leaf) if _key_kind(leaf) is None else jax.random.key_data(leaf)


def _name_of(path: Any) -> str:
    return str(jax.tree_util.keystr(path, simple=True, separator="/")) or "state"
