"""The IR, op signatures, diagnostics and the readers of each input format."""
