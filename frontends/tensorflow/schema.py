"""The part of TensorFlow's protobuf schema that gradc reads and writes.

It lives in a private descriptor pool, so gradc and TensorFlow can share a process.
"""

from __future__ import annotations

import functools
import re
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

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
    "GradientDef": "function_name=1:string gradient_func=2:string",
    "RegisteredGradient": "gradient_func=1:string registered_op_type=2:string",
    "FunctionDefLibrary": """
        function=1:*FunctionDef gradient=2:*GradientDef
        registered_gradients=3:*RegisteredGradient""",
    "VersionDef": "producer=1:int32",
    "GraphDef": "node=1:*NodeDef library=2:FunctionDefLibrary versions=4:VersionDef",
    # MetaGraphs and SavedModels.
    "MetaInfoDef": "tags=4:*string",
    "BytesList": "value=1:*bytes",
    "CollectionDef": "node_list=1:BytesList bytes_list=2:BytesList",
    "SaveSliceInfoDef": "full_name=1:string var_offset=3:*int64 var_shape=4:*int64",
    "VariableDef": "variable_name=1:string save_slice_info_def=4:SaveSliceInfoDef",
    "TensorInfo": "name=1:string dtype=2:DataType tensor_shape=3:TensorShapeProto",
    "SignatureDef": "inputs=1:{string,TensorInfo} outputs=2:{string,TensorInfo}",
    "MetaGraphDef": """
        meta_info_def=1:MetaInfoDef graph_def=2:GraphDef collection_def=4:{string,CollectionDef}
        signature_def=5:{string,SignatureDef} object_graph_def=7:SavedObjectGraph""",
    "SavedModel": "saved_model_schema_version=1:int64 meta_graphs=2:*MetaGraphDef",
    # The Python objects of a TensorFlow 2 SavedModel.
    "TensorSpecProto": "name=1:string shape=2:TensorShapeProto dtype=3:DataType",
    "Values": "values=1:*StructuredValue",
    "DictValue": "fields=1:{string,StructuredValue}",
    "PairValue": "key=1:string value=2:StructuredValue",
    "NamedTupleValue": "values=2:*PairValue",
    "Opaque": "",
    "StructuredValue": """
        none_value=1:|Opaque string_value=13:|string bool_value=14:|bool
        tensor_spec_value=33:|TensorSpecProto type_spec_value=34:|Opaque list_value=51:|Values
        tuple_value=52:|Values dict_value=53:|DictValue named_tuple_value=54:|NamedTupleValue""",
    "FunctionSpec": "fullargspec=1:StructuredValue is_method=2:bool",
    "SavedFunction": "concrete_functions=1:*string function_spec=2:FunctionSpec",
    "SavedVariable": "trainable=3:bool",
    "SavedConstant": "operation=1:string",
    "CapturedTensor": "name=1:string concrete_function=2:string",
    "ObjectReference": "node_id=1:int32 local_name=2:string",
    "SavedObject": """
        children=1:*ObjectReference function=6:|SavedFunction variable=7:|SavedVariable
        constant=9:|SavedConstant captured_tensor=12:|CapturedTensor""",
    "SavedConcreteFunction": """
        bound_inputs=2:*int32 canonicalized_input_signature=3:StructuredValue
        output_signature=4:StructuredValue""",
    "SavedObjectGraph": """
        nodes=1:*SavedObject concrete_functions=2:{string,SavedConcreteFunction}""",
    # Checkpoints: an index with data shards, or the older kind that is one table.
    "Extent": "start=1:int64 length=2:|int64",
    "TensorSliceProto": "extent=1:*Extent",
    "BundleHeaderProto": "num_shards=1:int32 endianness=2:int32",
    "BundleEntryProto": """
        dtype=1:DataType shape=2:TensorShapeProto shard_id=3:int32 offset=4:int64 size=5:int64
        crc32c=6:fixed32 slices=7:*TensorSliceProto""",
    "SavedSliceMeta": "name=1:string shape=2:TensorShapeProto type=3:DataType",
    "SavedSliceMetas": "tensor=1:*SavedSliceMeta",
    "SavedSlice": "name=1:string slice=2:TensorSliceProto data=3:TensorProto",
    "SavedTensorSlices": "meta=1:SavedSliceMetas data=2:SavedSlice",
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


def new_message(name: str, /, **fields: Any) -> Any:
    """A message of the named type."""
    descriptor = _pool().FindMessageTypeByName(f"{_PACKAGE}.{name}")
    return message_factory.GetMessageClass(descriptor)(**fields)


def parse_message(name: str, data: bytes) -> Any | None:
    """None if the bytes are not such a message."""
    message = new_message(name)
    try:
        message.ParseFromString(data)
    except DecodeError:
        return None
    return message
