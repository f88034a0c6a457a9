"""String attributes. Most are text, but TensorFlow keeps messages and whole modules in some."""

from __future__ import annotations


class _Binary(str):
    """A string that was not UTF-8. It can be shown like any other, and keeps its bytes."""

    data: bytes


def stored_string(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        string = _Binary(data, errors="replace")
        string.data = data
        return string


def stored_bytes(string: str) -> bytes:
    return string.data if isinstance(string, _Binary) else string.encode(errors="replace")
