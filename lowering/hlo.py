"""The common primitives and their helpers under one name, as in `hlo.reduce_sum(x, [0])`."""

# ruff: noqa: F403
from .builder import constant as constant
from .primitives.control import *
from .primitives.elementwise import *
from .primitives.indexing import *
from .primitives.layout import *
from .primitives.reductions import *
