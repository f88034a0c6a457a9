"""The handler for While.

The body is evaluated until it is known what changes from iteration to iteration. Only that is
carried: loop variables, and the resources that the body writes. A loop with a constant count
becomes a scan, and one whose shapes change is unrolled, or else carries them padded.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ....compiler.dtypes import is_integer
from ....compiler.errors import Error, UnsupportedError, counted, located
from ....compiler.ir import Function, Value
from ....compiler.limits import MOST_UNROLLED_ITERATIONS
from ....compiler.sizes import surely_at_most
from ....lowering import hlo
from ....lowering.bounded.policy import MAX_SIZE_ADVICE, VaryingShapeError
from ....lowering.builder import Builder, Traced, current
from ....lowering.folding import known
from ....lowering.primitives.control import scan_op, share_captures, while_op
from ....passes.loops.trip_counts import TripCount, analyse
from ...source.graph import Node
from ..carry_specs import (
    CarrySpec,
    ListSpec,
    TypesDifferError,
    join,
    join_with_padding,
    leaf_types,
    leaves,
    rebuilt,
    resized,
    spec_of,
    typed_like,
)
from ..compile_time import Failed, FailureError, Item, Resource, dereferenced, origins
from ..lists import TensorList
from ..specializer import Specializer, as_declared, handles
from .branches import truth_of

_MOST_LIST_RESIZES = 8
_MOST_FOLDED = 16  # The iterations of a loop over constants, and the elements of each constant.

Slot = int | Resource  # A loop variable by its position, or a resource.
Step = Callable[[Sequence[Item]], Sequence[Item]]  # From the loop variables.


@handles("While", "StatelessWhile", "XlaWhile", takes_failed=True)
def while_loop(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    body, _ = specializer.functions[node.attrs["body"]]
    pairs = zip(body.params, map(dereferenced, inputs), strict=False)
    initial = [typed_like(as_declared(body.nodes[param], item), None) for param, item in pairs]
    if len(initial) != len(inputs):
        raise Error(f"the body does not take {counted(len(inputs), 'loop variable')}")
    steps = [functools.partial(specializer.call, node.attrs[key]) for key in ("cond", "body")]
    return evaluate_loop(specializer, node, steps[0], steps[1], initial)


def evaluate_loop(
    specializer: Specializer, node: Node, cond: Step, body: Step, initial: Sequence[Item]
) -> Sequence[Item]:
    """Evaluates `while cond(variables): variables = body(variables)`."""
    loop = _Loop(specializer, node, cond, body, initial)
    with specializer.workload.loop(node.location):
        if loop.constant_condition(initial) is False:
            return initial
        read = [*initial, *map(specializer.read, node.edges()[len(node.inputs) :])]
        held = [specializer.store[item] if isinstance(item, Resource) else item for item in read]
        if _maps_constants(held) and (folded := loop.unroll(_MOST_FOLDED)):
            return folded
        return loop.specialize()


def _maps_constants(items: Sequence[Item]) -> bool:
    """Whether a loop fills a list from small constants alone.

    `tf.map_fn` computes axes so, as in `tf.norm`. Once unrolled, its results are constants too.
    """

    def is_constant(item: Item) -> bool:
        if isinstance(item, TensorList):
            return is_integer(item.dtype) and (item.buffer is None or is_constant(item.buffer))
        if not isinstance(item, Value):
            return False
        return surely_at_most(item.size, _MOST_FOLDED) and known(item) is not None

    return any(isinstance(item, TensorList) for item in items) and all(map(is_constant, items))


@dataclass
class _Iteration:
    """One evaluation of the body."""

    builder: Builder
    results: dict[Slot, Item] = field(default_factory=dict)


@dataclass(frozen=True)
class _Functions:
    cond: Function
    body: Function
    operands: list[Value]


class _Loop:
    def __init__(
        self, specializer: Specializer, node: Node, cond: Step, body: Step, initial: Sequence[Item]
    ) -> None:
        self.specializer = specializer
        self.store = specializer.store
        self.node = node
        self.cond = cond
        self.body = body
        self.outer = current()
        self.before = self.store.contents
        self.variables = range(len(initial))
        self.initial: dict[Slot, Item] = dict(enumerate(initial))
        self.specs: dict[Slot, CarrySpec] = {}
        self.changes_shape = False
        self.pads = False  # Whether a tensor whose shape changes travels padded.

    def _step(self, variables: Sequence[Item]) -> list[Item]:
        results = self.body(variables)
        if len(results) != len(variables):
            expected = counted(len(variables), "loop variable")
            raise Error(f"the body must return {expected}, not {len(results)}")
        return [dereferenced(item) for item in results]

    def _condition(self, variables: Sequence[Item]) -> Value:
        before = dict(self.store.contents)
        results = self.cond(variables)
        after, self.store.contents = self.store.contents, before
        if any(
            after[resource] is not self.store[resource]
            for resource in after
            if self.store.exists(resource)
        ):
            raise UnsupportedError("a loop's condition may not change state or draw random numbers")
        if len(results) != 1:
            raise Error(f"the condition must return one value, not {len(results)}")
        return truth_of(results[0])

    def constant_condition(self, variables: Sequence[Item]) -> bool | None:
        try:
            holds = known(self._condition(variables))
        except FailureError:
            return None
        return None if holds is None else bool(holds)

    def _enter(self, builder: Builder, limits: Mapping[Slot, int]) -> list[Item]:
        """Declares the parameters of the body or the condition, and returns the loop variables."""
        items = {}
        for slot, spec in self.specs.items():
            params = [builder.parameter(type) for type in leaf_types(spec)]
            items[slot] = rebuilt(spec, iter(params))
            if slot in limits and params:
                self.specializer.counter_limits[params[0]] = limits[slot]
        resources = {slot: item for slot, item in items.items() if isinstance(slot, Resource)}
        self.store.contents = self.before | resources
        return [items[index] for index in self.variables]

    def _trace_body(self, limits: Mapping[Slot, int]) -> _Iteration:
        iteration = _Iteration(Builder(self.outer))
        try:
            with iteration.builder:
                iteration.results.update(
                    enumerate(self._step(self._enter(iteration.builder, limits)))
                )
            after = self.store.contents
        finally:
            self.store.contents = self.before
        for resource, item in after.items():
            if item is not self.before.get(resource) and self.store.exists(resource):
                iteration.results[resource] = item
                if resource not in self.initial:
                    self.initial[resource] = typed_like(self.store[resource], None)
        return iteration

    def _joined(self, slot: Slot, spec: CarrySpec, iteration: _Iteration) -> CarrySpec:
        try:
            with iteration.builder:
                iteration.results[slot] = typed_like(iteration.results[slot], spec)
                new = spec_of(iteration.results[slot], self.outer)
                return (
                    join_with_padding(spec, new, may_grow=False) if self.pads else join(spec, new)
                )
        except TypesDifferError as error:
            self.changes_shape = True
            what = f"loop variable {slot}" if isinstance(slot, int) else repr(slot.name)
            cause = f"{what} changes from {error.first} to {error.second}"
            advice = "a shape may change only over a constant number of iterations"
            if error.needs_bounded_sizes:
                advice += f", or up to a bound: give one with {MAX_SIZE_ADVICE}"
            error.rephrase(f"{cause}; {advice}")
            return Failed(located(error, self.node.location))
        except Error as error:
            return Failed(located(error, self.node.location))

    def _settle(
        self, growth: Mapping[Slot, int] | None, trip_count: TripCount, limits: Mapping[Slot, int]
    ) -> _Iteration:
        """Evaluates the body until the specs suit every iteration.

        `growth` is how many elements an iteration pushes to each list. While that is None, lists
        keep their first sizes.
        """
        self.specs, resizes = {}, 0
        while True:
            for slot, item in self.initial.items():
                if slot not in self.specs:
                    spec = spec_of(item, self.outer)
                    self.specs[slot] = self._with_room(
                        spec, (growth or {}).get(slot, 0), trip_count
                    )
            iteration = self._trace_body(limits)
            is_settled = self.specs.keys() == self.initial.keys()
            for slot, old in self.specs.items():
                new = self._joined(slot, old, iteration)
                if isinstance(old, ListSpec) and isinstance(new, ListSpec):
                    pushes = new.most - old.most if growth is None else growth.get(slot, 0)
                    if new.most <= old.most + pushes:
                        new = resized(new, old.most, old.capacity)
                    elif (resizes := resizes + 1) > _MOST_LIST_RESIZES * len(self.specs):
                        new = self._unbounded_list()
                    else:
                        new = resized(new, new.most, max(new.capacity, new.most + pushes))
                is_same = type(new) is type(old) and (isinstance(new, Failed) or new == old)
                is_settled &= is_same
                self.specs[slot] = new
            if is_settled:
                return iteration

    def _with_room(self, spec: CarrySpec, pushes: int, trip_count: TripCount) -> CarrySpec:
        """A list's spec at the start of the last iteration, with room for its pushes."""
        if not isinstance(spec, ListSpec) or pushes == 0:
            return spec
        totals = [] if trip_count.most is None else [spec.most + pushes * max(trip_count.most, 1)]
        totals += [] if spec.limit is None else [spec.limit]
        if not totals and self.outer.bounding and self.outer.bounding.max_size:
            totals = [self.outer.bounding.max_size]
        if not totals:
            return self._unbounded_list()
        return resized(spec, max(min(totals) - pushes, spec.most), max(min(totals), spec.capacity))

    def _unbounded_list(self) -> Failed:
        advice = f"give one with {MAX_SIZE_ADVICE}"
        message = f"a list grows in a loop whose condition sets no bound; {advice}"
        return Failed(VaryingShapeError(message, self.node.location))

    def _functions(self, iteration: _Iteration) -> _Functions:
        def flat(items: Mapping[Slot, Item]) -> list[Value]:
            return [x for slot, spec in self.specs.items() for x in leaves(items[slot], spec)]

        with iteration.builder:
            body = iteration.builder.finish(flat(iteration.results))
        try:
            with Builder(self.outer) as builder:
                cond = builder.finish([self._condition(self._enter(builder, {}))])
        finally:
            self.store.contents = self.before
        traced = [
            Traced(cond, list(builder.captures)),
            Traced(body, list(iteration.builder.captures)),
        ]
        (cond, body), captured = share_captures(traced)
        return _Functions(cond, body, flat(self.initial) + captured)

    def _growth(self, iteration: _Iteration) -> dict[Slot, int]:
        growth = {}
        for slot, spec in self.specs.items():
            result = iteration.results[slot]
            if isinstance(spec, ListSpec) and isinstance(result, TensorList):
                growth[slot] = max(result.most - spec.most, 0)
        return growth

    def _by_slot(self, by_leaf: Mapping[int, int]) -> dict[Slot, int]:
        slots = [slot for slot, spec in self.specs.items() for _ in leaf_types(spec)]
        return {slots[i]: by_leaf[i] for i in by_leaf if isinstance(slots[i], int)}

    def _analysed(self, iteration: _Iteration) -> tuple[_Functions, TripCount]:
        functions = self._functions(iteration)
        limits = self.specializer.counter_limits.get
        return functions, analyse(functions.cond, functions.body, functions.operands, limits)

    def specialize(self) -> Sequence[Item]:
        iteration = self._settle(None, TripCount(), {})
        if (
            self._needs_unrolling()
            and (unrolled := self.unroll(MOST_UNROLLED_ITERATIONS)) is not None
        ):
            return unrolled
        if self.changes_shape and self.outer.bounding is not None:
            self.pads = True
            iteration = self._settle(None, TripCount(), {})
        try:
            functions, trip_count = self._analysed(iteration)
            counters = self._by_slot(trip_count.counter_limits)
            if counters and self._failures():  # The counters' limits may be what was missing.
                iteration = self._settle(None, trip_count, counters)
                functions, trip_count = self._analysed(iteration)
            growth = self._growth(iteration)
            if any(growth.values()):  # Now that the iterations are known, lists can be given room.
                functions, trip_count = self._analysed(self._settle(growth, trip_count, counters))
        except FailureError as error:
            failure = Failed(causes=(error.failure, *self._failures()))
            return self._finish(dict.fromkeys(self.specs, failure))
        values = iter(_build(functions, trip_count))
        for slot, pushes in growth.items():
            if isinstance(spec := self.specs[slot], ListSpec):
                most = min(spec.most + pushes, spec.capacity)
                self.specs[slot] = resized(spec, most, spec.capacity)
        return self._finish({slot: rebuilt(spec, values) for slot, spec in self.specs.items()})

    def _finish(self, items: Mapping[Slot, Item]) -> list[Item]:
        self.store.contents.update({s: items[s] for s in items if isinstance(s, Resource)})
        return [items[index] for index in self.variables]

    def _failures(self) -> list[Failed]:
        return [spec for spec in self.specs.values() if isinstance(spec, Failed)]

    def _needs_unrolling(self) -> bool:
        """Whether a shape changes, or some op needs the counter to be a constant."""
        causes = (origin for failure in self._failures() for origin in origins(failure))
        return self.changes_shape or any(origin.lacks_constant for origin in causes)

    def unroll(self, most: int) -> list[Item] | None:
        variables = [self.initial[index] for index in self.variables]
        self.store.contents = dict(self.before)
        for _ in range(most + 1):
            holds = self.constant_condition(variables)
            if holds is None:
                break
            if not holds:
                return variables
            variables = [typed_like(item, None) for item in self._step(variables)]
        self.store.contents = self.before
        return None


def _build(functions: _Functions, trip_count: TripCount) -> list[Value]:
    body, operands = functions.body, functions.operands
    if trip_count.count is None:
        results = while_op(operands, functions.cond, body)
    else:
        results = scan_op(operands, body, trip_count.count, len(body.results))
    constants = {
        i: hlo.constant(array, results[i].dtype) for i, array in trip_count.constants.items()
    }
    return [constants.get(index, result) for index, result in enumerate(results)]
