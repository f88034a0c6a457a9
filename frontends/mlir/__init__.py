"""MLIR's syntax, which the readers of its dialects share."""

import re

BYTECODE_MAGIC = b"ML\xefR"
OPENING = re.compile(
    r"(?:\s++|//[^\n]*+|[#!][\w.]++ *=[^\n]*+)*+"  # Comments and aliases.
    r"(module\s*(@|\{|attributes\b)|(func\.)?func\s+(\w+\s+)?@"
    r'|"(builtin\.module|func\.func)"|"?vhlo\.func_v)'
)
