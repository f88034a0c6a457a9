"""The writers: a folder for each output format."""
