"""Names a file that was given in place of a graph, a checkpoint or arrays, with the way out."""

from __future__ import annotations

import json
import re

OPENING_BYTES = 512  # Enough to tell each format.

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_LONGEST_SEARCH = 2**24  # Bytes.
_EXPORT = "export the model as a SavedModel"
_KERAS = "load it with Keras, and write a SavedModel with model.export(folder)"
_ZIP = rb"PK\x03\x04.{26}"  # The name of the archive's first member comes next.
_BLANK = rb"(?:\xef\xbb\xbf)?\s*+"
_FORMATS = {
    _BLANK + rb"version https://git-lfs": "a Git LFS pointer; get its content with git lfs pull",
    _BLANK + rb"(?i:<(!doctype html|html|head|body|!--|\?xml))": (
        "an HTML page; download the raw file, and not the page that shows it"
    ),
    rb"\x80[\x02-\x05].(?!.{5}\{)": (
        "a Python pickle, which gradc never loads; save arrays with numpy.savez, or " + _EXPORT
    ),
    rb"\x89HDF": f"HDF5 (.h5), which holds no graph; {_KERAS}",
    _ZIP + rb"(metadata\.json|config\.json|model\.weights)": f"a .keras archive; {_KERAS}",
    _ZIP + rb"[^\0]{0,200}data\.pkl": (
        "a PyTorch pickle, which gradc never loads; save its tensors as safetensors"
    ),
    _ZIP + rb"[^\0]{0,200}\.npy|\x93NUMPY": "NumPy's arrays; give it to gradc run with --data",
    _ZIP: "a zip archive; unpack it",
    rb"\x1f\x8b": "compressed with gzip; unpack it",
    rb".{257}ustar": "a tar archive; unpack it",
    rb"....TFL3": "a TensorFlow Lite model; give the SavedModel that it was converted from",
    rb".{4}\0{4}\{": "in the safetensors format; give it to gradc run with --weights or --data",
    _BLANK + rb'\{\s*"': f"JSON, such as a Keras or TensorFlow.js model; {_EXPORT}",
}


def other_format(data: bytes) -> str | None:
    """A sentence on what the file is, if its first bytes tell."""
    opening = data[:OPENING_BYTES]
    for mark, description in _FORMATS.items():
        if re.match(mark, opening, re.DOTALL):
            return f"the file is {description}"
    return None


def nearly_readable(data: bytes) -> str | None:
    """A sentence on a file that is text but for a few control characters."""
    text = data[:_LONGEST_SEARCH].decode(json.detect_encoding(data), "replace")
    found = CONTROL_CHARACTERS.search(text)
    if found is None or len(CONTROL_CHARACTERS.findall(text)) > len(text) // 50:
        return None
    line = text.count("\n", 0, found.start()) + 1
    return f"line {line} holds the control character {found[0]!r}; remove it"
