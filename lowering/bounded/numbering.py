"""Value numbering: tells that two values are equal because they are computed alike."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...compiler.ir import Value, attrs_key


class ValueNumbers:
    """Gives one number to the results of equal ops on operands that have the same numbers."""

    def __init__(self) -> None:
        self._by_value: dict[Value, int] = {}
        self._by_key: dict[Hashable, int] = {}

    def __getitem__(self, value: Value) -> int:
        pending = [value]
        while pending:
            missing = [x for x in _inputs(pending[-1]) if x not in self._by_value]
            if missing:
                pending += missing
            else:
                last = pending.pop()
                self._by_value[last] = self._number(last)
        return self._by_value[value]

    def _number(self, value: Value) -> int:
        op, inputs = value.op, [self._by_value[x] for x in _inputs(value)]
        if inputs and (op is None or op.name == "Identity"):
            return inputs[0]
        key = value if op is None else (op.name, op.results.index(value), *inputs, *attrs_key(op))
        return self._by_key.setdefault(key, len(self._by_key))


def _inputs(value: Value) -> Sequence[Value]:
    if value.op is not None:
        return value.op.operands
    return () if value.source is None else (value.source,)
