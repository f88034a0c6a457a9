"""Specializes a custom gradient's backward function along with the ops that it belongs to."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.op_names import CUSTOM_GRADIENT
from ....lowering.legalizations.custom_gradients import with_gradient, without_gradient
from ...source.graph import Node
from ..compile_time import FailureError, Item, origins, tensor_of
from ..specializer import Specializer, handles


@handles(CUSTOM_GRADIENT, takes_failed=True)
def custom_gradient(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    counts = [node.attrs.get("ys"), node.attrs.get("xs")]
    if not all(type(count) is int and count >= 0 for count in counts):
        raise Error(f"{CUSTOM_GRADIENT} needs the counts of its operands in ys and xs")
    xs_start, xs_end = node.attrs["ys"], node.attrs["ys"] + node.attrs["xs"]
    ys = [tensor_of(item) for item in inputs[:xs_start]]
    xs = [tensor_of(item) for item in inputs[xs_start:xs_end]]
    if "missing" in node.attrs:
        return without_gradient(ys, xs, node.attrs["missing"])

    def backward(*dys: Value) -> list[Value]:
        dxs = specializer.call(node.attrs.get("backward"), [*dys, *inputs[xs_end:]])
        return [tensor_of(dx) for dx in dxs]

    # A backward function that cannot be compiled must not block the forward graph, and what it
    # assigns is not the forward graph's state.
    store = specializer.store
    before, store.contents = store.contents, dict(store.contents)
    try:
        return with_gradient(ys, xs, backward)
    except FailureError as failed:
        cause = next(origins(failed.failure)).error
        assert cause is not None
    except Error as error:
        cause = error
    finally:
        store.contents = before
    location = f" ({cause.location})" if str(cause.location) else ""
    return without_gradient(ys, xs, cause.message + location)
