"""Copies a checkpoint with new values for some tensors. Its shards and slices stay as they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...compiler.dtypes import Array
from ...compiler.files import Writer, patched_copy
from .attributes import listed_field
from .checkpoint import checkpoint_files, prefix_of, region_of, shard_of, slice_key
from .schema import parse_message
from .table import checksum, encode_table, read_table


def checkpoint_copy(listing: Path, tensors: Mapping[str, Array]) -> dict[str, Writer]:
    """The copy's files, by what follows the prefix in their names. `tensors` are by key."""
    files = checkpoint_files(prefix_of(listing))
    if listing.suffix == ".index":
        changed = _bundle_with(listing, tensors)
    else:
        changed = {table: _table_with(table, tensors) for table in files}
    start = len(prefix_of(listing).name)
    return {path.name[start:]: changed.get(path) or patched_copy(path, {}) for path in files}


def _bundle_with(index: Path, tensors: Mapping[str, Array]) -> dict[Path, Writer]:
    """A tensor keeps its place in its shard, so only its checksum changes in the index."""
    records = read_table(index)
    header: Any = parse_message("BundleHeaderProto", records[b""])
    patches: dict[Path, dict[int, Array]] = defaultdict(dict)
    for key, whole in tensors.items():
        listed: Any = parse_message("BundleEntryProto", records[key.encode()])
        parts = {slice_key(key, region): whole[region] for region in map(region_of, listed.slices)}
        for record, part in (parts or {key.encode(): whole}).items():
            entry: Any = parse_message("BundleEntryProto", records[record])
            stored = part.byteswap() if header.endianness else part
            entry.crc32c = checksum(stored.tobytes())
            records[record] = entry.SerializeToString()
            patches[shard_of(index, header, entry)][entry.offset] = stored
    shards = {shard: patched_copy(shard, arrays) for shard, arrays in patches.items()}
    return {index: encode_table(records), **shards} if shards else {}


def _table_with(table: Path, tensors: Mapping[str, Array]) -> Writer:
    """For the kind from before TensorFlow 1.0, whose records hold the values."""
    records = read_table(table)
    for key, data in records.items():
        record: Any = parse_message("SavedTensorSlices", data)
        if key and (whole := tensors.get(record.data.name)) is not None:
            part = whole[region_of(record.data.slice)]
            for field, values in listed_field(part.flatten()).items():
                getattr(record.data.data, field)[:] = values
            records[key] = record.SerializeToString()
    return encode_table(records)
