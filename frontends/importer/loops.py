"""The handler for While.

The body is evaluated until it is known what changes from trip to trip. Only that is carried:
loop variables, and the resources that the body writes. A loop with a constant count becomes a
scan, and one whose shapes change is unrolled.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...compiler.errors import Error, UnsupportedError, counted, located
from ...compiler.ir import Function, Value
from ...compiler.limits import MOST_UNROLLED_TRIPS
from ...lowering import hlo
from ...lowering.builder import Builder, Traced, current
from ...lowering.folding import known
from ...lowering.primitives.control import scan_op, share_captures, while_op
from ...passes.loops.trip_counts import Trips, analyse
from ..source.graph import Node
from .branches import truth_of
from .layouts import (
    Layout,
    ListLayout,
    TypesDifferError,
    join,
    layout_of,
    leaf_types,
    leaves,
    rebuilt,
    resized,
    typed_like,
)
from .lists import TensorList
from .specializer import Specializer, as_declared, handles
from .symbols import Failed, FailureError, Item, Resource, dereferenced, origins

_MOST_LIST_RESIZES = 8

Slot = int | Resource  # A loop variable by its position, or a resource.


@handles("While", "StatelessWhile", takes_failed=True)
def while_loop(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
    body, _ = specializer.function(node.attrs.get("body"))
    pairs = zip(body.params, map(dereferenced, inputs), strict=False)
    initial = [typed_like(as_declared(body.nodes[param], item), None) for param, item in pairs]
    if len(initial) != len(inputs):
        raise Error(f"the body does not take {counted(len(inputs), 'loop variable')}")
    loop = _Loop(specializer, node, initial)
    with specializer.workload.loop(node.location):
        return initial if loop.constant_condition(initial) is False else loop.specialize()


@dataclass
class _Trip:
    """One evaluation of the body."""

    builder: Builder
    results: dict[Slot, Item] = field(default_factory=dict)


@dataclass(frozen=True)
class _Functions:
    cond: Function
    body: Function
    operands: list[Value]


class _Loop:
    def __init__(self, specializer: Specializer, node: Node, initial: Sequence[Item]) -> None:
        self.specializer = specializer
        self.store = specializer.store
        self.node = node
        self.outer = current()
        self.before = self.store.contents
        self.variables = range(len(initial))
        self.initial: dict[Slot, Item] = dict(enumerate(initial))
        self.layouts: dict[Slot, Layout] = {}
        self.changes_shape = False

    def _step(self, variables: Sequence[Item]) -> list[Item]:
        results = self.specializer.call(self.node.attrs["body"], variables)
        if len(results) != len(variables):
            expected = counted(len(variables), "loop variable")
            raise Error(f"the body must return {expected}, not {len(results)}")
        return [dereferenced(item) for item in results]

    def _condition(self, variables: Sequence[Item]) -> Value:
        before = dict(self.store.contents)
        results = self.specializer.call(self.node.attrs.get("cond"), variables)
        after, self.store.contents = self.store.contents, before
        if any(after[each] is not self.store[each] for each in after if self.store.exists(each)):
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
        for slot, layout in self.layouts.items():
            params = [builder.parameter(type) for type in leaf_types(layout)]
            items[slot] = rebuilt(layout, iter(params))
            if slot in limits and params:
                self.specializer.counter_limits[params[0]] = limits[slot]
        resources = {slot: item for slot, item in items.items() if isinstance(slot, Resource)}
        self.store.contents = self.before | resources
        return [items[index] for index in self.variables]

    def _trace_body(self, limits: Mapping[Slot, int]) -> _Trip:
        trip = _Trip(Builder(self.outer))
        try:
            with trip.builder:
                trip.results.update(enumerate(self._step(self._enter(trip.builder, limits))))
            after = self.store.contents
        finally:
            self.store.contents = self.before
        for resource, item in after.items():
            if item is not self.before.get(resource) and self.store.exists(resource):
                trip.results[resource] = item
                if resource not in self.initial:
                    self.initial[resource] = typed_like(self.store[resource], None)
        return trip

    def _joined(self, slot: Slot, layout: Layout, trip: _Trip) -> Layout:
        try:
            with trip.builder:
                trip.results[slot] = typed_like(trip.results[slot], layout)
                return join(layout, layout_of(trip.results[slot], self.outer))
        except TypesDifferError as error:
            self.changes_shape = True
            what = f"loop variable {slot}" if isinstance(slot, int) else repr(slot.name)
            cause = f"{what} changes from {error.first} to {error.second}"
            message = f"{cause}; a shape may change only over a constant number of trips"
            return Failed(Error(message, self.node.location))
        except Error as error:
            return Failed(located(error, self.node.location))

    def _settle(
        self, growth: Mapping[Slot, int] | None, trips: Trips, limits: Mapping[Slot, int]
    ) -> _Trip:
        """Evaluates the body until the layouts suit every trip.

        `growth` is how many elements a trip pushes to each list. While that is None, lists keep
        their first sizes.
        """
        self.layouts, resizes = {}, 0
        while True:
            for slot, item in self.initial.items():
                if slot not in self.layouts:
                    layout = layout_of(item, self.outer)
                    self.layouts[slot] = self._with_room(layout, (growth or {}).get(slot, 0), trips)
            trip = self._trace_body(limits)
            is_settled = self.layouts.keys() == self.initial.keys()
            for slot, old in self.layouts.items():
                new = self._joined(slot, old, trip)
                if isinstance(old, ListLayout) and isinstance(new, ListLayout):
                    pushes = new.most - old.most if growth is None else growth.get(slot, 0)
                    if new.most <= old.most + pushes:
                        new = resized(new, old.most, old.capacity)
                    elif (resizes := resizes + 1) > _MOST_LIST_RESIZES * len(self.layouts):
                        new = self._unbounded_list()
                    else:
                        new = resized(new, new.most, max(new.capacity, new.most + pushes))
                is_same = type(new) is type(old) and (isinstance(new, Failed) or new == old)
                is_settled &= is_same
                self.layouts[slot] = new
            if is_settled:
                return trip

    def _with_room(self, layout: Layout, pushes: int, trips: Trips) -> Layout:
        """A list's layout at the start of the last trip, with room for that trip's pushes."""
        if not isinstance(layout, ListLayout) or pushes == 0:
            return layout
        totals = [] if trips.most is None else [layout.most + pushes * max(trips.most, 1)]
        totals += [] if layout.limit is None else [layout.limit]
        if not totals:
            return self._unbounded_list()
        return resized(
            layout, max(min(totals) - pushes, layout.most), max(min(totals), layout.capacity)
        )

    def _unbounded_list(self) -> Failed:
        advice = "give the list a size, or the loop a maximum number of iterations"
        message = f"a list grows in a loop whose condition sets no bound; {advice}"
        return Failed(UnsupportedError(message, self.node.location))

    def _functions(self, trip: _Trip) -> _Functions:
        def flat(items: Mapping[Slot, Item]) -> list[Value]:
            return [x for slot, layout in self.layouts.items() for x in leaves(items[slot], layout)]

        with trip.builder:
            body = trip.builder.finish(flat(trip.results))
        try:
            with Builder(self.outer) as builder:
                cond = builder.finish([self._condition(self._enter(builder, {}))])
        finally:
            self.store.contents = self.before
        traced = [Traced(cond, list(builder.captures)), Traced(body, list(trip.builder.captures))]
        (cond, body), captured = share_captures(traced)
        return _Functions(cond, body, flat(self.initial) + captured)

    def _growth(self, trip: _Trip) -> dict[Slot, int]:
        growth = {}
        for slot, layout in self.layouts.items():
            result = trip.results[slot]
            if isinstance(layout, ListLayout) and isinstance(result, TensorList):
                growth[slot] = max(result.most - layout.most, 0)
        return growth

    def _by_slot(self, by_leaf: Mapping[int, int]) -> dict[Slot, int]:
        slots = [slot for slot, layout in self.layouts.items() for _ in leaf_types(layout)]
        return {slots[i]: by_leaf[i] for i in by_leaf if isinstance(slots[i], int)}

    def _analysed(self, trip: _Trip) -> tuple[_Functions, Trips]:
        functions = self._functions(trip)
        limits = self.specializer.counter_limits.get
        return functions, analyse(functions.cond, functions.body, functions.operands, limits)

    def specialize(self) -> Sequence[Item]:
        trip = self._settle(None, Trips(), {})
        if self._needs_unrolling() and (unrolled := self._unroll()) is not None:
            return unrolled
        try:
            functions, trips = self._analysed(trip)
            counters = self._by_slot(trips.counter_limits)
            if counters and self._failures():  # The counters' limits may be what was missing.
                trip = self._settle(None, trips, counters)
                functions, trips = self._analysed(trip)
            growth = self._growth(trip)
            if any(growth.values()):  # Now that the trips are known, lists can be given room.
                functions, trips = self._analysed(self._settle(growth, trips, counters))
        except FailureError as error:
            failure = Failed(causes=(error.failure, *self._failures()))
            return self._finish(dict.fromkeys(self.layouts, failure))
        values = iter(_build(functions, trips))
        for slot, pushes in growth.items():
            if isinstance(layout := self.layouts[slot], ListLayout):
                most = min(layout.most + pushes, layout.capacity)
                self.layouts[slot] = resized(layout, most, layout.capacity)
        return self._finish({slot: rebuilt(each, values) for slot, each in self.layouts.items()})

    def _finish(self, items: Mapping[Slot, Item]) -> list[Item]:
        self.store.contents.update({s: items[s] for s in items if isinstance(s, Resource)})
        return [items[index] for index in self.variables]

    def _failures(self) -> list[Failed]:
        return [layout for layout in self.layouts.values() if isinstance(layout, Failed)]

    def _needs_unrolling(self) -> bool:
        """Shapes change, or some op needs the counter to be a constant."""
        causes = (origin for failure in self._failures() for origin in origins(failure))
        return self.changes_shape or any(origin.lacks_constant for origin in causes)

    def _unroll(self) -> list[Item] | None:
        variables = [self.initial[index] for index in self.variables]
        self.store.contents = dict(self.before)
        for _ in range(MOST_UNROLLED_TRIPS + 1):
            holds = self.constant_condition(variables)
            if holds is None:
                break
            if not holds:
                return variables
            variables = [typed_like(item, None) for item in self._step(variables)]
        self.store.contents = self.before
        return None


def _build(functions: _Functions, trips: Trips) -> list[Value]:
    body, operands = functions.body, functions.operands
    if trips.count is None:
        results = while_op(operands, functions.cond, body)
    else:
        results = scan_op(operands, body, trips.count, len(body.results))
    constants = {i: hlo.constant(array, results[i].dtype) for i, array in trips.constants.items()}
    return [constants.get(index, result) for index, result in enumerate(results)]
