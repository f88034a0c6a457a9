"""Random changes to a file's bytes, tokens or message fields, for fuzz.py."""

from __future__ import annotations

import contextlib
import random
import re
from collections.abc import Iterator
from typing import Any

_INTEGERS = (0, 1, 2, 3, 5, 7, 20, -1, -2, 65, 70_000, 2**31 - 1, -(2**31), 2**40, 2**63 - 1)
_NUMBERS = (*map(str, _INTEGERS), "0.5", "1e999", "9" * 30, "?", "[]", "[[1]]", "true", '""')
_DTYPES = ("f16", "bf16", "f32", "f64", "i1", "i8", "i32", "i64", "u8", "bool", "c64")
_COMMENT = re.compile(r"^\s*(# |//).*\n|  # .*", re.MULTILINE)
_TOKEN = re.compile(r'(?<=[\dx?])x|[%@]?[^\W\d][\w.]*|%\d+|\d+(?:\.\d+)?|"[^"\n]*"|\s+|.')


def mutated_bytes(data: bytes, draw: random.Random) -> bytes:
    start = draw.randrange(len(data) + 1)
    end = start + draw.choice((1, 1, 2, 16))
    piece = data[start:end]
    if draw.random() < 0.25:
        return data[:start]
    return data[:start] + draw.choice((b"", piece * 2, draw.randbytes(len(piece)))) + data[end:]


def mutated_byte(data: bytes, draw: random.Random) -> bytes:
    """Changes one byte and moves none, so that a binary file's sections are still found."""
    index = draw.randrange(len(data))
    byte = draw.choice((255, draw.randrange(256), data[index] ^ 1 << draw.randrange(8)))
    return data[:index] + bytes([byte]) + data[index + 1 :]


def mutated_text(data: bytes, draw: random.Random) -> bytes:
    text = _COMMENT.sub("", data.decode())
    for _ in range(draw.choice((1, 1, 1, 2, 3))):
        text = (_with_line_changed if draw.random() < 0.15 else _with_token_changed)(text, draw)
    return text.encode()


def _with_line_changed(text: str, draw: random.Random) -> str:
    lines = text.split("\n")
    lines[draw.randrange(len(lines))] = draw.choice(("", draw.choice(lines)))
    return "\n".join(lines)


def _kind(token: str) -> str:
    if token in _DTYPES:
        return "dtype"
    return re.sub(r"[a-z]", "a", re.sub(r"[A-Z]", "A", re.sub(r"\d", "0", token[0])))


def _with_token_changed(text: str, draw: random.Random) -> str:
    """Changes a token, mostly to another of its kind, so that the text still parses."""
    tokens = _TOKEN.findall(text + " x")[:-2]
    words = [index for index, token in enumerate(tokens) if re.search(r"\w", token)]
    if not words:
        return text
    if draw.random() < 0.15:
        tokens[draw.randrange(len(tokens))] = draw.choice(("", draw.choice(tokens)))
        return "".join(tokens)
    numbers = [index for index in words if tokens[index].isdecimal() or tokens[index - 1] == "="]
    index = draw.choice(numbers if numbers and draw.random() < 0.5 else words)
    kind = _kind(tokens[index])
    alike = [token for token in tokens if _kind(token) == kind]
    if tokens[index - 1] in ("=", "[") and draw.random() < 0.3:  # An attribute of another kind.
        kind = draw.choice(("0", "0", "dtype"))
    tokens[index] = draw.choice({"0": _NUMBERS, "dtype": _DTYPES}.get(kind, alike))
    return "".join(tokens)


def _fields(message: Any) -> Iterator[tuple[Any, Any]]:
    """Each field that is set, at any depth, with the message that holds it."""
    for field, value in message.ListFields():
        yield message, field
        if field.message_type is None:
            continue
        if hasattr(value, "keys"):
            inner = [value[key] for key in sorted(value)]
        else:
            inner = [value] if hasattr(value, "ListFields") else value
        for member in inner:
            yield from _fields(member) if hasattr(member, "ListFields") else ()


def mutated_message(message: Any, draw: random.Random) -> bytes:
    for _ in range(draw.choice((1, 1, 2, 3))):
        if fields := list(_fields(message)):
            holder, field = draw.choice(fields)
            donor = draw.choice([candidate for candidate, other in fields if other == field])
            with contextlib.suppress(ValueError):  # A number that the field cannot hold.
                _change(holder, field.name, getattr(donor, field.name), draw)
    return bytes(message.SerializeToString(deterministic=True))


def _change(holder: Any, name: str, other: Any, draw: random.Random) -> None:
    """Clears a field, or changes it at random or to `other`, the same field of some message."""
    value = getattr(holder, name)
    if draw.random() < 0.1 or hasattr(value, "ListFields"):
        holder.ClearField(name)
    elif isinstance(value, str | bytes | int | float):
        setattr(holder, name, _changed_scalar(value, other, draw))
    elif hasattr(value, "keys"):
        key, given = draw.choice(sorted(value)), other[draw.choice(sorted(other))]
        if isinstance(given, str) or draw.random() < 0.3:
            del value[key]
        else:
            value[key].ParseFromString(given.SerializeToString())
    else:
        index, given = draw.randrange(len(value)), draw.choice(other)
        if draw.random() < 0.25:
            del value[index]
        elif draw.random() < 0.3 or hasattr(given, "ListFields"):
            value.append(given)
        else:
            value[index] = _changed_scalar(value[index], given, draw)


def _changed_scalar(value: Any, other: Any, draw: random.Random) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return draw.choice(_INTEGERS)
    if isinstance(value, str):
        return draw.choice((other, other, other, f"{value}:1", f"^{value}", f"{value}\n\x1b"))
    number = draw.choice(_INTEGERS).to_bytes(8, "little", signed=True)[: min(len(value), 4)]
    return draw.choice((other, number + value[len(number) :], mutated_bytes(value, draw)))
