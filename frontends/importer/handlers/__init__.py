"""A handler for each op that is more than a function of tensors, a file per family."""
