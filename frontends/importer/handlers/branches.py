"""Handlers for If and Case. A branch that a constant rules out is never looked at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....compiler import dtypes
from ....compiler.errors import Error, located
from ....compiler.ir import Value
from ....compiler.sizes import is_bounded
from ....lowering import hlo
from ....lowering.builder import Builder, Traced, current
from ....lowering.folding import known
from ....lowering.primitives.control import case_op, share_captures
from ...source.graph import Node
from ..carry_specs import (
    CarrySpec,
    TypesDifferError,
    join_with_padding,
    leaves,
    rebuilt,
    spec_of,
    typed_like,
)
from ..compile_time import ABSENT, Failed, Item, Literal, Resource, dereferenced, tensor_of
from ..dataflow.switches import BRANCH, MERGE_OPS
from ..specializer import Specializer, handles


def truth_of(item: Item) -> Value:
    """Converts a condition to a bool: a scalar is true unless 0, another tensor unless empty."""
    value = tensor_of(item)
    if value.rank:
        return (
            hlo.sizes(value.size) > 0 if is_bounded(value.size) else hlo.constant(value.size != 0)
        )
    return value if value.dtype == dtypes.BOOL else hlo.not_equal(value, 0)


@handles("If", "StatelessIf", "XlaIf", BRANCH, takes_failed=True)
def if_else(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    index = dereferenced(inputs[0])
    if not isinstance(index, Failed):
        index = hlo.cast(truth_of(index), dtypes.I32)
    closures = [node.attrs["else_branch"], node.attrs["then_branch"]]
    return _choose(specializer, node, index, closures, inputs[1:])


@handles("Case", "StatelessCase", takes_failed=True)
def case(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    index = dereferenced(inputs[0])
    if not isinstance(index, Failed):
        index = tensor_of(index)
        if index.type != (dtypes.I32, ()):
            raise Error(f"{node.op} needs an index of type i32[], not {index.type}")
    return _choose(specializer, node, index, node.attrs["branches"], inputs[1:])


@handles(*MERGE_OPS, takes_failed=True)
def merge(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    """Returns the first input and its position. In a branch, only the live inputs are left."""
    if not inputs:
        return [ABSENT, ABSENT]
    value = inputs[0] if node.op == "RefMerge" else dereferenced(inputs[0])
    return [value, hlo.constant(node.attrs.get("positions", [0])[0])]


@dataclass
class _Path:
    builder: Builder
    results: list[Item]
    state: dict[Resource, Item]


def _choose(
    specializer: Specializer,
    node: Node,
    index: Value | Failed,
    closures: Sequence[Any],
    arguments: Sequence[Item],
) -> Sequence[Item]:
    def evaluate(closure: Any) -> list[Item]:
        results = specializer.call(closure, arguments)
        return results if node.op == BRANCH else [dereferenced(item) for item in results]

    if isinstance(index, Value) and (constant := known(index)) is not None:
        return evaluate(closures[int(constant) if 0 <= constant < len(closures) else -1])
    outer, store = current(), specializer.store
    before, paths = store.contents, []
    try:
        for closure in closures:
            store.contents = dict(before)
            with Builder(outer) as builder:
                paths.append(_Path(builder, evaluate(closure), store.contents))
    finally:
        store.contents = before
    count = len(paths[0].results)
    if any(len(path.results) != count for path in paths):
        raise Error(f"the branches of {node.op} give different numbers of results")
    written = [r for path in paths for r, item in path.state.items() if item is not before.get(r)]
    changed = list(dict.fromkeys(written))
    for path in paths:
        path.results += [path.state.get(resource, resource.initial) for resource in changed]
    specs = [_common_spec(node, paths, position) for position in range(count + len(changed))]
    if isinstance(index, Failed):
        items: list[Item] = [Failed(causes=(index, *_failures(spec))) for spec in specs]
    else:
        values = iter(_build_case(index, paths, specs))
        items = [rebuilt(spec, values) for spec in specs]
    store.contents.update(zip(changed, items[count:], strict=True))
    return items[:count]


def _failures(spec: CarrySpec) -> list[Failed]:
    return [spec] if isinstance(spec, Failed) else []


def _common_spec(node: Node, paths: Sequence[_Path], position: int) -> CarrySpec:
    outer = current()
    spec: CarrySpec = ABSENT
    try:
        for path in sorted(paths, key=lambda path: isinstance(path.results[position], Literal)):
            with path.builder:
                path.results[position] = typed_like(path.results[position], spec)
                spec = join_with_padding(spec, spec_of(path.results[position], outer))
    except TypesDifferError as error:
        cause = f"the branches of {node.op} give result {position} different types"
        error.rephrase(f"{cause}: {error.message}")
        return Failed(located(error, node.location))
    except Error as error:
        return Failed(located(error, node.location))
    return spec


def _build_case(
    index: Value, paths: Sequence[_Path], specs: Sequence[CarrySpec]
) -> Sequence[Value]:
    traced = []
    for path in paths:
        with path.builder as builder:
            pairs = zip(path.results, specs, strict=True)
            function = builder.finish([leaf for pair in pairs for leaf in leaves(*pair)])
        traced.append(Traced(function, list(builder.captures)))
    functions, captured = share_captures(traced)
    return case_op(index, captured, functions)
