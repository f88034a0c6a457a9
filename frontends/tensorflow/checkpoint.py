"""Finds a checkpoint and reads its tensors, with their checksums verified."""

from __future__ import annotations

import glob
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location, UnsupportedError
from ...compiler.files import contents_of, opened
from ...compiler.limits import check_shape
from ...compiler.other_formats import OPENING_BYTES
from ...compiler.types import TensorType
from .attributes import array_from_bytes, listed_values, read_shape
from .data_types import dtype_from_enum
from .schema import parse_message
from .table import checksum, damaged, read_table, refuse_other_format

Region: TypeAlias = tuple[slice, ...]
_SUFFIX = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
_LATEST = re.compile(rb'^model_checkpoint_path: "(?:.*[/\\])?(.*)"', re.MULTILINE)
_FOLDER_MARKS = ("checkpoint", "saved_model.pb", "saved_model.pbtxt")  # Each stands for its folder.
_SHARDS = "-?????-of-?????"


class Checkpoint(Protocol):
    @property
    def path(self) -> Path:
        """The file that lists the tensors."""

    def __contains__(self, key: str) -> bool: ...

    def __iter__(self) -> Iterator[str]: ...

    def read(self, key: str) -> Array: ...


def _beside(prefix: Path, suffix: str) -> list[Path]:
    """The files named by the prefix and a suffix, which may be a pattern."""
    return sorted(prefix.parent.glob(glob.escape(prefix.name) + suffix))


def prefix_beside(meta_graph: Path) -> Path | None:
    """The checkpoint that was saved with a MetaGraph, or with the last step of its training."""
    prefix = meta_graph.with_name(re.sub(r"\.meta(\.\w+)?$", "", meta_graph.name))
    is_old_kind = prefix != meta_graph and prefix.is_file()
    if is_old_kind or any(_beside(prefix, suffix) for suffix in (".index", ".data-*", _SHARDS)):
        return prefix
    steps = [path.stem.rpartition("-")[2] for path in _beside(prefix, "-*.index")]
    last = max(filter(str.isdecimal, steps), key=int, default=None)
    return None if last is None else Path(f"{prefix}-{last}")


def open_checkpoint(path: Path) -> Checkpoint:
    """Opens a checkpoint, given its prefix, one of its files, or a folder that holds it."""
    try:
        return _opened(path)
    except OSError as error:
        raise Error(f"cannot read the checkpoint: {error.strerror}", Location(str(path))) from None


def _opened(path: Path) -> Checkpoint:
    prefix = path if Path(f"{path}.index").exists() else Path(_SUFFIX.sub("", str(path)))
    if prefix.name in _FOLDER_MARKS and prefix.is_file() and not Path(f"{prefix}.index").exists():
        prefix = prefix.parent
    if prefix.is_dir() and not Path(f"{prefix}.index").exists():
        prefix = _prefix_within(prefix)
    index = Path(f"{prefix}.index")
    if index.exists():
        return _Bundle(index)
    if tables := [prefix] if prefix.is_file() else _beside(prefix, _SHARDS):
        return _Tables(tables)
    raise Error("the checkpoint is missing: there is no such file", Location(str(index)))


def prefix_of(listing: Path) -> Path:
    return Path(re.sub(r"\.index$|-\d+-of-\d+$", "", str(listing)))


def checkpoint_files(path: Path) -> list[Path]:
    """The files of the checkpoint that `open_checkpoint` finds, if it finds one."""
    try:
        listing = open_checkpoint(path).path
    except Error:
        return []
    prefix = prefix_of(listing)
    return [listing, *_beside(prefix, ".data" + _SHARDS), *_beside(prefix, _SHARDS)]


def _prefix_within(folder: Path) -> Path:
    indexes = sorted(folder.glob("*.index")) or sorted(folder.glob("variables/variables.index"))
    prefixes = {index.stem: index.with_suffix("") for index in indexes}
    if len(prefixes) > 1 and (folder / "checkpoint").is_file():
        # The path in this file may lead anywhere. Only its last part is used, to choose.
        for name in map(os.fsdecode, _LATEST.findall(contents_of(folder / "checkpoint"))):
            if name in prefixes:
                return prefixes[name]
    if len(prefixes) != 1:
        held = f"the checkpoints {', '.join(prefixes)}; name one" if prefixes else "no checkpoint"
        raise Error(f"the folder holds {held}", Location(str(folder)))
    return next(iter(prefixes.values()))


def _parsed(kind: str, data: bytes | None, path: Path) -> Any:
    message = None if data is None else parse_message(kind, data)
    if message is None:
        raise damaged(path, "a record is missing or malformed")
    return message


def _stored_type(key: str, number: int, shape_proto: Any, path: Path) -> TensorType:
    dtype, shape = dtype_from_enum(number), read_shape(shape_proto)
    if isinstance(dtype, str):
        message = f"{key!r} has type {dtype}, which is not supported"
        raise UnsupportedError(message, Location(str(path)))
    if shape is None or min(shape, default=0) < 0:
        raise damaged(path, f"{key!r} has no shape")
    try:
        check_shape(shape)
    except Error as error:
        raise damaged(path, f"{key!r} {error.message}") from None
    return TensorType(dtype, shape)


