"""Reads and writes the sorted table that is a checkpoint's index. It is LevelDB's format."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import cramjam
import google_crc32c

from ...compiler.errors import Error, Location
from ...compiler.files import contents_of
from ...compiler.other_formats import other_format

MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_SIZE = 48
_PLAIN, _SNAPPY = 0, 1
_MASK_DELTA = 0xA282EAD8


def checksum(data: bytes) -> int:
    """CRC-32C, rotated and shifted as TensorFlow stores it."""
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF


def damaged(path: Path, cause: str) -> Error:
    return Error(f"the checkpoint is damaged: {cause}", Location(str(path)))


def refuse_other_format(opening: bytes, path: Path) -> None:
    if description := other_format(opening):
        raise Error(f"a checkpoint is needed, but {description}", Location(str(path)))


def read_table(path: Path) -> dict[bytes, bytes]:
    data = contents_of(path)
    if len(data) < _FOOTER_SIZE or not data.endswith(MAGIC):
        refuse_other_format(data, path)
        raise damaged(path, "this file is cut short, or is no checkpoint's index")
    try:
        # The footer gives the place of a block that is not used, then that of the index of blocks.
        (_, _, offset, size), _ = _varints(data[-_FOOTER_SIZE:], 0, 4)
        indices = [_varints(index, 0, 2)[0] for _, index in _block(data, offset, size)]
        return dict(record for offset, size in indices for record in _block(data, offset, size))
    except IndexError:
        raise damaged(path, "a record runs past the end of its block") from None
    except (ValueError, cramjam.DecompressionError) as error:
        raise damaged(path, str(error)) from None


def _varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """Decodes `count` varints. Returns them, and the position after them."""
    numbers: list[int] = []
    number = shift = 0
    while len(numbers) < count:
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers, position


def _block(data: bytes, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    """A block's records. After the block come a byte that tells its compression, and a checksum."""
    end = offset + size + 1
    block = data[offset:end]
    if checksum(block).to_bytes(4, "little") != data[end : end + 4]:
        raise ValueError(f"the block at byte {offset} fails its checksum")
    if block[-1] not in (_PLAIN, _SNAPPY):
        raise ValueError(f"the block at byte {offset} has an unknown compression")
    block = bytes(cramjam.snappy.decompress_raw(block[:-1])) if block[-1] == _SNAPPY else block[:-1]
    restarts = int.from_bytes(block[-4:], "little")
    key, position = b"", 0
    while position < len(block) - 4 * (restarts + 1):
        (shared, own, length), start = _varints(block, position, 3)
        key = key[:shared] + block[start : start + own]
        position = start + own + length
        yield key, block[start + own : position]


def encode_table(records: Mapping[bytes, bytes]) -> bytes:
    """Gives each record a block of its own, since one may hold a whole tensor."""
    data = bytearray()

    def add_block(pairs: Mapping[bytes, bytes]) -> bytes:
        block = _encode_block(pairs) + bytes([_PLAIN])
        place = _encode_varints(len(data), len(block) - 1)
        data.extend(block + checksum(block).to_bytes(4, "little"))
        return place

    index = {key: add_block({key: records[key]}) for key in sorted(records)}
    footer = add_block({}) + add_block(index)
    return bytes(data + footer.ljust(_FOOTER_SIZE - len(MAGIC), b"\0") + MAGIC)


def _encode_block(records: Mapping[bytes, bytes]) -> bytes:
    """No key is shortened by the one before it, so a search may restart at any."""
    block, restarts = bytearray(), []
    for key, value in records.items():
        restarts.append(len(block))
        block += _encode_varints(0, len(key), len(value)) + key + value
    restarts = restarts or [0]
    return bytes(block) + b"".join(n.to_bytes(4, "little") for n in (*restarts, len(restarts)))


def _encode_varints(*numbers: int) -> bytes:
    data = bytearray()
    for number in numbers:
        while number >= 0x80:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)
