"""A handler for each op of StableHLO and CHLO, a file per family."""