def region_of(proto: Any) -> Region:
    """Converts a TensorSliceProto to slices. An extent with no length covers its axis."""
    return tuple(
        slice(extent.start, extent.start + extent.length)
        if extent.HasField("length")
        else slice(None)
        for extent in proto.extent
    )


def _assembled(
    key: str, type: TensorType, parts: Sequence[tuple[Region, Array]], path: Path
) -> Array:
    """Joins the slices that a tensor was saved in."""
    if sum(part.size for _, part in parts) != type.size:
        raise damaged(path, f"some slices of {key!r} are missing")
    whole, filled = np.empty(type.shape, type.dtype), np.zeros(type.shape, bool)
    try:
        for region, part in parts:
            whole[region], filled[region] = part.reshape(whole[region].shape), True
    except (ValueError, IndexError):
        raise damaged(path, f"a slice of {key!r} does not fit it") from None
    if not filled.all():
        raise damaged(path, f"the slices of {key!r} overlap")
    return whole


def _ordered_code(number: int) -> bytes:
    """Encodes a signed number so that the bytes sort as numbers do. The first bits are a length."""
    length = (~number if number < 0 else number).bit_length() // 7 + 1
    header = ((1 << length) - 1) << (7 * length)
    return (number % (1 << 8 * length) ^ header).to_bytes(length)


def slice_key(key: str, region: Region) -> bytes:
    """The key under which an index lists one slice of a tensor."""
    rank = bytes([1, len(region)]) if region else b"\0"
    extents = [(0, -1) if s.stop is None else (s.start, s.stop - s.start) for s in region]
    numbers = b"".join(_ordered_code(number) for extent in extents for number in extent)
    return b"\0" + key.encode() + b"\0\1" + rank + numbers


def shard_of(index: Path, header: Any, entry: Any) -> Path:
    return index.with_suffix(f".data-{entry.shard_id:05}-of-{header.num_shards:05}")


def _bad_shard(path: Path, cause: str) -> Error:
    with opened(path) as stream:
        opening = stream.read(OPENING_BYTES)
    if opening.isascii():  # Numbers may start like any binary format, but not like a text.
        refuse_other_format(opening, path)
    return damaged(path, cause)


class _Bundle:
    """An index that tells where in the data shards each tensor's bytes are."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._records = read_table(path)
        self._header = _parsed("BundleHeaderProto", self._records.get(b""), path)

    def __contains__(self, key: str) -> bool:
        return key.encode() in self._records

    def __iter__(self) -> Iterator[str]:
        keys = (key for key in self._records if key and key[0])  # A slice's starts with 0.
        return (key.decode(errors="replace") for key in keys)

    def read(self, key: str) -> Array:
        entry = self._entry(key.encode())
        type = _stored_type(key, entry.dtype, entry.shape, self.path)
        if not entry.slices:
            return self._array(key, entry)
        regions = map(region_of, entry.slices)
        parts = [
            (region, self._array(key, self._entry(slice_key(key, region)))) for region in regions
        ]
        return _assembled(key, type, parts, self.path)

    def _entry(self, key: bytes) -> Any:
        return _parsed("BundleEntryProto", self._records.get(key), self.path)

    def _array(self, key: str, entry: Any) -> Array:
        dtype, shape = _stored_type(key, entry.dtype, entry.shape, self.path)
        if entry.size != math.prod(shape) * dtype.itemsize or entry.offset < 0:
            raise damaged(self.path, f"the bytes of {key!r} do not fit its shape")
        shard = shard_of(self.path, self._header, entry)
        try:
            with shard.open("rb") as file:
                if os.fstat(file.fileno()).st_size < entry.offset + entry.size:
                    raise _bad_shard(shard, f"this file is cut short before the end of {key!r}")
                file.seek(entry.offset)
                data = file.read(entry.size)
        except OSError as error:
            message = f"cannot read this shard of the checkpoint: {error.strerror}"
            raise Error(message, Location(str(shard))) from None
        if checksum(data) != entry.crc32c:
            raise _bad_shard(shard, f"{key!r} fails its checksum")
        array = array_from_bytes(data, dtype, shape)
        return array.byteswap() if self._header.endianness else array


class _Tables:
    """What TensorFlow wrote before version 1.0: tables whose records hold the values too."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._declared: dict[str, Any] = {}
        self._slices: dict[str, list[Any]] = {}
        for path in paths:
            self.path = path
            for key, data in read_table(path).items():
                record = _parsed("SavedTensorSlices", data, path)
                if key:
                    self._slices.setdefault(record.data.name, []).append(record.data)
                self._declared.update({tensor.name: tensor for tensor in record.meta.tensor})

    def __contains__(self, key: str) -> bool:
        return key in self._declared

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def read(self, key: str) -> Array:
        declared = self._declared[key]
        type = _stored_type(key, declared.type, declared.shape, self.path)
        slices = self._slices.get(key, ())
        parts = [
            (region_of(saved.slice), listed_values(saved.data, type.dtype)) for saved in slices
        ]
        return _assembled(key, type, parts, self.path)
