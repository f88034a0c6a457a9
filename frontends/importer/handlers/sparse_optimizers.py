"""Handlers for the SparseApply and ResourceSparseApply ops: an optimizer's step on some rows."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value
from ....compiler.signatures import find_signature
from ....lowering import hlo, ops
from ....lowering.builder import as_value
from ....lowering.indices import as_points, check_constant_indices
from ....lowering.primitives.sorting import argsort
from ....lowering.shapes import ANY_RANK, require_rank, require_shape
from ....lowering.sparse_indices import rows_at
from ...source.graph import Node
from ..compile_time import Item, operand_of, tensor_of
from ..specializer import Specializer, handles
from .optimizers import FORMULAS, with_attributes
from .variables import assign, current_value, results_of_update

_OPTIMIZERS = (
    *("Adadelta", "Adagrad", "AdagradDA", "AdagradV2", "CenteredRMSProp", "Ftrl", "FtrlV2"),
    *("Momentum", "ProximalAdagrad", "ProximalGradientDescent", "RMSProp"),
)


def _earlier_repeats(indices: Value) -> Value:
    """For each index, how often it has occurred before."""
    order = argsort(indices)
    ordered = hlo.expand_dims(rows_at(indices, order), 0)
    repeats = hlo.iota(dtypes.I32, order.shape) - hlo.squeeze(ops.LowerBound(ordered, ordered), 0)
    return hlo.scatter(hlo.zeros_like(order), as_points(order), repeats, "replace")


@handles(*(f"{form}SparseApply{name}" for form in ("", "Resource") for name in _OPTIMIZERS))
@handles("ResourceSparseApplyKerasMomentum")
def apply_to_rows(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """A row that is named several times takes its steps in turn, as in TensorFlow on a CPU."""
    signature = find_signature(node.op)
    assert signature is not None
    count = sum(operand.is_ref or operand.type == "resource" for operand in signature.operands)
    given = dict(zip((operand.name for operand in signature.operands), inputs, strict=True))
    indices = tensor_of(given.pop("indices"))
    tables = [current_value(specializer, handle) for handle in inputs[:count]]
    others = {name: as_value(operand_of(given[name]), tables[0].dtype) for name in [*given][count:]}
    require_rank(tables[0], "var", 1, ANY_RANK)
    require_rank(indices, "indices", 1)
    require_shape(others["grad"], "grad", (indices.size, *tables[0].shape[1:]))
    check_constant_indices(as_points(indices), tables[0].shape[:1])
    formula = with_attributes(FORMULAS[node.op.partition("Apply")[2]], node)
    repeats = _earlier_repeats(indices)

    def update(turn: Value, *tables: Value) -> Sequence[Value]:
        rows = formula(*(rows_at(table, indices) for table in tables), *others.values())
        places = as_points(hlo.select(hlo.equal(repeats, turn), indices, -1))
        return [hlo.scatter(x, places, new, "replace") for x, new in zip(tables, rows, strict=True)]

    turns = hlo.reduce_max(repeats, [0]) + 1
    for handle, table in zip(inputs, hlo.for_loop(turns, update, tables), strict=False):
        assign(specializer, handle, table)
    return results_of_update(inputs)
