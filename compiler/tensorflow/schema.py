"""The part of TensorFlow's protobuf schema that gradc reads.

It lives in a private descriptor pool, so gradc and TensorFlow can share a process.
"""

from __future__ import annotations

import functools
import re
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from .data_types import ENUM_NAMES, REF_OFFSET

# A field is written `name=number:type`. `*type` repeats, `{key,value}` is a map, and
# `|type` belongs to the message's one-of.
_MESSAGES = {
    "Dim": "size=1:int64 name=2:string",
    "TensorShapeProto": "dim=2:*Dim unknown_rank=3:bool",
    "TensorProto": """
        dtype=1:DataType tensor_shape=2:TensorShapeProto tensor_content=4:bytes
        float_val=5:*float double_val=6:*double int_val=7:*int32 string_val=8:*bytes
        scomplex_val=9:*float int64_val=10:*int64 bool_val=11:*bool dcomplex_val=12:*double
        half_val=13:*int32 uint32_val=16:*uint32 uint64_val=17:*uint64""",
    "NameAttrList": "name=1:string attr=2:{string,AttrValue}",
    "ListValue": """
        s=2:*bytes i=3:*int64 f=4:*float b=5:*bool type=6:*DataType shape=7:*TensorShapeProto
        tensor=8:*TensorProto func=9:*NameAttrList""",
    "AttrValue": """
        list=1:|ListValue s=2:|bytes i=3:|int64 f=4:|float b=5:|bool type=6:|DataType
        shape=7:|TensorShapeProto tensor=8:|TensorProto placeholder=9:|string
        func=10:|NameAttrList""",
    "NodeDef": "name=1:string op=2:string input=3:*string attr=5:{string,AttrValue}",
    "ArgDef": "name=1:string type=3:DataType",
    "OpDef": "name=1:string input_arg=2:*ArgDef output_arg=3:*ArgDef",
    "FunctionDef": """
        signature=1:OpDef node_def=3:*NodeDef ret=4:{string,string} attr=5:{string,AttrValue}
        control_ret=6:{string,string}""",
    "FunctionDefLibrary": "function=1:*FunctionDef",
    "VersionDef": "producer=1:int32",
    "GraphDef": "node=1:*NodeDef library=2:FunctionDefLibrary versions=4:VersionDef",
    "MetaGraphDef": "graph_def=2:GraphDef",
}
_PACKAGE = "gradc.tensorflow"
_FIELD = re.compile(r"(\w+)=(\d+):([*|{]?)([\w,]+)")
_Field = descriptor_pb2.FieldDescriptorProto


def _add_field(message: Any, name: str, number: int, mark: str, type: str) -> None:
    label = _Field.LABEL_REPEATED if mark in ("*", "{") else _Field.LABEL_OPTIONAL
    field = message.field.add(name=name, number=number, label=label)
    if mark == "{":
        entry = message.nested_type.add(name=f"{name.title().replace('_', '')}Entry")
        entry.options.map_entry = True
        key_type, value_type = type.split(",")
        _add_field(entry, "key", 1, "", key_type)
        _add_field(entry, "value", 2, "", value_type)
        type = f"{message.name}.{entry.name}"
    if mark == "|":
        if not message.oneof_decl:
            message.oneof_decl.add(name="kind")
        field.oneof_index = 0
    if type[0].islower():
        field.type = _Field.Type.Value(f"TYPE_{type.upper()}")
    else:
        field.type = _Field.TYPE_ENUM if type == "DataType" else _Field.TYPE_MESSAGE
        field.type_name = f".{_PACKAGE}.{type}"


@functools.cache
def _pool() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="gradc.proto", package=_PACKAGE, syntax="proto3")
    data_type = file.enum_type.add(name="DataType")
    for number, name in enumerate(ENUM_NAMES):
        data_type.value.add(name=f"DT_{name}", number=number)
        data_type.value.add(name=f"DT_{name}_REF", number=number + REF_OFFSET)
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number_text, mark, type in _FIELD.findall(fields):
            _add_field(message, name, int(number_text), mark, type)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def new_message(name: str) -> Any:
    """An empty message of the named type."""
    descriptor = _pool().FindMessageTypeByName(f"{_PACKAGE}.{name}")
    return message_factory.GetMessageClass(descriptor)()
