"""From a source graph to a typed module: bind, prune and specialize."""

from .importer import import_source, supported_ops

__all__ = ["import_source", "supported_ops"]
