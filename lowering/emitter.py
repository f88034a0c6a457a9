"""Writes a function of primitives as MLIR text, in the generic form.

Parsing text is about as fast as calling MLIR's builders, and far simpler.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array, DType
from ..compiler.errors import NOWHERE, Error, Location
from ..compiler.ir import Function, Op, Value
from ..compiler.sizes import is_static, is_symbolic
from ..compiler.types import TensorType, format_shape, is_splat
from .dynamic_ops import DynamicOps, Named, SizeTensors
from .precision import precision_attribute
from .registry import PRIMITIVES, Region

_ELEMENT_TYPES = {"bool": "i1", "c64": "complex<f32>", "c128": "complex<f64>"}


def _element_type(dtype: DType) -> str:
    name = dtypes.name_of(dtype)
    return f"ui{name[1:]}" if name.startswith("u") else _ELEMENT_TYPES.get(name, name)


@functools.lru_cache(maxsize=4096)
def mlir_type(type: TensorType) -> str:
    sizes = "".join("?x" if is_symbolic(size) else f"{size}x" for size in type.shape)
    return f"tensor<{sizes}{_element_type(type.dtype)}>"


def mlir_string(text: str) -> str:
    plain = range(ord(" "), ord("~") + 1)
    encoded = text.encode("utf-8", "replace")
    escaped = (chr(b) if b in plain and b not in b'"\\' else f"\\{b:02X}" for b in encoded)
    return f'"{"".join(escaped)}"'


def _dense(array: Array) -> str:
    if array.size == 0:
        return "dense<>"
    stored = np.asarray(array.flat[0]) if is_splat(array) else array
    if array.dtype == dtypes.BOOL:
        return f"dense<{str(stored.tolist()).lower()}>"
    return f'dense<"0x{stored.tobytes().hex()}">'


def _mlir_location(location: Location) -> str:
    where = f"{mlir_string(location.file)}:{location.line}:{location.column}"
    gradient = location.gradient_of and f"gradient of {location.gradient_of}"
    for name in filter(None, (location.function, location.node, gradient)):
        where = f"{mlir_string(name)}({where})"
    return "unknown" if location == NOWHERE else where


def _types(values: Sequence[Value]) -> str:
    return ", ".join([mlir_type(value.type) for value in values])


class _Writer:
    def __init__(
        self, prefix: str = "", precision: str | None = None, locations: bool = False
    ) -> None:
        self.locations = locations
        self.lines: list[str] = []
        self.located: set[int] = set()
        self.prefix = prefix
        self.precision = precision
        self.count = 0
        self.callees: list[Function] = []
        self.dynamic: DynamicOps | None = None  # Only a function with symbolic sizes has it.

    def fresh(self) -> str:
        self.count += 1
        return f"%{self.prefix}{self.count}"

    def write(
        self, name: str, operands: Sequence[Named], type: TensorType, attributes: str = ""
    ) -> Named:
        result = Named(self.fresh(), type)
        listed = ", ".join(operand.name for operand in operands)
        types = (
            f"({', '.join(mlir_type(operand.type) for operand in operands)}) -> {mlir_type(type)}"
        )
        self.lines.append(
            f'{result.name} = "stablehlo.{name}"({listed}) {{{attributes}}} : {types}'
        )
        return result

    def empty(self, type: TensorType) -> str:
        if self.dynamic is None or is_static(type.shape):
            return self.constant(np.empty(type.shape, type.dtype))
        return self.dynamic.empty(type).name

    def constant(self, array: Array) -> str:
        name, type = self.fresh(), mlir_type(TensorType(array.dtype, array.shape))
        self.lines.append(f"{name} = stablehlo.constant {_dense(array)} : {type}")
        return name

    def body(self, function: Function, arguments: Sequence[str], terminator: str) -> None:
        names = dict(zip(function.params, arguments, strict=True))
        for op in function.ops:
            first_line = len(self.lines)
            if op.name == "Const":
                names[op.result] = self.constant(op.attrs["value"].array)
            elif all(0 in result.shape for result in op.results):
                # StableHLO's verifier rejects several ops on empty tensors, and none is needed.
                for result in op.results:
                    names[result] = self.empty(result.type)
            else:
                self.operation(op, names)
            if self.locations:
                self.locate(first_line, op.location)
        returned = ", ".join(names[result] for result in function.results)
        self.lines.append(f'"{terminator}"({returned}) : ({_types(function.results)}) -> ()')

    def locate(self, first_line: int, location: Location) -> None:
        """Gives the location to each op from that line on that has none yet."""
        suffix = f" loc({_mlir_location(location)})"
        for index, line in enumerate(self.lines[first_line:], first_line):
            if index not in self.located and not line.endswith(("{", ":")):
                self.lines[index] += suffix
                self.located.add(index)

    def operation(self, op: Op, names: dict[Value, str]) -> None:
        if self.dynamic is not None:
            named = [Named(names[operand], operand.type) for operand in op.operands]
            if (written := self.dynamic.write(op, named)) is not None:
                names[op.result] = written.name
                return
        to_mlir = PRIMITIVES[op.name].to_mlir if op.name in PRIMITIVES else None
        if to_mlir is None:
            raise Error(f"{op.name} must be legalized before StableHLO is emitted", op.location)
        attributes, regions, given, mlir_name, callee = to_mlir(op)
        attributes += precision_attribute(op, self.precision)
        operands = op.operands if given is None else given
        listed = [names[x] if isinstance(x, Value) else self.constant(x) for x in operands]
        types = ", ".join([mlir_type(TensorType(x.dtype, x.shape)) for x in operands])
        if callee is not None:
            self.callees.append(callee)
            attributes += f", callee = @callee{len(self.callees)}"
            packed, types = self.fresh(), f"tuple<{types}>"
            self.lines.append(f"{packed} = stablehlo.tuple {', '.join(listed)} : {types}")
            listed = [packed]
        name = self.fresh()
        if len(op.results) == 1:
            names[op.result] = name
        else:
            names.update({result: f"{name}#{index}" for index, result in enumerate(op.results)})
            name += f":{len(op.results)}"
        line = f'{name} = "{mlir_name or op.name}"({", ".join(listed)})'
        for index, region in enumerate(regions):
            self.lines.append(f"{line} ({{" if index == 0 else "}, {")
            self.region(region, names)
            line = "})"
        self.lines.append(f"{line} {{{attributes}}} : ({types}) -> ({_types(op.results)})")

    def private_functions(self) -> None:
        """Writes the functions that have been called so far, and those that they call.

        Each takes one tuple. XLA aborts on a kernel with a parameter that it has made unused.
        """
        for number, callee in enumerate(self.callees, 1):
            packed, tuple_type = self.fresh(), f"tuple<{_types(callee.params)}>"
            signature = f"({packed}: {tuple_type}) -> ({_types(callee.results)})"
            self.lines.append(f"func.func private @callee{number}{signature} {{")
            names = [self.fresh() for _ in callee.params]
            for index, (name, param) in enumerate(zip(names, callee.params, strict=True)):
                types = f"({tuple_type}) -> {mlir_type(param.type)}"
                self.lines.append(
                    f"{name} = stablehlo.get_tuple_element {packed}[{index}] : {types}"
                )
            self.body(callee, names, "func.return")
            self.lines.append("}")

    def region(self, region: Region, outer_names: dict[Value, str]) -> None:
        own = region.function.params[: len(region.function.params) - len(region.captured)]
        names = [self.fresh() for _ in own]
        if own:
            pairs = zip(names, own, strict=True)
            self.lines.append(f"^bb0({', '.join(f'{n}: {mlir_type(p.type)}' for n, p in pairs)}):")
        names += [outer_names[value] for value in region.captured]
        self.body(region.function, names, "stablehlo.return")


def _annotations(value: Value, name: str) -> str:
    """Returns the attributes that hold a value's name, and its sizes' names, which `?` loses."""
    shape = "" if is_static(value.shape) else mlir_string(format_shape(value.shape))
    return f"gradc.name = {mlir_string(name)}" + (shape and f", gradc.shape = {shape}")


def emit_function(
    function: Function,
    name: str,
    input_names: Sequence[str],
    output_names: Sequence[str],
    precision: str | None = None,
    locations: bool = False,
    donated: Collection[str] = (),
) -> str:
    """Writes a `func.func`. A `donated` input gives its buffer to the output of the same name."""
    aliases = {n: f", tf.aliasing_output = {output_names.index(n)} : i32" for n in donated}

    def annotated(
        values: Sequence[Value], names: Sequence[str], more: Mapping[str, str]
    ) -> list[str]:
        pairs = zip(values, names, strict=True)
        return [f"{mlir_type(v.type)} {{{_annotations(v, n)}{more.get(n, '')}}}" for v, n in pairs]

    writer, size_writer = _Writer(precision=precision, locations=locations), _Writer("size")
    arguments = [writer.fresh() for _ in function.params]
    nowhere = " loc(unknown)" if locations else ""  # Or else the parser notes places in this text.
    typed = zip(arguments, annotated(function.params, input_names, aliases), strict=True)
    params = [f"{argument}: {type}{nowhere}" for argument, type in typed]
    results = ", ".join(annotated(function.results, output_names, {}))
    heading = f"func.func @{mlir_string(name)}({', '.join(params)}) -> ({results}) {{"
    if not all(is_static(param.shape) for param in function.params):
        named = list(map(Named, arguments, (param.type for param in function.params)))
        writer.dynamic = DynamicOps(writer, SizeTensors(size_writer, named), precision)
    writer.body(function, arguments, "func.return")
    writer.lines.append("}")
    writer.private_functions()
    if locations:
        writer.locate(0, NOWHERE)
    return "\n".join([heading, *size_writer.lines, *writer.lines, ""])
