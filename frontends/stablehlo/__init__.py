"""StableHLO as an input format: its reader, and a handler for each of its ops."""
