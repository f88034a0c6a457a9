"""Writes small checkpoints, MetaGraphs and SavedModels, without TensorFlow."""

import numpy as np

from gradc.backends.graphdef.encoding import ShapeAttribute, attribute_fields
from gradc.frontends.source.graph import Closure
from gradc.frontends.tensorflow.data_types import enum_from_dtype
from gradc.frontends.tensorflow.schema import new_message
from gradc.frontends.tensorflow.table import MAGIC, checksum

F32 = np.dtype(np.float32)
FLOAT, STRING, RESOURCE = 1, 7, 20


def shape_fields(sizes):
    return {"dim": [{"size": size} for size in sizes]}


def node(name, op, *inputs, **attrs):
    encoded = {key: attribute_fields(value) for key, value in attrs.items()}
    return {"name": name, "op": op, "input": inputs, "attr": encoded}


def declaration(name, op, *sizes, **attrs):
    return node(name, op, dtype=F32, shape=ShapeAttribute(sizes), **attrs)


def const(name, value):
    return node(name, "Const", dtype=F32, value=np.float32(value))


def strings(name, *values):
    tensor = {"dtype": STRING, "string_val": [value.encode() for value in values]}
    return {"name": name, "op": "Const", "attr": {"value": {"tensor": tensor}}}


def call(name, function, *inputs):
    return node(name, "StatefulPartitionedCall", *inputs, f=Closure(function))


def function(name, params, nodes, results):
    """A parameter whose name ends in `_handle` is a resource."""
    inputs = [{"name": p, "type": RESOURCE if p.endswith("_handle") else FLOAT} for p in params]
    returned = {f"result{index}": edge for index, edge in enumerate(results)}
    outputs = [{"name": key, "type": FLOAT} for key in returned]
    signature = {"name": name, "input_arg": inputs, "output_arg": outputs}
    return {"signature": signature, "node_def": nodes, "ret": returned}


def graph(nodes, functions=(), **library):
    return {
        "node": nodes,
        "library": {"function": functions, **library},
        "versions": {"producer": 27},
    }


def signature(inputs, outputs):
    def infos(edges):
        typed = {"dtype": FLOAT, "tensor_shape": shape_fields([2])}
        return {key: {"name": edge, **typed} for key, edge in edges.items()}

    return {"inputs": infos(inputs), "outputs": infos(outputs)}


def encoded(kind, **fields):
    return new_message(kind, **fields).SerializeToString()


def _varints(*numbers):
    data = bytearray()
    for number in numbers:
        while number >= 0x80:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def table(records, compress=None):
    """One block of records, then the index of blocks. `compress` stands for Snappy."""

    def block(pairs, compress):
        body = b"".join(_varints(0, len(key), len(value)) + key + value for key, value in pairs)
        body += bytes(4) + (1).to_bytes(4, "little")
        body = compress(body) + b"\1" if compress else body + b"\0"
        return body + checksum(body).to_bytes(4, "little")

    data = block(sorted(records.items()), compress)
    index = block([(b"\xff", _varints(0, len(data) - 5))], None)
    return data + index + _varints(0, 0, len(data), len(index) - 5).ljust(40, b"\0") + MAGIC


def write_checkpoint(prefix, tensors, more_records=None):
    """Each tensor gets a shard of its own. A key that is bytes is a slice's."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    records = {b"": encoded("BundleHeaderProto", num_shards=len(tensors)), **(more_records or {})}
    for shard, (key, array) in enumerate(tensors.items()):
        data = array.tobytes()
        prefix.with_name(f"{prefix.name}.data-{shard:05}-of-{len(tensors):05}").write_bytes(data)
        records[key if isinstance(key, bytes) else key.encode()] = encoded(
            "BundleEntryProto",
            dtype=enum_from_dtype(array.dtype),
            shape=shape_fields(array.shape),
            shard_id=shard,
            size=len(data),
            crc32c=checksum(data),
        )
    prefix.with_name(f"{prefix.name}.index").write_bytes(table(records))
